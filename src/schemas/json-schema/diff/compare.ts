/** Decides whether one JSON Schema can read what another allows, by Confluent's rules. */
import { type CompatibilityOptions, type Incompatibility, SchemaError } from '../../format.ts';
import { Budget } from '../budget.ts';
import { quote, type SchemaDocument } from '../document.ts';
import { Pattern } from '../patterns/matcher.ts';
import { PatternError } from '../patterns/syntax.ts';
import { compareCombinators, compareNegations, isSettledByPart } from './combinators.ts';
import { compareArrays, compareObjects } from './content.ts';
import type { Comparison, Finding } from './findings.ts';
import { compareNumbers, compareStrings, compareValues } from './scalars.ts';
import { type Kind, type Shape, Shapes } from './shape.ts';

const MAX_STEPS = 1_000_000;
const MAX_DEPTH = 500;
const MAX_FINDINGS = 20;

const RULES: Partial<Record<Kind, (comparison: Comparison) => void>> = {
  string: compareStrings,
  number: compareNumbers,
  enum: compareValues,
  const: compareValues,
  object: compareObjects,
  array: compareArrays,
  not: compareNegations,
};

function compareShapes(comparison: Comparison): void {
  const { writer, reader } = comparison;
  if (writer.kind === 'nothing' || reader.kind === 'anything' || isSettledByPart(comparison)) return;
  if (writer.parts && reader.parts) compareCombinators(comparison);
  else if (writer.kind === reader.kind) RULES[writer.kind]?.(comparison);
  else
    comparison.report(
      'TYPE_CHANGED',
      '',
      (sides) => `${sides.reader} has ${reader.kind}, and ${sides.writer} has ${writer.kind}`,
    );
}

class Differ {
  readonly shapes = new Shapes();
  readonly #budget = new Budget(
    MAX_STEPS,
    () => new SchemaError(`Comparing the schemas takes more than ${MAX_STEPS} steps.`),
  );
  readonly #patterns = new Map<string, Pattern>();
  readonly #open = new Set<Shape>();

  compare(written: Shape, read: Shape): readonly Finding[] {
    const [writer, reader] = [this.shapes.resolved(written), this.shapes.resolved(read)];
    this.#budget.spend(1);
    const findings: Finding[] = [];
    const isSame = writer.kind === reader.kind || (writer.parts && reader.parts);
    if (isSame && this.#open.has(writer)) return findings;
    if (isSame) this.#open.add(writer);
    compareShapes({
      writer,
      reader,
      report: (rule, path, explain) => findings.push({ rule, path, explain }),
      descend: (path, ...pair) =>
        findings.push(...this.compare(...pair).map((each) => ({ ...each, path: path + each.path }))),
      attempt: (...pair) => this.compare(...pair),
      child: ({ document }, json) => this.shapes.of({ json, document }),
      matches: (pattern, name) => new Pattern(pattern).test(name, this.#budget),
      spend: (steps) => this.#budget.spend(steps),
    });
    if (isSame) this.#open.delete(writer);
    return findings;
  }
}

/** Throws SchemaError. */
export function problemsReading(
  reader: SchemaDocument,
  writer: SchemaDocument,
  options: CompatibilityOptions,
): Incompatibility[] {
  const differ = new Differ();
  const [written, read] = [writer, reader].map((document) =>
    differ.shapes.of({ json: document.root, document }),
  );
  const [newer, older] = ['the new schema', 'the old schema'];
  const sides = options.isReaderNew ? { reader: newer, writer: older } : { reader: older, writer: newer };
  return differ
    .compare(written!, read!)
    .map(({ rule, path, explain }) => ({ rule, description: `At ${quote(`#${path}`)}, ${explain(sides)}.` }));
}
