/** The rows that compare Ottla with Kafka, as bars on a logarithmic scale. Right of the line, Ottla is ahead. */
import { ratioOf, type Row } from './figures.ts';
import { figure } from './report.ts';

const WIDTH = 820;
const ROW_HEIGHT = 24;
const TOP = 44;
const LABELS_END = 330;
/** The horizontal position of the ratio 1, at which Ottla and Kafka are equal. */
const AXIS = 400;
const PIXELS_PER_DECADE = 120;

const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

function bar(row: Row, index: number): string {
  const lead = row.isMoreBetter ? ratioOf(row) : 1 / ratioOf(row);
  const end = Math.round(AXIS + Math.log10(lead) * PIXELS_PER_DECADE);
  const y = TOP + index * ROW_HEIGHT;
  const fill = lead >= 1 ? '#2a7f62' : '#b4452f';
  return [
    `<text x="${LABELS_END}" y="${y + 13}" text-anchor="end">${escaped(row.label)}</text>`,
    `<rect x="${Math.min(AXIS, end)}" y="${y}" width="${Math.max(1, Math.abs(end - AXIS))}" height="17" fill="${fill}"/>`,
    `<text x="${Math.max(AXIS, end) + 6}" y="${y + 13}">${figure(lead)}x</text>`,
  ].join('');
}

export function chart(rows: readonly Row[]): string {
  const drawn = rows.filter(
    ({ baseline, subject, target }) =>
      target && baseline?.name === 'Kafka' && !subject.name.includes('Kafka'),
  );
  const height = TOP + drawn.length * ROW_HEIGHT + 8;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="13" fill="#222">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    `<text x="${WIDTH / 2}" y="22" text-anchor="middle" font-weight="bold">Ottla's lead over Kafka: times faster, sooner or smaller (logarithmic)</text>`,
    ...drawn.map(bar),
    `<line x1="${AXIS}" x2="${AXIS}" y1="${TOP - 8}" y2="${height - 4}" stroke="#222"/>`,
    '</svg>\n',
  ].join('\n');
}
