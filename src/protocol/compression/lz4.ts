/*
 * An LZ4 frame. Integers are little-endian.
 *
 *   04 22 4d 18 | flags | block limit | [content size, u64] | header checksum, u8
 *               | block... | 0, u32 | [content checksum, u32]
 *
 *   flags:        7-6 version (01), 5 independent blocks, 4 block checksums, 3 content size,
 *                 2 content checksum, 1 reserved, 0 dictionary
 *   block limit:  bits 6-4 hold n, from 4 to 7, for blocks of up to 4^(n+4) bytes
 *   block:        size, u32 (top bit: stored as it is) | data | [checksum of the data, u32]
 *
 * The addon's frame reader cannot limit its output, so this file parses the frame and passes it single blocks.
 * A frame is accepted if Kafka's
 * consumers can read it. They reject linked blocks, and ignore the content size, the content
 * checksum, and everything after the first frame.
 */
import { once, tryAddon } from '../../host/addon.ts';
import { MalformedError } from '../errors.ts';
import { DecompressedBlocks } from './blocks.ts';
import { type Codec, undecodable } from './codec.ts';
import { type BlockCodec, portableLz4 } from './portable.ts';
import { xxhash32 } from './xxhash32.ts';

const MAGIC = 0x184d2204;
const Flag = { blockChecksums: 0x10, contentSize: 0x08, contentChecksum: 0x04 } as const;
/** The flags for version 1 with independent blocks and no dictionary. */
const REQUIRED_FLAGS = 0x60;
const STORED = 0x8000_0000;
/** LZ4 expands at most 255 times, because each byte of a match's length adds at most 255 bytes of output. */
const MAX_RATIO = 255;

/** The frame header that Kafka writes, for blocks of 64 KiB and no optional fields. */
const KAFKA_FRAME_HEADER = Buffer.from('04224d18604082', 'hex');
const KAFKA_BLOCK_BYTES = 64 * 1024;

const addon = once(() => (tryAddon('lz4-napi') as BlockCodec | undefined) ?? portableLz4);
const reusedSizedBlock = once(() => Buffer.allocUnsafeSlow(4 + maxBlockBytesOf(0x70)));

export const lz4: Codec = {
  compress(bytes) {
    const parts: Buffer[] = [KAFKA_FRAME_HEADER];
    for (let at = 0; at < bytes.length; at += KAFKA_BLOCK_BYTES) {
      const plain = bytes.subarray(at, at + KAFKA_BLOCK_BYTES);
      const block = addon().compressSync(plain).subarray(4);
      if (block.length < plain.length) parts.push(uint32(block.length), block);
      else parts.push(uint32(STORED + plain.length), plain);
    }
    parts.push(uint32(0));
    return Buffer.concat(parts);
  },

  inflate(bytes, maxBytes) {
    const frame = new FrameReader(bytes);
    const { flags, maxBlockBytes } = readHeader(frame);
    const blocks = new DecompressedBlocks(maxBytes);
    for (let word = frame.uint32(); word % STORED !== 0; word = frame.uint32()) {
      const block = frame.take(word % STORED);
      if (block.length > maxBlockBytes) {
        throw new MalformedError('An LZ4 block is larger than its frame allows');
      }
      if (flags & Flag.blockChecksums && frame.uint32() !== xxhash32(block)) {
        throw new MalformedError('An LZ4 block fails its checksum');
      }
      blocks.add(word >= STORED ? block : inflateBlock(block, maxBlockBytes));
    }
    if (flags & Flag.contentChecksum) frame.uint32();
    return blocks.joined();
  },
};

function readHeader(frame: FrameReader): { flags: number; maxBlockBytes: number } {
  if (frame.uint32() !== MAGIC) throw new MalformedError('The data is not an LZ4 frame');
  const descriptor = frame.take(frame.peek() & Flag.contentSize ? 10 : 2);
  const flags = descriptor[0]!;
  const blockLimit = descriptor[1]!;
  const optional = Flag.blockChecksums | Flag.contentSize | Flag.contentChecksum;
  if ((flags & ~optional) !== REQUIRED_FLAGS) {
    throw new MalformedError('An LZ4 frame must be of version 1, with independent blocks and no dictionary');
  }
  if ((blockLimit & ~0x30) !== 0x40) throw new MalformedError('The LZ4 frame has an unknown block size');
  if (frame.uint8() !== headerChecksum(descriptor)) {
    throw new MalformedError("The LZ4 frame's header fails its checksum");
  }
  return { flags, maxBlockBytes: maxBlockBytesOf(blockLimit) };
}

function maxBlockBytesOf(blockLimit: number): number {
  return 4 ** ((blockLimit >>> 4) + 4);
}

function inflateBlock(block: Buffer, maxBlockBytes: number): Buffer {
  const sized = reusedSizedBlock().subarray(0, 4 + block.length);
  // The addon allocates an output buffer of the size that is written here. The frame allows blocks of up to 4 MiB, so
  // the size is capped at the most that this block can expand to.
  sized.writeUInt32LE(Math.min(maxBlockBytes, block.length * MAX_RATIO));
  sized.set(block, 4);
  try {
    return addon().uncompressSync(sized);
  } catch (error) {
    throw undecodable('LZ4', error);
  }
}

function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

class FrameReader {
  readonly #bytes: Buffer;
  #at = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  peek(): number {
    return this.#bytes[this.#at] ?? 0;
  }

  uint8(): number {
    return this.#bytes.readUInt8(this.#advance(1));
  }

  uint32(): number {
    return this.#bytes.readUInt32LE(this.#advance(4));
  }

  take(length: number): Buffer {
    return this.#bytes.subarray(this.#advance(length), this.#at);
  }

  #advance(length: number): number {
    if (length > this.#bytes.length - this.#at) throw new MalformedError('The LZ4 frame is cut off');
    this.#at += length;
    return this.#at - length;
  }
}

/**
 * Returns a copy of the frame with a correct header checksum. Kafka computed it wrongly for messages of magic 0
 * (KIP-57).
 */
export function withFixedHeaderChecksum(frame: Buffer): Buffer {
  const checksumAt = 4 + ((frame[4] ?? 0) & Flag.contentSize ? 10 : 2);
  const mended = Buffer.from(frame);
  mended[checksumAt] = headerChecksum(frame.subarray(4, checksumAt));
  return mended;
}

function headerChecksum(descriptor: Buffer): number {
  return (xxhash32(descriptor) >>> 8) & 0xff;
}
