/** The rules for `allOf`, `anyOf`, `oneOf` and `not`, and for two shapes of different kinds. */
import type { Comparison } from './comparison.ts';
import type { Kind, Part, Shape } from './shape.ts';

const KIND_NAMES: Partial<Record<Kind, string>> = {
  anything: 'no constraint',
  nothing: 'the schema false',
  enum: 'an enum',
  const: 'a const',
  not: 'a "not"',
  if: 'an "if"',
  $ref: 'a $ref to another $ref',
  $dynamicRef: 'a $ref to another $ref',
};

/** Names a shape in a sentence, such as `oneOf (string, null)`. */
function describe(shape: Shape): string {
  const nameOf = ({ kind, isInteger }: Shape): string => (isInteger ? 'integer' : kind);
  if (!shape.parts) return KIND_NAMES[shape.kind] ?? `the type ${nameOf(shape)}`;
  const names = shape.parts.slice(0, 6).map((part, index) => (index < 5 ? nameOf(part.shape) : '...'));
  return shape.isImplicit ? names.join(' with ') : `${shape.kind} (${names.join(', ')})`;
}

/**
 * Reports `rule` with the likeliest reason why `written` found no partner: what it breaks in a candidate of its own
 * kind. Returns false if there is no such candidate.
 */
function reportClosest(
  comparison: Comparison,
  rule: string,
  written: Shape,
  candidates: readonly Pick<Part, 'shape' | 'path'>[],
): boolean {
  const { kind } = comparison.resolved(written);
  const found = candidates
    .filter(({ shape }) => comparison.resolved(shape).kind === kind)
    .flatMap(({ shape, path }) => {
      const inner = comparison.obstacle(written, shape);
      return inner ? { path, inner } : [];
    });
  // A candidate with another tag is most likely a different branch of the union.
  const closest = found.find(({ inner }) => inner.rule !== 'ENUM_ARRAY_CHANGED') ?? found[0];
  if (!closest) return false;
  const { path, inner } = closest;
  comparison.report(rule, path + inner.path, inner.explain, inner.cause ?? inner.rule);
  return true;
}

/** Pairs as many of the writer's parts as possible with a part of the reader that accepts it, each part at most once. */
function match(comparison: Comparison, was: readonly Part[], is: readonly Part[]): Map<Part, Part> {
  const partners = new Map<Part, Part>();
  const alike = new Map(is.map((part) => [part.identity, part]));
  const accepts = (written: Part, read: Part): boolean => !comparison.obstacle(written.shape, read.shape);

  /** Finds a free partner, or else frees one by finding another for the part that has it. */
  function place(written: Part, taken: Set<Part>): boolean {
    comparison.spend(is.length / 10);
    const read =
      is.find((each) => !partners.has(each) && accepts(written, each)) ??
      is.find(
        (each) =>
          partners.has(each) &&
          !taken.has(each) &&
          accepts(written, each) &&
          place(partners.get(each)!, taken.add(each)),
      );
    if (read) partners.set(read, written);
    return read !== undefined;
  }

  // Most parts are unchanged, and pairing those first keeps a long list linear.
  const changed = was.filter((written) => {
    const read = alike.get(written.identity);
    return !(read && accepts(written, read) && partners.set(read, written));
  });
  for (const written of changed) if (partners.size < is.length) place(written, new Set());
  return partners;
}

export function compareCombinators(comparison: Comparison): void {
  const { writer, reader } = comparison;
  const [was, is] = [writer.parts!, reader.parts!];
  const report = (rule: string, reason: string): void =>
    comparison.report(
      rule,
      '',
      (sides) =>
        `${reason}: ${sides.reader} has ${describe(reader)}, and ${sides.writer} has ${describe(writer)}`,
    );
  comparison.spend((was.length + is.length) / 10);

  const mayChangeKind =
    reader.kind === 'anyOf' ||
    (writer.isSingle && (reader.isSingle || reader.kind === 'oneOf')) ||
    (reader.isSingle && writer.kind === 'allOf');
  if (writer.kind !== reader.kind && !mayChangeKind)
    return report('COMBINED_TYPE_CHANGED', 'the parts are combined differently');
  if (is.length > was.length && reader.kind === 'allOf')
    report('PRODUCT_TYPE_EXTENDED', 'a value must meet more conditions');
  if (is.length < was.length && writer.kind !== 'allOf')
    report('SUM_TYPE_NARROWED', 'there are fewer alternatives');

  const partners = match(comparison, was, is);
  if (partners.size === Math.min(was.length, is.length)) return;
  const rule = 'COMBINED_TYPE_SUBSCHEMAS_CHANGED';
  const placed = new Set(partners.values());
  const [written, free] = [was.find((part) => !placed.has(part))!, is.filter((part) => !partners.has(part))];
  if (!reportClosest(comparison, rule, written.shape, free)) {
    report(rule, `${describe(comparison.resolved(written.shape))} has no counterpart`);
  }
}

/** Two kinds are compatible only if one is a combinator, and one of its parts can stand for it. */
export function compareKinds(comparison: Comparison): void {
  const { writer, reader } = comparison;
  const alternatives = reader.parts && (reader.kind !== 'allOf' || reader.isSingle) ? reader.parts : [];
  const conditions = writer.parts && (writer.kind === 'allOf' || writer.isSingle) ? writer.parts : [];
  if (alternatives.some(({ shape }) => !comparison.obstacle(writer, shape))) return;
  if (conditions.some(({ shape }) => !comparison.obstacle(shape, reader))) return;
  const rule = 'TYPE_CHANGED';
  if (reportClosest(comparison, rule, writer, alternatives)) return;
  if (conditions.some(({ shape }) => reportClosest(comparison, rule, shape, [{ shape: reader, path: '' }])))
    return;
  comparison.report(
    rule,
    '',
    (sides) => `${sides.reader} has ${describe(reader)}, and ${sides.writer} has ${describe(writer)}`,
  );
}

export function compareNegations(comparison: Comparison): void {
  const [was, is] = [comparison.writer, comparison.reader].map((shape) =>
    comparison.child(shape, shape.json.get('not')!),
  );
  if (comparison.obstacle(is!, was!)) {
    comparison.report(
      'NOT_TYPE_EXTENDED',
      '/not',
      ({ reader, writer }) => `${reader} excludes values that ${writer} does not`,
    );
  }
}
