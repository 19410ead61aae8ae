import { escapeControls } from '../../host/wording.ts';
import type { Session } from './session.ts';

type Printing = Pick<Session, 'output' | 'flags'>;

type Cell = string | number | readonly number[] | null;

const UPPER_BOUND = /^<=\d+$/;

/** Marks a count that is only an upper bound, as in `<=1200`. */
export const countCell = (amount: number | null, isExact: boolean): string | number | null =>
  isExact || amount === null ? amount : `<=${amount}`;

/**
 * Control characters are escaped even in a pipe, because a line break in a name would look like another row.
 */
const formatCell = (cell: Cell): string => escapeControls(String(cell ?? '')) || '-';

/**
 * Returns lines with a column for each field, with a heading such as MEMBER-ID for `memberId`. Numbers are aligned to the
 * right.
 */
export function formatTable<Field extends string>(
  fields: readonly Field[],
  rows: readonly Readonly<Record<NoInfer<Field>, Cell>>[],
): string[] {
  const columns = fields.map((field) => {
    const heading = field.replace(/[A-Z]/g, '-$&').toUpperCase();
    const texts = [heading, ...rows.map((row) => formatCell(row[field]))];
    const width = texts.reduce((widest, { length }) => Math.max(widest, length), 0);
    const isNumeric = rows.some(
      (row) => typeof row[field] === 'number' || UPPER_BOUND.test(String(row[field])),
    );
    return texts.map((text) => (isNumeric ? text.padStart(width) : text.padEnd(width)));
  });
  return Array.from({ length: rows.length + 1 }, (_, line) =>
    columns
      .map((column) => column[line])
      .join('  ')
      .trimEnd(),
  );
}

export function printTable<Field extends string>(
  { output }: Printing,
  fields: readonly Field[],
  rows: readonly Readonly<Record<NoInfer<Field>, Cell>>[],
): void {
  for (const line of formatTable(fields, rows)) output.line(line);
}

/** Prints the rows as a table, or with `--json` as one object per line. */
export function printRows<Field extends string>(
  session: Printing,
  fields: readonly Field[],
  rows: readonly Readonly<Record<NoInfer<Field>, Cell>>[],
): void {
  if (session.flags.json) for (const row of rows) session.output.line(JSON.stringify(row));
  else printTable(session, fields, rows);
}

/** Prints the sentence, or with `--json` the same result as an object. */
export function printResult({ output, flags }: Printing, fields: object, sentence: string): void {
  output.line(flags.json ? JSON.stringify(fields) : sentence);
}
