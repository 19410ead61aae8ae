import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { compress, decompress } from '../../../src/protocol/compression/index.ts';
import { validateProducedBatch } from '../../../src/protocol/records/validate.ts';
import { thrownBy } from '../records/mutations.ts';
import { DEFAULT_RULES, hex, NOW_MS, rawBatch } from '../records/raw-batch.ts';

vi.mock('node:module', () => ({
  createRequire() {
    throw new Error('Cannot find module');
  },
}));

test('without its library, zstd is an unsupported codec, and the error names the package', () => {
  const refusal = { code: 76, message: expect.stringContaining('"@bokuweb/zstd-wasm"') };
  const batch = rawBatch({ codec: 'zstd', payload: hex('28b52ffd') });
  expect(thrownBy(() => validateProducedBatch(batch, DEFAULT_RULES, NOW_MS))).toMatchObject(refusal);
  expect(thrownBy(() => compress('zstd', Buffer.from('a')))).toMatchObject(refusal);
});

test.each(['gzip', 'snappy', 'lz4'])("%s needs no library, also for what Kafka's client writes", (codec) => {
  expect(validateProducedBatch(rawBatch({ codec }), DEFAULT_RULES, NOW_MS).isIntact()).toBe(true);
  const text = decompress(codec, readFileSync(new URL(`fixtures/kafka.${codec}`, import.meta.url)), 2 ** 20);
  expect([text.length, text.toString('latin1', 0, 18)]).toEqual([126_000, 'record 0\nrecord 1\n']);
  expect(decompress(codec, compress(codec, text), 2 ** 20).equals(text)).toBe(true);
});
