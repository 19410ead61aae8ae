/**
 * Decides whether one JSON Schema can read what another allows, by Confluent's rules.
 *
 * Each pair of shapes is compared once, however many `$ref`s lead to it. A pair that is met again while it is still being
 * compared is assumed to be compatible, which ends the recursion. If that assumption proves wrong, the pairs that passed
 * in the meantime are forgotten, because they may have relied on it.
 */
import { type CompatibilityOptions, type Incompatibility, SchemaError } from '../../format.ts';
import { Budget } from '../budget.ts';
import type { SchemaDocument } from '../document.ts';
import { excerpt, printPointer } from '../wording.ts';
import { Pattern } from '../patterns/matcher.ts';
import { PatternError } from '../patterns/syntax.ts';
import { compareArrays } from './arrays.ts';
import { compareCombinators, compareKinds, compareNegations } from './combinators.ts';
import type { Comparison, Finding } from './comparison.ts';
import { Identities } from './identities.ts';
import { compareObjects } from './objects.ts';
import { compareNumbers, compareStrings, compareValues } from './scalars.ts';
import { type Kind, type Shape, Shapes } from './shape.ts';

const MAX_STEPS = 300_000;
/** The longest path of subschemas, through `$ref`s too. */
const MAX_DEPTH = 500;
/** A refusal lists no more reasons than this. */
const MAX_FINDINGS = 20;

/** The rules that the LENIENT policy does not apply. */
const LENIENT_EXCEPTIONS = new Set([
  'OPTIONAL_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL',
  'REQUIRED_PROPERTY_WITH_DEFAULT_ADDED_TO_OPEN_CONTENT_MODEL',
  'PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL',
  'PROPERTY_ADDED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL',
  'PROPERTY_REMOVED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL',
  'ADDITIONAL_PROPERTIES_REMOVED',
  'ADDITIONAL_PROPERTIES_NARROWED',
]);

const RULES: Partial<Record<Kind, (comparison: Comparison) => void>> = {
  string: compareStrings,
  number: compareNumbers,
  enum: compareValues,
  const: compareValues,
  object: compareObjects,
  array: compareArrays,
  not: compareNegations,
};

const areOfOneKind = (a: Shape, b: Shape): boolean => a.kind === b.kind || Boolean(a.parts && b.parts);
/** Kafka Connect marks its byte arrays, whose JSON type may change. */
const isBytes = ({ json, isWhole }: Shape): boolean =>
  isWhole === true && json.get('connect.type') === 'bytes';

function compareShapes(comparison: Comparison): void {
  const { writer, reader } = comparison;
  if (writer.kind === 'nothing' || reader.kind === 'anything') return;
  if (areOfOneKind(writer, reader)) (writer.parts ? compareCombinators : RULES[writer.kind])?.(comparison);
  else if (!isBytes(writer) || !isBytes(reader)) compareKinds(comparison);
}

interface Outcome {
  /** This is undefined while the pair is being compared. */
  findings?: readonly Finding[];
  isAssumedCompatible?: boolean;
}

function tooComplex(cause: string): SchemaError {
  return new SchemaError(
    `The schemas cannot be compared, because ${cause}. Simplify them, or set the subject's compatibility to NONE.`,
  );
}

class Differ {
  readonly #isLenient: boolean;
  readonly #budget = new Budget(MAX_STEPS, () => tooComplex(`that takes more than ${MAX_STEPS} steps`));
  readonly #identities = new Identities();
  readonly #shapes = new Shapes(this.#identities);
  readonly #patterns = new Map<string, Pattern>();
  readonly #outcomes = new Map<Shape, Map<Shape, Outcome>>();
  /**
   * The writer's `$ref`s that are being compared. Confluent's registry ends a recursion when it meets one of them again,
   * whatever the reader has there. It knows them by their targets in the older drafts, and by their places in the newer.
   */
  readonly #entered = new Map<Shape, Outcome>();
  /** The pairs that have passed, in that order. */
  readonly #passed: [writer: Shape, reader: Shape][] = [];
  #depth = 0;

  constructor(isLenient: boolean) {
    this.#isLenient = isLenient;
  }

