/** What the tools need of a registry. The broker's own registry implements it, and so does the client of one at a URL. */
import type { SchemaType } from './format.ts';

export interface SchemaReference {
  readonly name: string;
  readonly subject: string;
  readonly version: number;
}

export interface SchemaText {
  readonly type: SchemaType;
  readonly text: string;
  readonly references: readonly SchemaReference[];
  /** A subject that holds the schema. A reference whose subject names no context counts in this subject's context. */
  readonly subject?: string | undefined;
}

export interface SubjectVersion extends SchemaText {
  readonly subject: string;
  readonly version: number;
  readonly id: number;
  readonly guid: string;
}

/** A lookup resolves to undefined if there is no such schema. Any other failure rejects with UserError. */
export interface SchemaLookups {
  /** `subject` chooses the context in which the id counts, as `?subject=` does. */
  byId(id: number, subject?: string): Promise<SchemaText | undefined>;
  byGuid(guid: string): Promise<SchemaText | undefined>;
  /** A soft-deleted version is found by its number, because a schema that refers to it must still decode. */
  version(subject: string, version: number | 'latest'): Promise<SubjectVersion | undefined>;
  subjects(): Promise<string[]>;
}

export interface SchemaSource extends SchemaLookups {
  /** Registers the schema unless the subject has it already. A reference's version may be -1, for the latest. */
  register(subject: string, schema: SchemaText): Promise<SubjectVersion>;
}
