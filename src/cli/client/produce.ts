import { fstatSync } from 'node:fs';
import { type OutgoingRecord, Producer } from '../../admin/remote/producer.ts';
import { badSetting } from '../../config/errors.ts';
import { count, quote } from '../../host/wording.ts';
import { UserError } from '../../host/errors.ts';
import { decodeText, isUndecoded, NOT_UTF8 } from '../../host/text.ts';
import type { Field } from '../../schemas/framing.ts';
import { withAdvice } from './advice.ts';
import type { ClientFlags, EncodeFlags, NameValuePair } from './flags.ts';
import { BadLineError, endSentence, readLines } from './lines.ts';
import { PartitionChooser } from './partition-chooser.ts';
import type { EncodeRecord } from './record-encoding.ts';
import { badFileError, readRecordFile } from './record-file.ts';
import { type InputRecord, parseRecord } from './record-json.ts';
import type { Session } from './session.ts';
import { printResult } from './table.ts';

interface ProduceFlags extends ClientFlags, EncodeFlags {
  key?: string;
  keySeparator?: string;
  header?: NameValuePair[];
  partition?: number;
  keepPartitions?: true;
  file?: string;
}

/** The flags that refine a subject, each with the flag that it needs. */
const NEEDED_FLAGS = [
  ['--version', 'version', '--subject', 'subject'],
  ['--message', 'message', '--subject', 'subject'],
  ['--key-version', 'keyVersion', '--key-subject', 'keySubject'],
  ['--key-message', 'keyMessage', '--key-subject', 'keySubject'],
] as const;

const encodedFields = ({ keySubject, subject }: ProduceFlags): Field[] => [
  ...(keySubject === undefined ? [] : (['key'] as const)),
  ...(subject === undefined ? [] : (['value'] as const)),
];

function splitLine(line: Buffer, separator: string | undefined): OutgoingRecord {
  if (separator === undefined) return { key: null, value: line };
  const at = line.indexOf(separator);
  if (at < 0) throw new BadLineError(`it has no ${quote(separator)}; put one between its key and its value`);
  return { key: line.subarray(0, at), value: line.subarray(at + Buffer.byteLength(separator)) };
}

/**
 * Applies the flags to a record. `--key` and `--partition` override the line, and `--header` adds to its
 * headers.
 */
function applyFlags(record: InputRecord, flags: ProduceFlags): InputRecord {
  const partitionFromFlags = flags.partition ?? (flags.keepPartitions ? record.origin?.partition : undefined);
  const added = flags.header?.map(([key, value]) => ({ key, value: Buffer.from(value) }));
  if (flags.key !== undefined) {
    record.key = Buffer.from(flags.key);
    delete record.toEncode?.key;
  }
  if (added) record.headers = [...(record.headers ?? []), ...added];
  record.partition = partitionFromFlags ?? record.partition;
  return record;
}

/**
 * Returns the record of a line. Returns undefined for a blank line that cannot be a record: one in JSON
 * input or under a subject, or one that lacks the key separator.
 */
function parseLine(line: Buffer, flags: ProduceFlags, encode: EncodeRecord): InputRecord | undefined {
  const { json, keySeparator } = flags;
  const mayBeSkipped =
    keySeparator === undefined ? json || flags.subject !== undefined : !line.includes(keySeparator);
  if (mayBeSkipped && line.every((byte) => byte <= 0x20)) return undefined;
  return encode(
    applyFlags(json ? parseRecord(line, encodedFields(flags)) : splitLine(line, keySeparator), flags),
  );
}

/**
 * Builds the error for a bad line, which also says what was stored. `nextLine` is the first line that was not
 * sent.
 */
function describeBadLine(
  { message, withheldCount }: BadLineError,
  nextLine: number,
  acknowledgedCount: number,
): UserError {
  const first = withheldCount > 0 ? `line ${nextLine}` : 'it';
  const stored =
    acknowledgedCount > 0 ? `Only the lines before ${first} were stored.` : 'Nothing was stored.';
  return new UserError(
    'OTTLA_BAD_RECORD',
    `Cannot produce line ${nextLine + withheldCount}: ${endSentence(message)} ${stored}`,
  );
}

