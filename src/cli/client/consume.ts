import { isUtf8 } from 'node:buffer';
import { compileFilter, parseCondition } from '../../admin/record-filter.ts';
import { type ReadOptions, readTopics } from '../../admin/remote/consumer.ts';
import type { TopicRecord } from '../../admin/remote/fetched-records.ts';
import { followTopics } from '../../admin/remote/follower.ts';
import { badSetting } from '../../config/errors.ts';
import { escapeControls } from '../../host/wording.ts';
import { looksFramed } from '../../schemas/framing.ts';
import { namedRegistry } from './named-registry.ts';
import type { RecordDecoding } from './record-decoding.ts';
import { type DecodedFields, formatRecord } from './record-json.ts';
import type { Session } from './session.ts';

const TAB = Buffer.from('\t');
const NEWLINE = Buffer.from('\n');
const NULL = Buffer.from('null');

interface ConsumeFlags extends ReadOptions {
  follow?: true;
  key?: string;
  header?: string[];
  field?: string[];
  text?: string;
  ignoreCase?: true;
  hex?: true;
  raw?: true;
  max?: number;
  keys?: true;
  headers?: true;
  offsets?: true;
}

/**
 * Escapes control characters. If the bytes are not UTF-8, every byte outside printable ASCII is shown as
 * `\xff`.
 */
export function escapeForTerminal(bytes: Buffer): Buffer {
  if (isUtf8(bytes)) return Buffer.from(escapeControls(bytes.toString()));
  const hex = (character: string): string => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return Buffer.from(bytes.toString('latin1').replace(/[^ -~]/g, hex));
}

function formatTimestamp(timestamp: bigint): string {
  const date = new Date(Number(timestamp));
  return timestamp < 0n || Number.isNaN(date.getTime()) ? String(timestamp) : date.toISOString();
}

function recordColumns(
  record: TopicRecord,
  decoded: DecodedFields | undefined,
  flags: ConsumeFlags,
  showsTopic: boolean,
): Buffer[] {
  const content = (bytes: Buffer | null, json?: string): Buffer => {
    if (bytes && flags.hex) return Buffer.from(bytes.toString('hex'));
    return json === undefined ? (bytes ?? NULL) : Buffer.from(json);
  };
  const columns: Buffer[] = showsTopic ? [Buffer.from(record.topic)] : [];
  if (flags.offsets)
    columns.push(
      ...[record.partition, record.offset, formatTimestamp(record.timestamp)].map((each) =>
        Buffer.from(`${each}`),
      ),
    );
  if (flags.headers) {
    const parts = record.headers.flatMap(({ key, value }, index) => [
      Buffer.from(`${index > 0 ? ',' : ''}${key}=`),
      content(value),
    ]);
    columns.push(Buffer.concat(parts));
  }
  if (flags.keys) columns.push(content(record.key, decoded?.key?.json));
  columns.push(content(record.value, decoded?.value?.json));
  return columns;
}

function printRecord(
  { output, flags }: Session<ConsumeFlags>,
  record: TopicRecord,
  decoded: DecodedFields | undefined,
  showsTopic: boolean,
): void {
  if (flags.json) return output.line(formatRecord(record, decoded));
  for (const [index, column] of recordColumns(record, decoded, flags, showsTopic).entries()) {
    if (index > 0) output.bytes(TAB);
    output.bytes(output.isTerminal ? escapeForTerminal(column) : column);
  }
  output.bytes(NEWLINE);
}

function refuseContradictions({ from, to, text, ignoreCase }: ConsumeFlags): void {
  if (ignoreCase && text === undefined)
    throw badSetting('--ignore-case applies to --text; add that, or leave it out.');
  if (typeof from !== 'object' || typeof to !== 'object') return;
  const isReversed =
    'timeMs' in from
      ? 'timeMs' in to && to.timeMs < from.timeMs
      : 'offset' in to && to.offset < from.offset && to.offset < 0 === from.offset < 0;
  if (isReversed) throw badSetting('--to lies before --from; swap them.');
}

export async function consume(session: Session<ConsumeFlags>, named: string[]): Promise<void> {
  const { cluster, output, flags } = session;
  refuseContradictions(flags);
  const topics = [...new Set(named)];
  const { key, text, ignoreCase } = flags;
  const [headers, fields] = [flags.header?.map(parseCondition), flags.field?.map(parseCondition)];
  const filter = compileFilter({ key, text, ignoreCase, headers, fields });
  const decodes = !flags.raw && (!flags.hex || (key ?? text ?? fields) !== undefined);
  const registry = decodes ? namedRegistry(flags) : undefined;
  let decoding: RecordDecoding | undefined;
  // A broker that has lost records or topics may also have given its schema ids to other schemas.
  const onFollowerNews = (sentence: string): Promise<void> => {
    decoding?.forget();
    return output.printError(sentence);
  };
  const fetches = flags.follow
    ? followTopics(cluster, topics, flags, onFollowerNews)
    : readTopics(cluster, topics, flags);
  let remaining = flags.max ?? Infinity;
  let shouldCheckHeaderNames = flags.json ?? flags.headers ?? false;
  for await (const records of fetches) {
    if (flags.follow) decoding?.onNewRecords();
    for (const record of records) {
      let decoded: DecodedFields | undefined;
      if (decodes && (looksFramed(record, 'value') || looksFramed(record, 'key'))) {
        decoding ??= new (await import('./record-decoding.ts')).RecordDecoding(session, registry);
        decoded = await decoding.decode(record);
      }
      if (!filter.matches(record, decoded && { key: decoded.key?.json, value: decoded.value?.json }))
        continue;
      printRecord(session, record, decoded, topics.length > 1);
      // Header names are strings in Kafka's protocol, so they are already decoded and their original bytes
      // are lost.
      if (shouldCheckHeaderNames && record.headers.some(({ key }) => key.includes('\ufffd'))) {
        shouldCheckHeaderNames = false;
        await output.printError(
          `A header's name at offset ${record.offset} of ${record.topic}-${record.partition} has U+FFFD, which may stand for bytes that are not UTF-8.`,
        );
      }
      if (output.isFull) await output.flush();
      if (--remaining === 0 || output.isClosed) return;
    }
    await output.flush();
    if (output.isClosed) return;
  }
}
