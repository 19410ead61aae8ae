/** What the rules for one kind of schema are given, and what they report. */
import type { Json } from '../../json/parse.ts';
import type { Shape } from './shape.ts';

/** The names of the two schemas in a sentence, such as "the new schema". */
export interface Sides {
  readonly reader: string;
  readonly writer: string;
}

export interface Finding {
  readonly rule: string;
  /** A JSON pointer, from the pair of shapes that was compared. */
  readonly path: string;
  readonly explain: (sides: Sides) => string;
  /** If the rule is about a combinator, this is the rule that was broken inside it, at `path`. */
  readonly cause?: string;
}

/** The comparison of one part of the writer's schema with the part of the reader's schema that must accept it. */
export interface Comparison {
  readonly writer: Shape;
  readonly reader: Shape;
  report(rule: string, path: string, explain: Finding['explain'], cause?: string): void;
  /** Compares two subschemas, reports their findings under `path`, and returns whether there were none. */
  descend(path: string, writer: Shape, reader: Shape): boolean;
  /** Compares two subschemas, and returns their first finding without reporting it. */
  obstacle(writer: Shape, reader: Shape): Finding | undefined;
  /** Returns the shape of a subschema of `parent`. */
  child(parent: Shape, json: Json): Shape;
  /** Returns the target of a `$ref`, and any other shape as it is. */
  resolved(shape: Shape): Shape;
  /** Returns a number that equal values share. */
  identity(json: Json): number;
  matches(pattern: string, name: string): boolean;
  /** A rule that reads a list must count that work. Throws SchemaError once the comparison has taken too long. */
  spend(steps: number): void;
}
