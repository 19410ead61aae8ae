/** `kafka-console-producer`, which init steps use to seed a topic from lines of text. */
import { randomInt } from 'node:crypto';
import { type OutgoingRecord, Producer } from '../../admin/remote/producer.ts';
import { parseTopic } from '../client/flags.ts';
import { BadLineError, readLines } from '../client/lines.ts';
import { Admin } from './admin.ts';
import { CONNECTION_OPTIONS, Options } from './options.ts';
import { type Tool, ToolError } from './tool.ts';

const READER_PROPERTIES = ['parse.key', 'key.separator', 'ignore.error', 'null.marker'];

function lineParser(properties: ReadonlyMap<string, string>): (line: Buffer) => OutgoingRecord {
  const isSet = (name: string): boolean => properties.get(name)?.trim().toLowerCase() === 'true';
  const separator = properties.get('key.separator') ?? '\t';
  const marker = properties.get('null.marker');
  const field = (bytes: Buffer): Buffer | null =>
    marker !== undefined && bytes.toString() === marker ? null : bytes;
  return (line) => {
    const at = isSet('parse.key') ? line.indexOf(separator) : -1;
    if (at >= 0)
      return {
        key: field(line.subarray(0, at)),
        value: field(line.subarray(at + Buffer.byteLength(separator))),
      };
    if (isSet('parse.key') && !isSet('ignore.error'))
      throw new BadLineError('it has no key separator; add one, or set key.separator');
    return { key: null, value: field(line) };
  };
}

export const consoleProducer: Tool = async (args, streams) => {
  const options = new Options(args, {
    // Each read of the input is acknowledged before the next, so --sync asks for nothing more.
    switches: ['sync'],
    valued: [...CONNECTION_OPTIONS, 'topic', 'reader-property'],
    aliases: {
      'broker-list': 'bootstrap-server',
      'producer.config': 'command-config',
      property: 'reader-property',
    },
  });
  const topic = parseTopic(options.required('topic'));
  const properties = options.properties('reader-property', READER_PROPERTIES);
  const parseLine = lineParser(properties);
  const admin = new Admin(options, streams);
  let producer: Producer | undefined;
  // Kafka's producer fills a batch for one partition with the records that have no key, so a seed keeps its order.
  let stickyPartition: number | undefined;
  let lineNumber = 1;
  try {
    for await (const lines of readLines(streams.stdin, properties.get('key.separator'))) {
      for (const line of lines) {
        const record = parseLine(line);
        producer ??= await admin.call('metadata', (_, cluster) => Producer.open(cluster, topic));
        if (record.key === null) record.partition = stickyPartition ??= randomInt(producer.partitionCount);
        const problem = producer.findProblem(record);
        if (problem) throw new BadLineError(problem);
        if (!producer.hasRoomFor(record)) await producer.flush();
        producer.add(record);
        lineNumber++;
      }
      await producer?.flush();
    }
  } catch (error) {
    if (!(error instanceof BadLineError)) throw error;
    await producer?.flush();
    throw new ToolError(
      `Cannot produce line ${lineNumber + error.withheldCount}: ${error.message}. No line from ${lineNumber} on was stored.`,
    );
  }
};
