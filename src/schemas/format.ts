/**
 * What the registry and the tools know of a schema language. `avro/`, `protobuf/` and `json-schema/` each implement it,
 * and know nothing of subjects, ids or Kafka.
 */
import type { Value } from './value.ts';

export const SCHEMA_TYPES = ['AVRO', 'JSON', 'PROTOBUF'] as const;
export type SchemaType = (typeof SCHEMA_TYPES)[number];

/** Another schema, under the name by which this one refers to it: a type's full name, an import's path or a `$ref`. */
export interface ResolvedReference {
  readonly name: string;
  readonly schema: ParsedSchema;
}

export interface ParseOptions {
  /** The direct references. Each has its own in turn, and a schema that is reached twice is the same object. */
  readonly references: readonly ResolvedReference[];
  /** Whether the schema is being registered. Some checks apply only then, so that a stored schema is always served. */
  readonly isNew: boolean;
}

export interface SchemaFormat {
  /** Throws SchemaError. */
  parse(text: string, options: ParseOptions): ParsedSchema;
}

/** One reason why a reader's schema cannot read what a writer's schema wrote. */
export interface Incompatibility {
  /** The rule's name as Confluent spells it, such as `READER_FIELD_MISSING_DEFAULT_VALUE`. */
  readonly rule: string;
  /** A sentence that names the field and says what is wrong with it. */
  readonly description: string;
}

export interface CompatibilityOptions {
  /** The subject's `compatibilityPolicy` is `LENIENT`. Only JSON Schema has such a policy. */
  readonly isLenient: boolean;
  /** Whether the reader is the proposed schema, as under BACKWARD. Descriptions use it to say "new" and "old". */
  readonly isReaderNew: boolean;
}

export interface ParsedSchema {
  readonly type: SchemaType;
  readonly references: readonly ResolvedReference[];
  /** The text as Confluent's registry stores it. Ids and GUIDs follow from this text. */
  readonly text: string;
  /** The text that is stored under `normalize=true`. Throws SchemaError. */
  normalizedText(): string;
  /** The text for the REST API's `?format=`. A format that the language does not have gives `text`. Throws SchemaError. */
  formattedText(format: string): string;
  /** Empty if this schema can read all that `writer`, which is of the same type, can write. Throws SchemaError. */
  problemsReading(writer: ParsedSchema, options: CompatibilityOptions): Incompatibility[];
  /** Loads what encoding and decoding need, which a registry alone never does. Rejects with SchemaError. */
  codec(): Promise<Codec>;
}

/** Converts between values and the bytes that follow a record's schema id. For Protobuf those begin with the message path. */
export interface Codec {
  /** `message` names a Protobuf message, and is the file's first by default. Throws ValueError. */
  encode(value: unknown, message?: string): Buffer;
  /** `message` is the full name of the Protobuf message that was read. Throws ValueError. */
  decode(payload: Buffer): { value: Value; message?: string };
}

/** A schema is broken or past a limit. The message names the cause, and the line if there is one. */
export class SchemaError extends Error {}

/** A value does not fit its schema, or bytes do not decode by it. The message names the field and the cause. */
export class ValueError extends Error {}
