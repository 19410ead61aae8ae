/** What the programs of the registry's clients do. They speak the line protocol of ../protocol/operations.ts. */
import type { SchemaType } from '../../../src/schemas/format.ts';

/** A record's key or value, as an application knows it. */
export interface Part {
  readonly schema: string;
  /** Each is registered under its name, as a subject. */
  readonly references: readonly { name: string; schema: string }[];
  /** The full name of the Protobuf message. */
  readonly message?: string;
  /** A FileDescriptorSet in base64, with the schema's own file last. It stands in for the code that protoc generates. */
  readonly descriptors?: string;
  /** For Protobuf, this is the message's JSON form. */
  readonly data?: unknown;
}

export interface Topic {
  readonly name: string;
  readonly type: SchemaType;
  /** Whether a record names its schemas by an id before each payload, or by GUIDs in its headers. */
  readonly framing: 'prefix' | 'header';
  readonly key: Part;
  readonly value: Part;
}

export type Reading = { key: unknown; value: unknown } | { error: string };

export interface RegistryOperations {
  /** Registers the schemas under the subjects NAME-key and NAME-value, and produces one record. */
  write(request: { registry: string; topic: Topic }): void;
  /** Consumes the one record of each topic, and decodes it with a new registry client. The parts have no `data`. */
  read(request: { registry: string; topics: readonly Topic[] }): Record<string, Reading>;
  /** Returns a part's `descriptors`. Only the Go program has a Protobuf compiler. */
  compile(request: { part: Part }): string;
}