/** Sends lines as they are read. No line after a bad one is stored, so the user can resume from that line. */
async function produceLines(
  session: Session<ProduceFlags>,
  topic: string,
  encode: EncodeRecord,
): Promise<Producer | undefined> {
  const { cluster, output, stdin, flags } = session;
  if (stdin.isTTY)
    await output.printError(`Each line becomes a record of ${topic}. End with Ctrl-D or Ctrl-C.`);
  // The producer is opened at the first record, so that bad or empty input does not create the topic.
  let producer: Producer | undefined;
  let chooser: PartitionChooser | undefined;
  let hasWarnedOfRetention = false;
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
    for await (const lines of readLines(stdin, flags.keySeparator)) {
      for (const line of lines) {
        const record = parseLine(line, flags, encode);
        if (record) {
          producer ??= await Producer.open(cluster, topic);
          chooser ??= new PartitionChooser(cluster, topic, producer.partitionCount);
          // If --key replaces the key, the record's source partition is irrelevant.
          if (record.origin && flags.key === undefined)
            record.partition ??= await chooser.partitionFor(record.key, record.origin);
          const problem = producer.findProblem(record);
          if (problem) throw new BadLineError(problem);
          // A copied record keeps its old timestamp, which the user may not expect, so warn once.
          if (!hasWarnedOfRetention && record.origin && producer.isPastRetention(record)) {
            hasWarnedOfRetention = true;
            await output.printError(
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
    if (!(error instanceof BadLineError)) throw error;
    await flush();
    throw describeBadLine(error, lineNumber, producer?.acknowledgedCount ?? 0);
  }
  return producer;
}

/** With a subject, the file holds JSON, so it is read as text in whatever way it was saved. */
function fileRecord(bytes: Buffer, path: string, flags: ProduceFlags, encode: EncodeRecord): InputRecord {
  const text = flags.subject === undefined ? undefined : decodeText(bytes).trim();
  if (text !== undefined && isUndecoded(text))
    throw badFileError(path, `--subject encodes JSON, and it ${NOT_UTF8}`);
  try {
    return encode(applyFlags({ key: null, value: text === undefined ? bytes : Buffer.from(text) }, flags));
  } catch (error) {
    throw error instanceof BadLineError ? badFileError(path, error.message) : error;
  }
}

async function produceFile(
  session: Session<ProduceFlags>,
  topic: string,
  path: string,
  encode: EncodeRecord,
): Promise<Producer> {
  const { cluster, output, stdin, flags } = session;
  if (path === '-' && stdin.isTTY)
    await output.printError(`All that you type becomes one record of ${topic}. End with Ctrl-D.`);
  const record = fileRecord(await readRecordFile(path, stdin), path, flags, encode);
  const producer = await Producer.open(cluster, topic);
  const problem = producer.findProblem(record);
  if (problem) throw badFileError(path, problem);
  producer.add(record);
  await producer.flush();
  return producer;
}

async function chooseEncoding(session: Session<ProduceFlags>): Promise<EncodeRecord> {
  const { flags } = session;
  for (const [flag, name, neededFlag, neededName] of NEEDED_FLAGS)
    if (flags[name] !== undefined && flags[neededName] === undefined)
      throw badSetting(`${flag} applies to ${neededFlag}; add that, or leave it out.`);
  if (encodedFields(flags).length > 0) return (await import('./record-encoding.ts')).prepareEncoding(session);
  if (flags.framing === undefined && flags.registry === undefined) return (record) => record;
  const flag = flags.framing === undefined ? '--registry' : '--framing';
  throw badSetting(`${flag} applies to --subject and --key-subject; add one of those, or leave it out.`);
}

export async function produce(session: Session<ProduceFlags>, topic: string): Promise<void> {
  const { stdin, flags } = session;
  if (flags.keepPartitions && !flags.json)
    throw badSetting('--keep-partitions is for the lines of consume --json; add --json, or leave it out.');
  // Node would read a directory on standard input as empty input.
  if ((flags.file ?? '-') === '-' && stdin.fd !== undefined && fstatSync(stdin.fd).isDirectory())
    throw new UserError('OTTLA_BAD_RECORD', 'The input is a directory; give a file.');
  const encode = await chooseEncoding(session);
  const producer =
    flags.file === undefined
      ? await produceLines(session, topic, encode)
      : await produceFile(session, topic, flags.file, encode);
  const records = producer?.acknowledgedCount ?? 0;
  printResult(session, { topic, records }, `Produced ${count(records, 'record')} to ${topic}.`);
}
