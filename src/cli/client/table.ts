import { escapeControls } from '../../host/wording.ts';
import type { Session } from './session.ts';

type Cell = string | number | readonly number[] | null;

/** Escaped also in a pipe, since a line break in a name would pass for another row. */
const textOf = (cell: Cell): string => escapeControls(String(cell ?? '')) || '-';

/** The columns are the rows' fields, with headings such as MEMBER-ID for `memberId`. Numbers align to the right. */
export function printTable<Field extends string>(
  { output }: Session,
  fields: readonly Field[],
  rows: readonly Readonly<Record<NoInfer<Field>, Cell>>[],
): void {
  const columns = fields.map((field) => {
    const heading = field.replace(/[A-Z]/g, '-$&').toUpperCase();
    const texts = [heading, ...rows.map((row) => textOf(row[field]))];
    const width = texts.reduce((widest, { length }) => Math.max(widest, length), 0);
    const isNumeric = rows.some((row) => typeof row[field] === 'number');
    return texts.map((text) => (isNumeric ? text.padStart(width) : text.padEnd(width)));
  });
  for (let line = 0; line <= rows.length; line++) {
    const cells = columns.map((column) => column[line]);
    output.line(cells.join('  ').trimEnd());
  }
}

/** A table, or with `--json` an object a line. */
export function printRows<Field extends string>(
  session: Session,
  fields: readonly Field[],
  rows: readonly Readonly<Record<NoInfer<Field>, Cell>>[],
): void {
  if (session.flags.json) for (const row of rows) session.output.line(JSON.stringify(row));
  else printTable(session, fields, rows);
}

/** A sentence, or with `--json` its facts. */
export function printResult({ output, flags }: Session, facts: object, sentence: string): void {
  output.line(flags.json ? JSON.stringify(facts) : sentence);
}
