// These types are published, so this file may import only types that need nothing from Node.
import type { ContentFormat } from '../schemas/content-format.ts';

export type { ContentFormat };

/** The options of `produce()`. With a subject, the keys or the values are encoded by a schema from the registry. */
export interface ProduceOptions {
  /** The subject whose schema encodes the values, such as `'orders-value'`. A null value stays a tombstone. */
  subject?: string | undefined;
  /** The version of `subject`. The default is the latest. */
  version?: number | 'latest' | undefined;
  /** The Protobuf message of the values. The default is the first of the file. */
  message?: string | undefined;
  /** The subject whose schema encodes the keys. Without it, a key is a string or bytes. */
  keySubject?: string | undefined;
  keyVersion?: number | 'latest' | undefined;
  keyMessage?: string | undefined;
  /**
   * How a record names its schema. `'prefix'`, the default, puts the id in front of the data. `'header'` puts the GUID
   * in the header `__value_schema_id` or `__key_schema_id`.
   */
  framing?: 'prefix' | 'header' | undefined;
}

/** The options of `registerSchema()`. */
export interface SchemaOptions {
  /** By default the language is told from the schema itself. */
  type?: 'AVRO' | 'JSON' | 'PROTOBUF' | undefined;
  /**
   * The schemas that this one refers to. `name` is an Avro type's full name, a Protobuf import's path or a `$ref`. The
   * default version is the latest.
   */
  references?: readonly { name: string; subject: string; version?: number | undefined }[] | undefined;
}

/** A version of a subject. */
export interface RegisteredSchema {
  subject: string;
  version: number;
  id: number;
  guid: string;
}
