import { BATCH_HEADER_BYTES } from '../../protocol/records/layout.ts';
import type { ConsumerRecord } from './consumer/records.ts';
import type { ClassicGroupRecord, OffsetRecord } from './records.ts';

export type Tombstone = OffsetRecord | ClassicGroupRecord | ConsumerRecord;

/** More than a tombstone takes beside its names: the record's framing, the key's type, lengths and partition. */
const OVERHEAD_BYTES = 32;

export function offsetTombstone(group: string, topic: string, partition: number): OffsetRecord {
  return { kind: 'offset', key: { group, topic, partition }, value: null };
}

export function groupTombstone(group: string): ClassicGroupRecord {
  return { kind: 'classic-group', key: { group }, value: null };
}

/** Takes from `tombstones` only as far as the batch that is asked for, and one more. */
export function* inBatches(tombstones: Iterable<Tombstone>, maxBytes: number): Iterable<Tombstone[]> {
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
