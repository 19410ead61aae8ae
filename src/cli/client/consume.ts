import { isUtf8 } from 'node:buffer';
import { type ReadOptions, readTopic } from '../../admin/remote/consumer.ts';
import type { TopicRecord } from '../../admin/remote/fetched-records.ts';
import { escapeControls } from '../../host/wording.ts';
import { formatRecord } from './record-json.ts';
import type { Session } from './session.ts';

const TAB = Buffer.from('\t');
const NEWLINE = Buffer.from('\n');
const NULL = Buffer.from('null');

interface ConsumeFlags extends Omit<ReadOptions, 'topic'> {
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

function recordColumns(record: TopicRecord, flags: ConsumeFlags): Buffer[] {
  const columns: Buffer[] = [];
  if (flags.offsets)
    columns.push(
      ...[record.partition, record.offset, formatTimestamp(record.timestamp)].map((each) =>
        Buffer.from(`${each}`),
      ),
    );
  if (flags.headers) {
    const parts = record.headers.flatMap(({ key, value }, index) => [
      Buffer.from(`${index > 0 ? ',' : ''}${key}=`),
      value ?? NULL,
    ]);
    columns.push(Buffer.concat(parts));
  }
  if (flags.keys) columns.push(record.key ?? NULL);
  columns.push(record.value ?? NULL);
  return columns;
}

function printRecord({ output, flags }: Session<ConsumeFlags>, record: TopicRecord): void {
  if (flags.json) return output.line(formatRecord(record));
  for (const [index, column] of recordColumns(record, flags).entries()) {
    if (index > 0) output.bytes(TAB);
    output.bytes(output.isTerminal ? escapeForTerminal(column) : column);
  }
  output.bytes(NEWLINE);
}

export async function consume(session: Session<ConsumeFlags>, topic: string): Promise<void> {
  const { cluster, output, flags } = session;
  let remaining = flags.max ?? Infinity;
  let shouldCheckHeaderNames = flags.json ?? flags.headers ?? false;
  for await (const records of readTopic(cluster, { ...flags, topic })) {
    for (const record of records) {
      printRecord(session, record);
      // Header names are strings in Kafka's protocol, so they are already decoded and their original bytes
      // are lost.
      if (shouldCheckHeaderNames && record.headers.some(({ key }) => key.includes('\ufffd'))) {
        shouldCheckHeaderNames = false;
        await output.printError(
          `A header's name at offset ${record.offset} of ${topic}-${record.partition} has U+FFFD, which may stand for bytes that are not UTF-8.`,
        );
      }
      if (output.isFull) await output.flush();
      if (--remaining === 0 || output.isClosed) return;
    }
    await output.flush();
    if (output.isClosed) return;
  }
}
