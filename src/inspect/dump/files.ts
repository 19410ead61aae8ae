/** Chooses the reader for a file by the file's name. Files are opened only for reading. */
import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isDesktopFile, realDisk } from '../../host/real-disk.ts';
import { INTERNAL_TOPIC_DECODERS } from './decoders.ts';
import { fault, type Finding, type OpenFile } from './entries.ts';
import { type IndexFormat, OFFSET_INDEX, readIndex, TIME_INDEX } from './indexes.ts';
import { readLog } from './log.ts';
import type { DumpOptions } from './options.ts';
import { readProducerSnapshot, readTransactionIndex } from './producers.ts';
import { textReaderFor } from './text-files.ts';

/**
 * The suffixes that a broker adds to a file's name while it writes, replaces or deletes the file. Recovery uses
 * `.damaged` for a file in which it has saved damaged bytes.
 */
const TRANSIENT_SUFFIX = /(\.(deleted|cleaned|swap|part|tmp)|(\.\d+(-\d+)?)?\.damaged)+$/;
/** Matches a partition directory's name and captures the topic. A deleted, stray or future partition has a suffix. */
export const PARTITION_DIRECTORY = /^(.+?)-\d+(\.[\da-f]{32}-\w+)?$/;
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

/**
 * Returns the topic of the partition directory that holds the file, or undefined if the file is in another
 * directory.
 */
function topicOfFile(path: string): string | undefined {
  return PARTITION_DIRECTORY.exec(basename(dirname(resolve(path))))?.[1];
}

function logReader(heading: string | undefined, ownTopic?: string): FileReader {
  return function* (open, options) {
    if (heading !== undefined) yield { type: 'heading', text: heading };
    const topic = ownTopic ?? topicOfFile(open.path);
    const decoder = Object.entries(INTERNAL_TOPIC_DECODERS).find(([name]) => name === topic)?.[1];
    const picksDecoder = decoder && !options.matchesKafkaTool && !options.decoder;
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
    const suffix = TRANSIENT_SUFFIX.exec(basename(open.path))?.[0] ?? '';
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

/** Yields the entries, faults and notes of one file. Throws the OS's error if the file cannot be read. */
export function* readFile(path: string, options: DumpOptions): Generator<Finding> {
  yield { type: 'heading', text: `Dumping ${path}` };
  const name = basename(path);
  const read = readerFor(name.replace(TRANSIENT_SUFFIX, ''));
  // Only regular files are opened, because opening a named pipe would block forever.
  if (!statSync(path).isFile())
    yield fault(0, 'this is not a regular file', 'Copy its bytes to one, and dump that.');
  // A shell's `*` names these files too.
  else if (isDesktopFile(name)) yield { type: 'note', text: 'skipped, since macOS or Windows put it there.' };
  else if (!read) {
    const advice = 'If it is a copy of such a file, restore its extension, such as .log or .index.';
    yield fault(0, 'no file of a data directory has such a name', advice);
  } else if (options.matchesKafkaTool && !KAFKA_TOOL_READS.test(name))
    yield {
      type: 'note',
      text: 'skipped, as kafka-dump-log.sh skips it; name it without --files to see it.',
    };
  else yield* withFile(path, (open) => read(open, options));
}
