/*
 * Snappy comes as one raw block (librdkafka), or as the stream of Java's xerial library.
 *
 *   block:   inflated size, unsigned varint | literals and copies
 *   stream:  82 "SNAPPY" 00 | version, i32 BE | oldest reader's version, i32 BE | chunk...
 *   chunk:   size, i32 BE | block          (or the header again, where two streams were joined)
 */
import { once, tryAddon } from '../../host/addon.ts';
import { MalformedError } from '../errors.ts';
import { DecompressedBlocks } from './blocks.ts';
import { type Codec, undecodable } from './codec.ts';
import { type BlockCodec, portableSnappy } from './portable.ts';

const STREAM_HEADER = Buffer.from('82534e41505059000000000100000001', 'hex');
const MAGIC_BYTES = 8;
const BLOCK_BYTES = 32 * 1024;
/** Snappy expands at most 22 times, because its densest element encodes a copy of 64 bytes in 3. */
const MAX_RATIO = 22;

const addon = once(() => (tryAddon('snappy') as BlockCodec | undefined) ?? portableSnappy);

export const snappy: Codec = {
  compress(bytes) {
    const parts: Buffer[] = [STREAM_HEADER];
    for (let at = 0; at < bytes.length; at += BLOCK_BYTES) {
      const block = addon().compressSync(bytes.subarray(at, at + BLOCK_BYTES));
      const size = Buffer.allocUnsafe(4);
      size.writeInt32BE(block.length);
      parts.push(size, block);
    }
    return Buffer.concat(parts);
  },

  inflate(bytes, maxBytes) {
    const blocks = new DecompressedBlocks(maxBytes);
    if (isStreamHeader(bytes, 0)) inflateStream(bytes, blocks);
    else inflateBlock(bytes, blocks);
    return blocks.joined();
  },
};

function isStreamHeader(bytes: Buffer, at: number): boolean {
  return (
    bytes.length - at >= STREAM_HEADER.length &&
    bytes[at] === STREAM_HEADER[0] &&
    STREAM_HEADER.compare(bytes, at, at + MAGIC_BYTES, 0, MAGIC_BYTES) === 0
  );
}

function inflateStream(bytes: Buffer, blocks: DecompressedBlocks): void {
  let at = 0;
  while (at < bytes.length) {
    if (isStreamHeader(bytes, at)) {
      const version = bytes.readInt32BE(at + MAGIC_BYTES);
      if (version < 1) throw new MalformedError(`A snappy stream cannot have version ${version}`);
      at += STREAM_HEADER.length;
      continue;
    }
    const start = at + 4;
    at = start > bytes.length ? Infinity : start + bytes.readUInt32BE(at);
    if (at > bytes.length) throw new MalformedError('The snappy stream is cut off');
    inflateBlock(bytes.subarray(start, at), blocks);
  }
}

function inflateBlock(block: Buffer, blocks: DecompressedBlocks): void {
  // The declared size is checked first, because the addon allocates whatever the block declares.
  const declaredBytes = declaredSize(block);
  if (declaredBytes > block.length * MAX_RATIO) {
    throw new MalformedError(`A snappy block of ${block.length} bytes cannot hold ${declaredBytes}`);
  }
  blocks.expect(declaredBytes);
  let inflated: Buffer;
  try {
    inflated = addon().uncompressSync(block);
  } catch (error) {
    throw undecodable('snappy', error);
  }
  blocks.add(inflated);
}

function declaredSize(block: Buffer): number {
  let size = 0;
  for (let at = 0; at < Math.min(block.length, 5); at++) {
    const byte = block[at]!;
    size += (byte & 0x7f) * 128 ** at;
    if (byte < 0x80) return size;
  }
  throw new MalformedError('A snappy block does not start with its size');
}
