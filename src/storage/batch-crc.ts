import { crc32 } from 'node:zlib';
import type { DiskFile } from '../host/disk.ts';
import { crc32c } from '../protocol/crc32c.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { At, MAGIC } from '../protocol/records/layout.ts';

const WINDOW_BYTES = 256 * 1024;

/**
 * Continues a CRC-32C over more bytes. It XORs the earlier CRC into the first four of `bytes`, and so changes the
 * buffer.
 */
function continueCrc32c(bytes: Buffer, earlier: number): number {
  if (earlier !== 0) bytes.writeInt32LE(bytes.readInt32LE(0) ^ earlier, 0);
  return crc32c(bytes);
}

/** Checks a batch's CRC in pieces, without loading the batch, because a damaged length field can claim a gigabyte. */
export function hasValidCrc(file: DiskFile, position: number, header: RecordBatch): boolean {
  const [coveredAt, update] = header.magic === MAGIC ? [At.attributes, continueCrc32c] : [At.magic, crc32];
  const window = Buffer.allocUnsafe(WINDOW_BYTES);
  let crc = 0;
  for (let at = coveredAt; at < header.sizeBytes;) {
    // The one piece that is shorter than the window is read first, so that every later piece has the four bytes that
    // `continueCrc32c` needs.
    const piece = window.subarray(0, (header.sizeBytes - at) % window.length || window.length);
    if (file.read(piece, position + at) < piece.length) return false;
    crc = update(piece, crc);
    at += piece.length;
  }
  return crc === header.crc;
}
