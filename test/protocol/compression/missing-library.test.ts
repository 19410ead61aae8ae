import { expect, test, vi } from 'vitest';
import { compress } from '../../../src/protocol/compression/index.ts';
import { validateProducedBatch } from '../../../src/protocol/records/validate.ts';
import { thrownBy } from '../records/mutations.ts';
import { DEFAULT_RULES, hex, NOW_MS, rawBatch } from '../records/raw-batch.ts';

vi.mock('node:module', () => ({
  createRequire() {
    throw new Error('Cannot find module');
  },
}));

test.each([
  ['snappy', 'snappy', '01 00 61'],
  ['lz4', 'lz4-napi', '04224d18604082 02000000 1061 00000000'],
  ['zstd', '@bokuweb/zstd-wasm', '28b52ffd'],
] as const)(
  'without its library, %s is an unsupported codec and the error names %s',
  (codec, name, payload) => {
    const refusal = { code: 76, message: expect.stringContaining(`"${name}"`) };
    const batch = rawBatch({ codec, payload: hex(payload) });
    expect(thrownBy(() => validateProducedBatch(batch, DEFAULT_RULES, NOW_MS))).toMatchObject(refusal);
    expect(thrownBy(() => compress(codec, Buffer.from('a')))).toMatchObject(refusal);
  },
);

test('gzip needs no library', () => {
  expect(validateProducedBatch(rawBatch({ codec: 'gzip' }), DEFAULT_RULES, NOW_MS).isIntact()).toBe(true);
});
