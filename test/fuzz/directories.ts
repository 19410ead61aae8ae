/**
 * Generates valid data directories, and damages one file of a chosen kind. A directory is a map from relative paths to
 * bytes.
 */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { resolveConfig } from '../../src/config/resolve.ts';
import { encodeWithPrefix } from '../../src/coordinator/runtime/record-codec.ts';
import { once } from '../../src/host/addon.ts';
import { readFile, writeFile } from '../../src/host/files.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { decode, encode } from '../../src/protocol/codec/codec.ts';
import { crc32c } from '../../src/protocol/crc32c.ts';
import * as metadataRecords from '../../src/protocol/messages/metadata-records.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { TransactionLogValue } from '../../src/protocol/messages/transaction-records.ts';
import { batchesIn } from '../../src/protocol/records/batch.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { type MutateRecord, mutateSegment, NOW_MS, soundBatch } from './batches.ts';
import { Dice } from '../../compat/harness/dice.ts';
import { mutateBytes, mutateText } from './mutate.ts';
import { Subject } from './subject.ts';
import { mutateValue } from './values.ts';

export const ROOT = resolve('/data');
type Files = Map<string, Buffer>;

function kafkaDirectory(version: string): Files {
  const root = fileURLToPath(new URL(`../fixtures/kafka-${version}/data`, import.meta.url));
  const names = readdirSync(root, { recursive: true }).map((name) => String(name).replaceAll('\\', '/'));
  const files = names.sort().filter((name) => statSync(join(root, name)).isFile());
  return new Map(files.map((name) => [name, readFileSync(join(root, name))]));
}

/** The directories that Kafka wrote have few index entries, so this one has three segments with many. */
async function ownDirectory(): Promise<Files> {
  const dice = new Dice('own directory');
  const settings = { 'segment.ms': '8000', 'index.interval.bytes': '1', 'cleanup.policy': 'delete' };
  const config = resolveConfig({ dataDir: ROOT, topics: [{ name: 't', partitions: 1, config: settings }] });
  const disk = diskOf(new Map());
  await Subject.run(dice, config, disk, async (subject) => {
    for (let index = 0; index < 15; index++) {
      const timestamp = NOW_MS + 10_000 * Math.floor(index / 5) + index;
      const producer = { producerId: 7n, producerEpoch: 0, baseSequence: 2 * index };
      const records = soundBatch(dice, { timestamp, ...producer }, 2);
      await subject.call(Produce, 9, { acks: -1, topicData: [{ name: 't', partitionData: [{ records }] }] });
    }
  });
  const names = disk
    .list(ROOT)
    .flatMap(({ name, isDirectory }) =>
      isDirectory ? disk.list(join(ROOT, name)).map((file) => `${name}/${file.name}`) : [name],
    );
  return new Map(names.map((name) => [name, readFile(disk, join(ROOT, name))]));
}

const soundDirectories = once(async () => [
  await ownDirectory(),
  ...['2.8.2', '3.9.1', '4.4.0'].map(kafkaDirectory),
]);

export function diskOf(files: Files): MemoryDisk {
  const disk = new MemoryDisk(new ManualClock(NOW_MS));
  for (const [name, bytes] of files) {
    disk.makeDirectory(dirname(join(ROOT, name)));
    writeFile(disk, join(ROOT, name), bytes);
  }
  return disk;
}

/** The value starts with three varints of a byte each: the frame's version, the type, and its version. */
const mutateMetadataRecord: MutateRecord = (dice, record) => {
  const schema = Object.values(metadataRecords).find(({ type }) => type === record.value?.[1]);
  if (record.key !== null || !schema) return void (record.value = mutateBytes(dice, record.value));
  const version = record.value[2];
  const body = decode(schema, version, record.value.subarray(3));
  mutateValue(dice, schema.fields, body);
  record.value = Buffer.concat([record.value.subarray(0, 3), encode(schema, version, body)]);
};

const mutateMetadata = (dice: Dice, bytes: Buffer) => mutateSegment(dice, bytes, mutateMetadataRecord);

/** Only an id's last record counts, so all of them get the same change. The value starts with its version. */
function mutateTransactions(dice: Dice, segment: Buffer): Buffer {
  if (dice.oneIn(3)) return mutateSegment(dice, segment);
  const seed = String(dice.below(2 ** 30));
  const batches = [...batchesIn(segment)].map((batch) => {
    const records = [...batch.records()].map(({ key, value }) => {
      if (value === null) return { key, value };
      const [same, version] = [new Dice(seed), value.readInt16BE(0)];
      const body = decode(TransactionLogValue, version, value.subarray(2));
      if (same.oneIn(2)) body.transactionStatus = same.below(6);
      mutateValue(same, TransactionLogValue.fields, body);
      return { key, value: encodeWithPrefix(version, TransactionLogValue, version, body) };
    });
    const changed = buildBatch(records, { timestamp: batch.maxTimestamp });
    changed.stamp(batch.baseOffset, batch.leaderEpoch);
    return changed.bytes;
  });
  return Buffer.concat(batches);
}

function mutateProducerSnapshot(dice: Dice, sound: Buffer): Buffer {
  const bytes = mutateBytes(dice, sound);
  if (bytes.length >= 6 && !dice.oneIn(8)) bytes.writeUInt32BE(crc32c(bytes.subarray(6)), 2);
  return bytes;
}

export const FILE_KINDS: Record<string, [RegExp, (dice: Dice, sound: Buffer) => Buffer]> = {
  segment: [/^[^_].*\.log$/, mutateSegment],
  'offsets-log': [/^__consumer.*\.log$/, mutateSegment],
  'transactions-log': [/^__transaction.*\.log$/, mutateTransactions],
  index: [/\.index$/, mutateBytes],
  timeindex: [/\.timeindex$/, mutateBytes],
  txnindex: [/\.txnindex$/, mutateBytes],
  'producer-snapshot': [/\.snapshot$/, mutateProducerSnapshot],
  'metadata-log': [/^__cluster.*\.log$/, mutateMetadata],
  'metadata-snapshot': [/\.checkpoint$/, mutateMetadata],
  checkpoint: [/(-checkpoint|cleanshutdown|quorum-state)$/, mutateText],
  'partition.metadata': [/partition\.metadata$/, mutateText],
  'meta.properties': [/^meta\.properties$/, mutateText],
};

/** Returns a directory with one damaged file, and that file's name. */
export async function damagedDirectory(dice: Dice, kind: string): Promise<{ files: Files; name: string }> {
  const [pattern, mutate] = FILE_KINDS[kind];
  const candidates = (await soundDirectories())
    .map((files) => ({
      files,
      names: [...files.keys()].filter((name) => pattern.test(name) && files.get(name).length > 0),
    }))
    .filter(({ names }) => names.length > 0);
  const chosen = dice.pick(candidates);
  const [files, name] = [new Map(chosen.files), dice.pick(chosen.names)];
  files.set(name, mutate(dice, files.get(name)));
  // Without these, recovery reads what a clean start would trust.
  for (const other of ['.kafka_cleanshutdown', 'recovery-point-offset-checkpoint'])
    if (other !== name && dice.oneIn(3)) files.delete(other);
  return { files, name };
}
