import { isMet, median, ratioOf, type Row, type Series } from './figures.ts';

export function figure(value: number): string {
  if (!Number.isFinite(value)) return 'n/a';
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

function seriesCell({ name, samples }: Series): string {
  const spread = `${figure(Math.min(...samples))} to ${figure(Math.max(...samples))}, n=${samples.length}`;
  return `${name}: ${figure(median(samples))} (${samples.length > 1 ? spread : 'n=1'})`;
}

function ratioCell(row: Row): string {
  return row.target?.of === 'speedup' ? `${figure(1 / ratioOf(row))}x sooner` : figure(ratioOf(row));
}

function targetCell(row: Row): string {
  if (!row.target) return '';
  const { of, is, bound } = row.target;
  const suffix = { ratio: is === 'within' ? ' of 1' : '', speedup: 'x sooner', subject: ` ${row.unit}` }[of];
  return `${is} ${figure(bound)}${suffix}: ${isMet(row) ? 'met' : 'MISSED'}`;
}

/** Formats the rows as a Markdown table, which reads well on a terminal and can be pasted into the docs. */
export function table(rows: readonly Row[]): string {
  const head = ['Median (range, rounds)', 'Measured', 'Against', 'Ratio', 'Target'];
  const body = rows.map((row) => [
    `${row.label}, ${row.unit}`,
    seriesCell(row.subject),
    ...(row.baseline ? [seriesCell(row.baseline), ratioCell(row)] : ['', '']),
    targetCell(row),
  ]);
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((cells) => cells[column]!.length)));
  return [head, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`)
    .join('\n');
}
