/** Batches of at most about 1 MB that decompress to as much as their codec allows, or declare that they do. */
import { gzipSync } from 'node:zlib';
import { compress } from '../../src/protocol/compression/index.ts';
import { rawBatch } from '../protocol/records/raw-batch.ts';

const MIB = 2 ** 20;
/** Leaves room for the header under the default `max.message.bytes`. */
const PAYLOAD_BYTES = MIB - 64;

const repeated = (piece: Buffer, count: number) => Buffer.alloc(piece.length * count, piece);
const fitting = (piece: Buffer) => repeated(piece, Math.floor(PAYLOAD_BYTES / piece.length));

/** Blocks that each repeat one byte for 128 KiB. The frame declares its size only if one is given. */
function zstdFrame(inflatedBytes: number, declaredBytes?: number): Buffer {
  const size = Buffer.alloc(declaredBytes === undefined ? 0 : 4);
  if (declaredBytes !== undefined) size.writeUInt32LE(declaredBytes);
  const blocks = repeated(Buffer.of(0x02, 0x00, 0x10, 0), inflatedBytes / (128 * 1024));
  blocks[blocks.length - 4] |= 1;
  return Buffer.concat([Buffer.of(0x28, 0xb5, 0x2f, 0xfd, size.length > 0 ? 0x80 : 0, 0x38), size, blocks]);
}

function lz4Frame(): Buffer {
  const frame = compress('lz4', Buffer.alloc(64 * 1024));
  return Buffer.concat([frame.subarray(0, 7), fitting(frame.subarray(7, -4)), frame.subarray(-4)]);
}

/** For each bomb's name, its codec and a function that builds its payload. */
const PAYLOADS = {
  'gzip, 1 GB': ['gzip', () => fitting(gzipSync(Buffer.alloc(8 * MIB), { level: 9 }))],
  'zstd, 1 GiB': ['zstd', () => zstdFrame(1024 * MIB)],
  'zstd, 1 GiB declared as 1 KiB': ['zstd', () => zstdFrame(1024 * MIB, 1024)],
  'zstd, 31 GiB': ['zstd', () => zstdFrame(31 * 1024 * MIB)],
  'lz4, its most': ['lz4', lz4Frame],
  'snappy, its most': ['snappy', () => fitting(compress('snappy', Buffer.alloc(MIB)))],
  'snappy, declared as 1 GiB': [
    'snappy',
    () => Buffer.concat([Buffer.of(0x80, 0x80, 0x80, 0x80, 4), Buffer.alloc(PAYLOAD_BYTES - 8)]),
  ],
} as const;

export const BOMB_NAMES = Object.keys(PAYLOADS);

export function bomb(name: string): Buffer {
  const [codec, payload] = PAYLOADS[name];
  return rawBatch({ codec, payload: payload() });
}

/** The same batch for each of the topic's first partitions. */
export function produceToEach(name: string, records: Buffer, partitionCount: number) {
  const partitionData = Array.from({ length: partitionCount }, (_, index) => ({ index, records }));
  return { acks: 1, timeoutMs: 30_000, topicData: [{ name, partitionData }] };
}
