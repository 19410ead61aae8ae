/**
 * `N.txnindex` lists the transactions whose abort marker is in segment N, in the order of their markers.
 *
 *   | i16 version, 0 | i64 producer id | i64 first offset | i64 the marker's offset | i64 last stable offset then |
 */
import { readInt64, writeInt64 } from '../protocol/records/layout.ts';

export const ABORTED_ENTRY_BYTES = 34;

export interface AbortedTransaction {
  readonly version: number;
  readonly producerId: bigint;
  readonly firstOffset: number;
  readonly lastOffset: number;
  /**
   * The last stable offset after the abort. Every transaction that began below it had ended, so a search can stop here.
   */
  readonly lastStableOffset: number;
}

/** Decodes the complete entries without validating them, and ignores a partial entry at the end. */
export function decodeTransactionIndex(bytes: Buffer): AbortedTransaction[] {
  return Array.from({ length: Math.floor(bytes.length / ABORTED_ENTRY_BYTES) }, (_, index) => {
    const at = index * ABORTED_ENTRY_BYTES;
    return {
      version: bytes.readInt16BE(at),
      producerId: bytes.readBigInt64BE(at + 2),
      firstOffset: readInt64(bytes, at + 10),
      lastOffset: readInt64(bytes, at + 18),
      lastStableOffset: readInt64(bytes, at + 26),
    };
  });
}

export function encodeTransactionIndex(entries: readonly AbortedTransaction[]): Buffer {
  const bytes = Buffer.alloc(entries.length * ABORTED_ENTRY_BYTES);
  for (const [index, entry] of entries.entries()) {
    const at = index * ABORTED_ENTRY_BYTES;
    bytes.writeInt16BE(entry.version, at);
    bytes.writeBigInt64BE(entry.producerId, at + 2);
    writeInt64(bytes, at + 10, entry.firstOffset);
    writeInt64(bytes, at + 18, entry.lastOffset);
    writeInt64(bytes, at + 26, entry.lastStableOffset);
  }
  return bytes;
}
