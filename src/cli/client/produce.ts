import { fstatSync } from 'node:fs';
import { type OutgoingRecord, Producer } from '../../client/producer.ts';
import { quote } from '../../config/wording.ts';
import { UserError } from '../../host/errors.ts';
import { count } from '../verify/wording.ts';
import type { ClientFlags, Pair } from './flags.ts';
import { BadLine, linesOf } from './lines.ts';
import { parseRecord } from './record-json.ts';
import type { Session } from './session.ts';
import { printResult } from './table.ts';

interface ProduceFlags extends ClientFlags {
  key?: string;
  keySeparator?: string;
  header?: Pair[];
  partition?: number;
}

function splitLine(line: Buffer, separator: string | undefined): OutgoingRecord {
  if (separator === undefined) return { key: null, value: line };
  const at = line.indexOf(separator);
  if (at < 0) throw new BadLine(`it has no ${quote(separator)}; put one between its key and its value`);
  return { key: line.subarray(0, at), value: line.subarray(at + Buffer.byteLength(separator)) };
}

/** Makes a line's record, or none for a blank line among JSON. A flag outranks the line. */
function lineReader(flags: ProduceFlags): (line: Buffer) => OutgoingRecord | undefined {
  const fixedKey = flags.key === undefined ? undefined : Buffer.from(flags.key);
  const headers = flags.header?.map(([key, value]) => ({ key, value: Buffer.from(value) }));
  return (line) => {
    if (flags.json && line.every((byte) => byte <= 0x20)) return undefined;
    const record = flags.json ? parseRecord(line) : splitLine(line, flags.keySeparator);
    if (fixedKey) record.key = fixedKey;
    if (headers) record.headers = [...(record.headers ?? []), ...headers];
    record.partition = flags.partition ?? record.partition;
    return record;
  };
}

/** Lines go out as they come in. At a bad one, those before it are stored and none after, so the user can go on from it. */
export async function produce(session: Session<ProduceFlags>, topic: string): Promise<void> {
  const { cluster, output, stdin, flags } = session;
  // Node would pass it off as empty input.
  if (stdin.fd !== undefined && fstatSync(stdin.fd).isDirectory())
    throw new UserError(
      'OTTLA_BAD_RECORD',
      'The input is a directory; give a file with a record on each line.',
    );
  if (stdin.isTTY)
    await output.complain(`Each line becomes a record of ${topic}. End with Ctrl-D or Ctrl-C.`);
  const recordOf = lineReader(flags);
  // Opened at the first record, so that bad or empty input makes no topic.
  let producer: Producer | undefined;
  let lineNumber = 1;
  let firstUnstoredLine = 1;

  async function flush(): Promise<void> {
    try {
      await producer?.flush();
      firstUnstoredLine = lineNumber;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const stored = count(producer?.storedCount ?? 0, 'record');
      throw new UserError(
        error.code,
        `${error.message} It confirmed ${stored}; lines from ${firstUnstoredLine} on are in doubt.`,
      );
    }
  }

  try {
    for await (const lines of linesOf(stdin)) {
      for (const line of lines) {
        const record = recordOf(line);
        if (record) {
          producer ??= await Producer.open(cluster, topic);
          const problem = producer.problemWith(record);
          if (problem) throw new BadLine(problem);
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
    const stored = producer?.storedCount ? 'Only the lines before it were stored.' : 'Nothing was stored.';
    throw new UserError('OTTLA_BAD_RECORD', `Cannot produce line ${lineNumber}: ${error.message}. ${stored}`);
  }
  const records = producer?.storedCount ?? 0;
  printResult(session, { topic, records }, `Produced ${count(records, 'record')} to ${topic}.`);
}
