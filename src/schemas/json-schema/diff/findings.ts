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
  /** A JSON pointer, from the pair of schemas that was compared. */
  readonly path: string;
  readonly explain: (sides: Sides) => string;
}

/** The comparison of one part of the writer's schema with the part of the reader's schema that must accept it. */
export interface Comparison {
  readonly writer: Shape;
  readonly reader: Shape;
  report(rule: string, path: string, explain: Finding['explain']): void;
  /** Compares two subschemas, and reports their findings under `path`. */
  descend(path: string, writer: Shape, reader: Shape): void;
  /** Compares two subschemas, and only returns their findings. */
  attempt(writer: Shape, reader: Shape): readonly Finding[];
  /** Returns the shape of a subschema of `parent`. */
  child(parent: Shape, json: Json): Shape;
  matches(pattern: string, name: string): boolean;
  spend(steps: number): void;
}
