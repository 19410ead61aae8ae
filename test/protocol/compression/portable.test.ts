import fc from 'fast-check';
import * as lz4Addon from 'lz4-napi';
import * as snappyAddon from 'snappy';
import { describe, expect, test } from 'vitest';
import { portableLz4, portableSnappy } from '../../../src/protocol/compression/portable.ts';

/** Stretches of noise and of repeats, of the lengths at which the encodings change. */
const contents = fc
  .array(fc.tuple(fc.uint8Array({ minLength: 1, maxLength: 300, size: 'max' }), fc.nat(700)), {
    maxLength: 8,
  })
  .map((runs) => Buffer.concat(runs.map(([piece, length]) => Buffer.alloc(length, piece))));

function outcomeOf(codec, block) {
  try {
    return codec.uncompressSync(block).toString('base64');
  } catch {
    return 'refused';
  }
}

describe.each([
  ['LZ4', portableLz4, lz4Addon, 4],
  ['snappy', portableSnappy, snappyAddon, 2],
])('%s in JavaScript', (_, portable, addon, sizeBytes) => {
  test("reads the addon's blocks, and the addon reads its", () => {
    const property = fc.property(contents, (bytes) => {
      expect(outcomeOf(portable, addon.compressSync(bytes))).toBe(bytes.toString('base64'));
      expect(outcomeOf(addon, portable.compressSync(bytes))).toBe(bytes.toString('base64'));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
    expect(portable.compressSync(Buffer.alloc(30_000, 'record ')).length).toBeLessThan(1500);
  });

  test('makes of a damaged block what the addon makes of it', () => {
    let refusals = 0;
    const property = fc.property(contents, fc.nat(), fc.nat(255), fc.nat(5), (bytes, at, byte, cut) => {
      const whole = addon.compressSync(Buffer.concat([bytes, Buffer.alloc(200, 'ab')]));
      // The declared size is left intact, because the framing code checks it before either implementation sees the
      // block.
      whole[sizeBytes + (at % (whole.length - sizeBytes))] = byte;
      const block = cut === 0 ? whole.subarray(0, -1) : whole;
      const outcome = outcomeOf(portable, block);
      if (outcome === 'refused') refusals++;
      expect(outcome).toBe(outcomeOf(addon, block));
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
    expect(refusals).toBeGreaterThan(100);
  });
});
