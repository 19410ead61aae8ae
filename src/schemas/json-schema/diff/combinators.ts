/** The rules for `allOf`, `anyOf`, `oneOf` and `not`. */
import type { Comparison } from './findings.ts';
import type { Shape } from './shape.ts';

/**
 * Pairs parts of the writer with parts of the reader that accept them, each part at most once. Returns the indexes of the
 * writer's parts that a largest such matching leaves over.
 */
function unmatched(comparison: Comparison, was: readonly Shape[], is: readonly Shape[]): number[] {
  const partners = new Map<number, number>();
  function place(written: number, tried: Set<number>): boolean {
    // Most parts keep their position, so the search begins there.
    for (let offset = 0; offset < is.length; offset++) {
      const read = (written + offset) % is.length;
      if (tried.has(read) || comparison.attempt(was[written]!, is[read]!).length > 0) continue;
      tried.add(read);
      if (partners.has(read) && !place(partners.get(read)!, tried)) continue;
      partners.set(read, written);
      return true;
    }
    return false;
  }
  return [...was.keys()].filter((written) => !place(written, new Set()));
}

export function compareCombinators(comparison: Comparison): void {
  const { writer, reader } = comparison;
  const [was, is] = [writer.parts!, reader.parts!];
  const isWidened =
    writer.kind === reader.kind ||
    reader.kind === 'anyOf' ||
    (was.length === 1 && is.length === 1) ||
    (was.length === 1 && reader.kind === 'oneOf') ||
    (is.length === 1 && writer.kind === 'allOf');
  if (!isWidened) {
    comparison.report(
      'COMBINED_TYPE_CHANGED',
      '',
      (sides) => `${sides.reader} amounts to ${reader.kind}, and ${sides.writer} to ${writer.kind}`,
    );
    return;
  }
  if (is.length > was.length && reader.kind === 'allOf') {
    comparison.report(
      'PRODUCT_TYPE_EXTENDED',
      '',
      (sides) => `${sides.reader} has more conditions that must all hold than ${sides.writer}`,
    );
  } else if (is.length < was.length && writer.kind !== 'allOf') {
    comparison.report(
      'SUM_TYPE_NARROWED',
      '',
      (sides) => `${sides.reader} has fewer alternatives than ${sides.writer}`,
    );
  }
  const left = unmatched(comparison, was, is);
  if (was.length - left.length < Math.min(was.length, is.length)) {
    comparison.report(
      'COMBINED_TYPE_SUBSCHEMAS_CHANGED',
      '',
      (sides) => `${sides.reader} has no branch that accepts branch ${left[0]} of ${sides.writer}`,
    );
  }
}

/** Returns whether a combinator on only one side wraps a part that settles the comparison. */
export function isSettledByPart(comparison: Comparison): boolean {
  const { writer, reader } = comparison;
  const accepts = (written: Shape, read: Shape): boolean => comparison.attempt(written, read).length === 0;
  if (reader.parts && !writer.parts) {
    return (
      (reader.parts.length === 1 || reader.kind !== 'allOf') &&
      reader.parts.some((part) => accepts(writer, part))
    );
  }
  if (writer.parts && !reader.parts) {
    return (
      (writer.parts.length === 1 || writer.kind === 'allOf') &&
      writer.parts.some((part) => accepts(part, reader))
    );
  }
  return false;
}

export function compareNegations(comparison: Comparison): void {
  const [was, is] = [comparison.writer, comparison.reader].map((shape) =>
    comparison.child(shape, shape.json.get('not')!),
  );
  if (comparison.attempt(is!, was!).length > 0) {
    comparison.report(
      'NOT_TYPE_EXTENDED',
      '/not',
      ({ reader, writer }) => `${reader} excludes values that ${writer} does not`,
    );
  }
}