  compareRoots(...documents: [writer: SchemaDocument, reader: SchemaDocument]): readonly Finding[] {
    const [writer, reader] = documents.map((document) => this.#shapes.of({ json: document.root, document }));
    return this.#compare(writer!, reader!, MAX_FINDINGS);
  }

  /** Stops looking once it has `wanted` findings. */
  #compare(written: Shape, read: Shape, wanted: number): readonly Finding[] {
    const [writer, reader] = [this.#shapes.resolved(written), this.#shapes.resolved(read)];
    this.#budget.spend(0.1);
    if (writer === reader) return [];
    const isEntering = written !== writer && areOfOneKind(writer, reader);
    const loopKey = written.document.draft >= 2019 ? written : writer;
    if (!this.#outcomes.has(writer)) this.#outcomes.set(writer, new Map());
    const outcomes = this.#outcomes.get(writer)!;
    const known = (isEntering ? this.#entered.get(loopKey) : undefined) ?? outcomes.get(reader);
    if (known) {
      known.isAssumedCompatible = true;
      return known.findings ?? [];
    }

    this.#budget.spend(1);
    if (++this.#depth > MAX_DEPTH) throw tooComplex(`their $refs nest deeper than ${MAX_DEPTH} levels`);
    const outcome: Outcome = {};
    const findings: Finding[] = [];
    const passedBefore = this.#passed.length;
    outcomes.set(reader, outcome);
    if (isEntering) this.#entered.set(loopKey, outcome);
    compareShapes(this.#comparison(written, reader, findings, wanted));
    if (isEntering) this.#entered.delete(loopKey);
    this.#depth--;

    if (findings.length === 0) this.#passed.push([writer, reader]);
    else if (outcome.isAssumedCompatible) {
      for (const pair of this.#passed.splice(passedBefore)) this.#outcomes.get(pair[0])!.delete(pair[1]);
    }
    return (outcome.findings = findings);
  }

  #comparison(unresolved: Shape, reader: Shape, findings: Finding[], wanted: number): Comparison {
    const writer = this.#shapes.resolved(unresolved);
    const report: Comparison['report'] = (rule, path, explain, cause) => {
      if (this.#isLenient && LENIENT_EXCEPTIONS.has(rule)) return;
      if (findings.length < wanted) findings.push({ rule, path, explain, cause });
    };
    const compare = (written: Shape, read: Shape, most: number): readonly Finding[] => {
      if (findings.length >= wanted) return [];
      // A writer that is tried against the parts of the reader has still been reached through its `$ref`.
      return this.#compare(written === writer && writer.kind !== '$ref' ? unresolved : written, read, most);
    };
    return {
      writer,
      reader,
      report,
      descend: (path, written, read) => {
        const found = compare(written, read, wanted);
        for (const finding of found)
          report(finding.rule, path + finding.path, finding.explain, finding.cause);
        return found.length === 0;
      },
      obstacle: (written, read) => compare(written, read, 1)[0],
      child: ({ document }, json) => this.#shapes.of({ json, document }),
      resolved: (shape) => this.#shapes.resolved(shape),
      identity: (json) => this.#identities.of(json),
      matches: (pattern, name) => this.#matches(pattern, name),
      spend: (steps) => this.#budget.spend(steps),
    };
  }

  #matches(text: string, name: string): boolean {
    if (!this.#patterns.has(text)) this.#patterns.set(text, new Pattern(text));
    try {
      return this.#patterns.get(text)!.test(name, this.#budget);
    } catch (error) {
      if (!(error instanceof PatternError)) throw error;
      throw tooComplex(`the pattern ${excerpt(text)} cannot be matched in linear time: ${error.message}`);
    }
  }
}

/** Both documents have passed `checkSchema`. Throws SchemaError if the comparison is past a limit. */
export function problemsReading(
  reader: SchemaDocument,
  writer: SchemaDocument,
  { isLenient, isReaderNew }: CompatibilityOptions,
): Incompatibility[] {
  const [newer, older] = ['the new schema', 'the old schema'];
  const sides = isReaderNew ? { reader: newer, writer: older } : { reader: older, writer: newer };
  return new Differ(isLenient).compareRoots(writer, reader).map(({ rule, path, explain, cause }) => ({
    rule,
    description: `At ${printPointer(path)}, ${explain(sides)}${cause === undefined ? '' : ` (${cause})`}.`,
  }));
}
