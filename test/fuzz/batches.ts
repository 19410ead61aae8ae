/** Generates valid batches of every magic, and damages them while keeping their lengths, CRCs and compression valid. */
import { crc32 } from 'node:zlib';
import { compress, decompress } from '../../src/protocol/compression/index.ts';
import { crc32c } from '../../src/protocol/crc32c.ts';
import { RecordBatch } from '../../src/protocol/records/batch.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { At, BATCH_HEADER_BYTES, BATCH_PREFIX_BYTES, CODEC_IDS } from '../../src/protocol/records/layout.ts';
import type { Dice } from '../../compat/harness/dice.ts';
import { EDGES, mutateBytes } from './mutate.ts';

export const NOW_MS = 1_700_000_000_000;

/** Where the header's fields lie, with their widths. */
const HEADER_FIELDS = [
  ...[At.baseOffset, At.baseTimestamp, At.maxTimestamp, At.producerId].map((at) => [at, 8]),
  ...[At.leaderEpoch, At.lastOffsetDelta, At.baseSequence, At.recordCount].map((at) => [at, 4]),
  ...[At.attributes, At.producerEpoch].map((at) => [at, 2]),
];

export function soundBatch(dice: Dice, options = {}, recordCount = 1 + dice.below(4)): Buffer {
  const text = () => (dice.oneIn(6) ? null : Buffer.alloc(dice.below(40), `v${dice.below(3)}`));
  const records = Array.from({ length: recordCount }, () => ({
    key: text(),
    value: text(),
    timestamp: options.timestamp ?? NOW_MS - dice.below(5000),
    headers: dice.oneIn(3) ? dice.some(2, () => ({ key: 'h', value: text() })) : [],
  }));
  const producer = {
    producerId: BigInt(dice.below(20)),
    producerEpoch: dice.below(3),
    baseSequence: dice.below(2),
  };
  const compression = dice.oneIn(2) ? 'none' : dice.pick(CODEC_IDS);
  return buildBatch(records, { timestamp: NOW_MS, compression, ...(dice.oneIn(3) && producer), ...options })
    .bytes;
}

function legacyMessage(magic: number, codecId: number, offset: number, value: Buffer): Buffer {
  const head = Buffer.alloc(magic === 0 ? 26 : 34);
  head.writeInt32BE(offset, 4);
  head.set([magic, codecId], At.magic);
  head.writeInt32BE(-1, head.length - 8);
  head.writeInt32BE(value.length, head.length - 4);
  return repaired(Buffer.concat([head, value]));
}

/** A message of magic 0 or 1, whose inner messages may be damaged. */
export function legacyBatch(dice: Dice): Buffer {
  const [magic, codecId] = [dice.below(2), dice.below(4)];
  const inner = dice.some(3, (offset) => legacyMessage(magic, 0, offset, dice.bytes(dice.below(20))));
  if (codecId === 0) return inner[0];
  const plain = dice.oneIn(2) ? mutateBytes(dice, Buffer.concat(inner)) : Buffer.concat(inner);
  return legacyMessage(magic, codecId, inner.length - 1, compress(CODEC_IDS[codecId], plain));
}

/** Corrects the batch's length and CRC in place. */
function repaired(bytes: Buffer): Buffer {
  if (bytes.length < At.attributes) return bytes;
  bytes.writeInt32BE(bytes.length - BATCH_PREFIX_BYTES, At.length);
  if (bytes[At.magic] < 2) bytes.writeUInt32BE(crc32(bytes.subarray(At.magic)), BATCH_PREFIX_BYTES);
  else bytes.writeUInt32BE(crc32c(bytes.subarray(At.attributes)), At.crc);
  return bytes;
}

function withPayload(sound: Buffer, payload: Buffer): Buffer {
  return repaired(Buffer.concat([sound.subarray(0, BATCH_HEADER_BYTES), payload]));
}

export type MutateRecord = (dice: Dice, record: { key: Buffer | null; value: Buffer | null }) => void;

const mutateContent: MutateRecord = (dice, record) => {
  const part = dice.pick(['key', 'value'] as const);
  record[part] = dice.oneIn(8) ? null : mutateBytes(dice, record[part] ?? Buffer.alloc(0));
};

/** Damages one layer of a sound batch. `mutateRecord` may know what the records hold. */
export function mutateBatch(dice: Dice, sound: Buffer, mutateRecord = mutateContent): Buffer {
  const layer = dice.below(8);
  if (layer === 0) return mutateBytes(dice, sound);
  const batch = new RecordBatch(sound);
  if (layer === 1 || batch.magic < 2 || batch.recordCount === 0) return repaired(mutateBytes(dice, sound));
  if (layer <= 3) {
    const [bytes, edge, [at, width]] = [Buffer.from(sound), Buffer.alloc(8), dice.pick(HEADER_FIELDS)];
    edge.writeBigInt64BE(BigInt.asIntN(64, dice.oneIn(3) ? BigInt(dice.below(128)) : dice.pick(EDGES)));
    edge.copy(bytes, at, 8 - width);
    return repaired(bytes);
  }
  const { compression } = batch;
  if (layer === 4) {
    const plain = mutateBytes(dice, decompress(compression, batch.payload, 2 ** 20));
    return withPayload(sound, compress(compression, plain));
  }
  const records = [...batch.records()];
  (dice.oneIn(4) ? mutateContent : mutateRecord)(dice, dice.pick(records));
  return withPayload(sound, buildBatch(records, { timestamp: 0, compression }).payload);
}

/** Damages, drops or repeats one batch of a sound segment. */
export function mutateSegment(dice: Dice, segment: Buffer, mutateRecord?: MutateRecord): Buffer {
  const batches: Buffer[] = [];
  for (let at = 0; at < segment.length;)
    batches.push(segment.subarray(at, (at += BATCH_PREFIX_BYTES + segment.readInt32BE(at + At.length))));
  if (batches.length === 0) return mutateBytes(dice, segment);
  const at = dice.below(batches.length);
  if (dice.oneIn(10)) batches.splice(at, 1, ...(dice.oneIn(2) ? [] : [dice.pick(batches), batches[at]]));
  else batches[at] = mutateBatch(dice, batches[at], mutateRecord);
  return Buffer.concat(batches);
}
