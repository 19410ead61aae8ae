/** Batches and compression, called directly, as a produce and a read of a log call them. */
import { compress, decompress } from '../../../src/protocol/compression/index.ts';
import { KafkaError, MalformedError } from '../../../src/protocol/errors.ts';
import { CODEC_IDS } from '../../../src/protocol/records/layout.ts';
import { storedBatch } from '../../../src/protocol/records/legacy.ts';
import { checkProducedShape, validateProducedBatch } from '../../../src/protocol/records/validate.ts';
import { DEFAULT_RULES } from '../../protocol/records/raw-batch.ts';
import { legacyBatch, mutateBatch, NOW_MS, soundBatch } from '../batches.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import { mutateBytes } from '../mutate.ts';
import { allow } from '../oracles.ts';

export function producedBatch(dice: Dice): string {
  const bytes = mutateBatch(dice, dice.oneIn(10) ? legacyBatch(dice) : soundBatch(dice));
  const rules = {
    ...DEFAULT_RULES,
    compact: dice.oneIn(6),
    compressionType: dice.oneIn(4) ? dice.pick(['uncompressed', ...CODEC_IDS.slice(1)]) : 'producer',
    messageTimestampType: dice.oneIn(4) ? 'LogAppendTime' : 'CreateTime',
  };
  let batch;
  try {
    checkProducedShape(bytes, dice.pick([3, 9, 9]));
    batch = validateProducedBatch(bytes, rules, NOW_MS);
  } catch (error) {
    allow(error, KafkaError);
    return 'refused';
  }
  if (!batch.isIntact() || [...batch.records()].length !== batch.recordCount)
    throw new Error('A batch was accepted that a consumer cannot read');
  return 'accepted';
}

export function readBatch(dice: Dice): string {
  const batch = storedBatch(mutateBatch(dice, dice.oneIn(2) ? legacyBatch(dice) : soundBatch(dice)));
  try {
    if (!batch?.isIntact()) return 'torn';
    return [...batch.records()].length === batch.recordCount ? 'read' : 'miscounted';
  } catch (error) {
    allow(error, MalformedError);
    return 'refused';
  }
}

export function compression(dice: Dice): string {
  const codec = dice.pick(CODEC_IDS.slice(1));
  const plain = Buffer.alloc(dice.oneIn(100) ? 70_000 : dice.below(400), dice.bytes(1 + dice.below(60)));
  const once = compress(codec, plain);
  // Without xerial's header and the chunk's size, snappy is a raw block.
  const framed =
    codec === 'snappy' && dice.oneIn(3)
      ? once.subarray(20)
      : dice.oneIn(5)
        ? Buffer.concat([once, once])
        : once;
  const maxBytes = dice.pick([0, plain.length, 2 ** 20, 2 ** 20]);
  let inflated;
  try {
    inflated = decompress(codec, mutateBytes(dice, framed), maxBytes);
  } catch (error) {
    allow(error, MalformedError);
    return 'refused';
  }
  if (inflated.length > maxBytes) throw new Error(`${codec} inflated past its cap`);
  return 'inflated';
}
