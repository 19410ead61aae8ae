import { fstatSync } from 'node:fs';
import { type OutgoingRecord, Producer } from '../../admin/remote/producer.ts';
import { badSetting } from '../../config/errors.ts';
import { count, quote } from '../../host/wording.ts';
import { UserError } from '../../host/errors.ts';
import { withAdvice } from './advice.ts';
import type { ClientFlags, Pair } from './flags.ts';
import { BadLine, linesOf } from './lines.ts';
import { Placement } from './placement.ts';
import { badFile, readRecordFile } from './record-file.ts';
import { type InputRecord, parseRecord } from './record-json.ts';
import type { Session } from './session.ts';
import { printResult } from './table.ts';

interface ProduceFlags extends ClientFlags {
  key?: string;
  keySeparator?: string;
  header?: Pair[];
  partition?: number;
  keepPartitions?: true;
  file?: string;
}

function splitLine(line: Buffer, separator: string | undefined): OutgoingRecord {
  if (separator === undefined) return { key: null, value: line };
  const at = line.indexOf(separator);
  if (at < 0) throw new BadLine(`it has no ${quote(separator)}; put one between its key and its value`);
  return { key: line.subarray(0, at), value: line.subarray(at + Buffer.byteLength(separator)) };
}

/** A flag outranks the line. */
function withFlags(record: InputRecord, flags: ProduceFlags): InputRecord {
  const asked = flags.partition ?? (flags.keepPartitions ? record.origin?.partition : undefined);
  const added = flags.header?.map(([key, value]) => ({ key, value: Buffer.from(value) }));
  if (flags.key !== undefined) record.key = Buffer.from(flags.key);
  if (added) record.headers = [...(record.headers ?? []), ...added];
  record.partition = asked ?? record.partition;
  return record;
}

/** A blank line has none where it could not be one: among JSON, or without the key separator. */
function recordOf(line: Buffer, flags: ProduceFlags): InputRecord | undefined {
  const { json, keySeparator } = flags;
  const mayBeSkipped = keySeparator === undefined ? json : !line.includes(keySeparator);
  if (mayBeSkipped && line.every((byte) => byte <= 0x20)) return undefined;
  return withFlags(json ? parseRecord(line) : splitLine(line, keySeparator), flags);
}

/** Says how much is stored, after a bad line. `nextLine` is the first that was not sent. */
function badLineError(
  { message, withheldCount }: BadLine,
  nextLine: number,
  acknowledgedCount: number,
): UserError {
  const first = withheldCount > 0 ? `line ${nextLine}` : 'it';
  const stored =
    acknowledgedCount > 0 ? `Only the lines before ${first} were stored.` : 'Nothing was stored.';
  return new UserError(
    'OTTLA_BAD_RECORD',
    `Cannot produce line ${nextLine + withheldCount}: ${message}. ${stored}`,
  );
}

/** Lines go out as they come in. At a bad one, none after it is stored, so the user can go on from there. */
async function produceLines(session: Session<ProduceFlags>, topic: string): Promise<Producer | undefined> {
  const { cluster, output, stdin, flags } = session;
  if (stdin.isTTY)
    await output.complain(`Each line becomes a record of ${topic}. End with Ctrl-D or Ctrl-C.`);
  // Opened at the first record, so that bad or empty input makes no topic.
  let producer: Producer | undefined;
  let placement: Placement | undefined;
  let hasNotedAge = false;
  let lineNumber = 1;
  let firstUnstoredLine = 1;

  async function flush(): Promise<void> {
    try {
      await producer?.flush();
      firstUnstoredLine = lineNumber;
    } catch (thrown) {
      const error = withAdvice(thrown);
      if (!(error instanceof UserError)) throw error;
      const stored = count(producer?.acknowledgedCount ?? 0, 'record');
      throw new UserError(
        error.code,
        `${error.message} The broker acknowledged ${stored}; lines from ${firstUnstoredLine} on may or may not be stored.`,
      );
    }
  }

  try {
    for await (const lines of linesOf(stdin, flags.keySeparator)) {
      for (const line of lines) {
        const record = recordOf(line, flags);
        if (record) {
          producer ??= await Producer.open(cluster, topic);
          placement ??= new Placement(cluster, topic, producer.partitionCount);
          // Where a record was says nothing about the key that --key gives it.
          if (record.origin && flags.key === undefined)
            record.partition ??= await placement.partitionFor(record.key, record.origin);
          const problem = producer.findProblem(record);
          if (problem) throw new BadLine(problem);
          // Whoever copies a record has not chosen its time.
          if (!hasNotedAge && record.origin && producer.isPastRetention(record)) {
            hasNotedAge = true;
            await output.complain(
              `The record of line ${lineNumber} is older than retention.ms of ${topic}, so the broker may soon delete the copy; raise that setting, or leave out "timestamp".`,
            );
          }
          if (!producer.hasRoomFor(record)) await flush();
          producer.add(record);
        }
        lineNumber++;
      }
      await flush();
    }
  } catch (error) {
    if (!(error instanceof BadLine)) throw error;
    await flush();
    throw badLineError(error, lineNumber, producer?.acknowledgedCount ?? 0);
  }
  return producer;
}

async function produceFile(session: Session<ProduceFlags>, topic: string, path: string): Promise<Producer> {
  const { cluster, output, stdin, flags } = session;
  if (path === '-' && stdin.isTTY)
    await output.complain(`All that you type becomes one record of ${topic}. End with Ctrl-D.`);
  const record = withFlags({ key: null, value: await readRecordFile(path, stdin) }, flags);
  const producer = await Producer.open(cluster, topic);
  const problem = producer.findProblem(record);
  if (problem) throw badFile(path, problem);
  producer.add(record);
  await producer.flush();
  return producer;
}

export async function produce(session: Session<ProduceFlags>, topic: string): Promise<void> {
  const { stdin, flags } = session;
  if (flags.keepPartitions && !flags.json)
    throw badSetting('--keep-partitions is for the lines of consume --json; add --json, or leave it out.');
  // Node would pass it off as empty input.
  if ((flags.file ?? '-') === '-' && stdin.fd !== undefined && fstatSync(stdin.fd).isDirectory())
    throw new UserError('OTTLA_BAD_RECORD', 'The input is a directory; give a file.');
  const producer =
    flags.file === undefined
      ? await produceLines(session, topic)
      : await produceFile(session, topic, flags.file);
  const records = producer?.acknowledgedCount ?? 0;
  printResult(session, { topic, records }, `Produced ${count(records, 'record')} to ${topic}.`);
}
