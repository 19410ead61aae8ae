/** Writes records as the lines of an exported file. */
import Papa from 'papaparse';
import type { Bytes, Decoding, NewRecord, ShownRecord } from '../../api/types.ts';

/** Gives headers the form that the API and `ottla produce --json` take, with their order if the object loses it. */
export function headerFields(list: ShownRecord['headers']): Pick<NewRecord, 'headers' | 'headerOrder'> {
  const byName = new Map<string, Bytes[]>();
  for (const { name, value } of list) if (!byName.get(name)?.push(value)) byName.set(name, [value]);
  const headers = Object.fromEntries(
    [...byName].map(([name, all]) => [name, all.length > 1 ? all : all[0]!]),
  );
  const implied = Object.keys(headers).flatMap((name) => byName.get(name)!.map(() => name));
  const names = list.map(({ name }) => name);
  return { headers, headerOrder: names.some((name, index) => name !== implied[index]) ? names : undefined };
}

function decodedMembers(field: 'key' | 'value', decoded: Decoding | undefined): string {
  if (!decoded) return '';
  const { json, isTruncated: _, ...format } = decoded;
  const member = json === null ? '' : `,"${field === 'key' ? 'decodedKey' : 'decodedValue'}":${json}`;
  return `${member},"${field}Format":${JSON.stringify(format)}`;
}

/** Returns the line that `ottla consume --json` prints for the record. */
function jsonLine(topic: string, record: ShownRecord): string {
  const { partition, offset, timestamp, key, value, headers, decodedKey, decodedValue } = record;
  const line = JSON.stringify({
    topic,
    partition,
    offset,
    timestamp: Number(timestamp),
    key,
    value,
    ...headerFields(headers),
  });
  return `${line.slice(0, -1)}${decodedMembers('key', decodedKey)}${decodedMembers('value', decodedValue)}}\n`;
}

/** A spreadsheet runs a cell that begins with one of these, also after white space or in its full-width form. */
const FORMULA = /^\s*[=+\-@\t\r＝＋－＠]/;

const csvLines = (rows: unknown[][]): string =>
  rows.length === 0 ? '' : `${Papa.unparse(rows, { quotes: true, escapeFormulae: FORMULA })}\r\n`;

function csvCells(content: Bytes, decoded: Decoding | undefined): [text: string, format: string] {
  if (decoded?.json) return [decoded.json, decoded.type];
  if (content === null) return ['', 'null'];
  return typeof content === 'string' ? [content, 'text'] : [content.base64, 'base64'];
}

function csvRow(record: ShownRecord): unknown[] {
  const { partition, offset, timestamp, kind, headers } = record;
  return [
    partition,
    offset,
    new Date(Number(timestamp)).getTime() >= 0 ? new Date(Number(timestamp)).toISOString() : timestamp,
    kind,
    ...csvCells(record.key, record.decodedKey),
    ...csvCells(record.value, record.decodedValue),
    JSON.stringify(headerFields(headers).headers),
  ];
}

const CSV_COLUMNS = [
  'partition',
  'offset',
  'time',
  'kind',
  'key',
  'keyFormat',
  'value',
  'valueFormat',
  'headers',
];

/** The formats by their file extensions. Excel reads a CSV file as UTF-8 only if it has a byte order mark. */
export const FORMATS = {
  jsonl: {
    head: '',
    lines: (topic: string, records: ShownRecord[]): string =>
      records.map((record) => jsonLine(topic, record)).join(''),
  },
  csv: {
    head: `\ufeff${CSV_COLUMNS.join(',')}\r\n`,
    lines: (_: string, records: ShownRecord[]): string => csvLines(records.map(csvRow)),
  },
};
