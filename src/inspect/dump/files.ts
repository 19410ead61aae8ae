/** Tells a file's kind by its name, and hands it to that kind's reader. Files are only ever opened for reading. */
import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { realDisk } from '../../host/real-disk.ts';
import { STORED_DECODERS } from './decoders.ts';
import { fault, type Finding, type OpenFile } from './entries.ts';
import { type IndexFormat, OFFSET_INDEX, readIndex, TIME_INDEX } from './indexes.ts';
import { readLog } from './log.ts';
import type { DumpOptions } from './options.ts';
import { readProducerSnapshot, readTransactionIndex } from './producers.ts';
import { textReaderFor } from './text-files.ts';

/** What a broker adds to the name of a file that it is writing, replacing or deleting, or has set aside. */
const PASSING_SUFFIX = /(\.(deleted|cleaned|swap|part|tmp)|(\.\d+(-\d+)?)?\.damaged)+$/;
const KAFKA_TOOL_READS = /\.(log|checkpoint|index|timeindex|txnindex|snapshot)$/;

type FileReader = (open: OpenFile, options: DumpOptions) => Iterable<Finding>;

function* withFile(path: string, read: (open: OpenFile) => Iterable<Finding>): Generator<Finding> {
  const file = realDisk.open(path, 'read');
  try {
    yield* read({ path, file, sizeBytes: file.size() });
  } finally {
    file.close();
  }
}

/** The directory of a deleted, stray or moving partition has more after its number. */
function topicOf(path: string): string | undefined {
  return /^(.+?)-\d+(\.[\da-f]{32}-\w+)?$/.exec(basename(dirname(resolve(path))))?.[1];
}

function logReader(heading: string | undefined, ownTopic?: string): FileReader {
  return function* (open, options) {
    if (heading !== undefined) yield { type: 'heading', text: heading };
    const topic = ownTopic ?? topicOf(open.path);
    const decoder = Object.entries(STORED_DECODERS).find(([name]) => name === topic)?.[1];
    const picksDecoder = decoder && !options.asKafka && !options.decoder;
    yield* readLog(
      open,
      picksDecoder ? { ...options, decoder, showsRecords: true, showsContents: true } : options,
      topic === '__cluster_metadata',
    );
  };
}

function indexReader(format: IndexFormat, stem: string, baseOffset: bigint | undefined): FileReader {
  return function* (open, options) {
    const index = { ...open, format, baseOffset: Number(baseOffset ?? 0) };
    const suffix = PASSING_SUFFIX.exec(basename(open.path))?.[0] ?? '';
    const segmentPath = join(dirname(open.path), `${stem}.log${suffix}`);
    if (baseOffset === undefined)
      yield { type: 'note', text: 'its name has no base offset, so the offsets shown count from 0.' };
    if (baseOffset !== undefined && statSync(segmentPath, { throwIfNoEntry: false })?.isFile())
      yield* withFile(segmentPath, (segment) => readIndex({ ...index, segment }, options));
    else yield* readIndex({ ...index, segment: undefined }, options);
  };
}

function checkpointHeading(stem: string): string | undefined {
  if (stem === 'bootstrap') return 'KRaft bootstrap snapshot';
  const [, offset, epoch] = /^(\d+)-(\d+)$/.exec(stem) ?? [];
  return offset && epoch && `Snapshot end offset: ${BigInt(offset)}, epoch: ${BigInt(epoch)}`;
}

function readerFor(name: string): FileReader | undefined {
  const [, stem = '', extension] = /^(.*)\.(\w+)$/s.exec(name) ?? [];
  const digits = /^\d+(?=\.)/.exec(name)?.[0];
  const baseOffset = digits === undefined ? undefined : BigInt(digits);
  switch (extension ?? '') {
    case 'log':
      return logReader(baseOffset === undefined ? undefined : `Log starting offset: ${baseOffset}`);
    case 'checkpoint':
      return logReader(checkpointHeading(stem), '__cluster_metadata');
    case 'index':
      return indexReader(OFFSET_INDEX, stem, baseOffset);
    case 'timeindex':
      return indexReader(TIME_INDEX, stem, baseOffset);
    case 'txnindex':
      return readTransactionIndex;
    case 'snapshot':
      return readProducerSnapshot;
    default:
      return textReaderFor(name);
  }
}

/** Throws the system's errors. */
export function* readFile(path: string, options: DumpOptions): Generator<Finding> {
  yield { type: 'heading', text: `Dumping ${path}` };
  const name = basename(path);
  const read = readerFor(name.replace(PASSING_SUFFIX, ''));
  // Opening a named pipe would wait for ever.
  if (!statSync(path).isFile())
    yield fault(0, 'this is not a regular file', 'Copy its bytes to one, and dump that.');
  else if (!read) {
    const advice = 'If it is a copy of one, give it back its ending, such as .log or .index.';
    yield fault(0, 'no file of a data directory has such a name', advice);
  } else if (options.asKafka && !KAFKA_TOOL_READS.test(name))
    yield { type: 'note', text: "skipped, as by Kafka's tool; name it without --files to see it." };
  else yield* withFile(path, (open) => read(open, options));
}
