import { BATCH_HEADER_BYTES } from '../../protocol/records/layout.ts';
import type { GroupMetadataRecord, OffsetRecord } from './record-types.ts';

export type Tombstone = OffsetRecord | GroupMetadataRecord;

/** An upper bound for the size of a tombstone without its strings: the framing, key type, lengths and partition. */
const OVERHEAD_BYTES = 32;

export function offsetTombstone(group: string, topic: string, partition: number): OffsetRecord {
  return { kind: 'offset', key: { group, topic, partition }, value: null };
}

/**
 * Splits tombstones into batches of at most `maxBytes`. It reads only one tombstone beyond the batch that it yields.
 */
export function* splitIntoBatches(tombstones: Iterable<Tombstone>, maxBytes: number): Iterable<Tombstone[]> {
  let batch: Tombstone[] = [];
  let sizeBytes = BATCH_HEADER_BYTES;
  for (const record of tombstones) {
    const names = Object.values(record.key)
      .filter((field) => typeof field === 'string')
      .join('');
    const recordBytes = Buffer.byteLength(names) + OVERHEAD_BYTES;
    if (batch.length > 0 && sizeBytes + recordBytes > maxBytes) {
      yield batch;
      batch = [];
      sizeBytes = BATCH_HEADER_BYTES;
    }
    batch.push(record);
    sizeBytes += recordBytes;
  }
  if (batch.length > 0) yield batch;
}
