/**
 * The metadata snapshot format (KIP-630). The file `N-E.checkpoint` holds the metadata from before offset N,
 * and E is the leader epoch of its last record. The file is a sequence of record batches whose offsets start
 * at 0:
 *
 *   | control: header, and the quorum's version and voters if it has them | records ... | control: footer |
 */
import { encode } from '../protocol/codec/codec.ts';
import { SnapshotFooterRecord, SnapshotHeaderRecord } from '../protocol/messages/quorum-records.ts';
import { buildBatch, type NewRecord } from '../protocol/records/builder.ts';
import { controlKey, ControlType } from '../protocol/records/control.ts';
import type { MetadataImage } from './image.ts';
import { metadataFormat } from './records.ts';

const RECORDS_PER_BATCH = 1000;

export interface SnapshotId {
  readonly endOffset: number;
  readonly epoch: number;
}

export function snapshotFileName({ endOffset, epoch }: SnapshotId): string {
  return `${String(endOffset).padStart(20, '0')}-${String(epoch).padStart(10, '0')}.checkpoint`;
}

export function parseSnapshotFileName(name: string): SnapshotId | undefined {
  const match = /^(\d{20})-(\d{10})\.checkpoint$/.exec(name);
  return match ? { endOffset: Number(match[1]), epoch: Number(match[2]) } : undefined;
}

export function encodeSnapshot(
  image: MetadataImage,
  quorumRecords: readonly NewRecord[],
  leaderEpoch: number,
  timestamp: number,
): Buffer {
  const batches: Buffer[] = [];
  let baseOffset = 0;
  const add = (records: readonly NewRecord[], isControl: boolean): void => {
    batches.push(buildBatch(records, { timestamp, baseOffset, leaderEpoch, isControl }).bytes);
    baseOffset += records.length;
  };

  const header = encode(SnapshotHeaderRecord, 0, { lastContainedLogTimestamp: timestamp });
  add([{ key: controlKey(ControlType.SNAPSHOT_HEADER), value: header }, ...quorumRecords], true);
  const records = [...image.records()].map((record) => metadataFormat.encode(record));
  for (let at = 0; at < records.length; at += RECORDS_PER_BATCH)
    add(records.slice(at, at + RECORDS_PER_BATCH), false);
  add([{ key: controlKey(ControlType.SNAPSHOT_FOOTER), value: encode(SnapshotFooterRecord, 0, {}) }], true);
  return Buffer.concat(batches);
}
