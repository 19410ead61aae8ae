import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { crc32c, portableCrc32c } from '../../src/protocol/crc32c.ts';

function bitByBit(bytes: Uint8Array): number {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (-(crc & 1) & 0x82f63b78);
  }
  return ~crc >>> 0;
}

// The first bytes of a process never reach the addon.
crc32c(Buffer.alloc(64 * 1024));

describe.each([
  ['crc32c', crc32c],
  ['portableCrc32c', portableCrc32c],
])('%s', (_, checksum) => {
  test('gives the published check values', () => {
    expect(checksum(Buffer.alloc(0))).toBe(0);
    expect(checksum(Buffer.from('123456789'))).toBe(0xe3069283);
    expect(checksum(Buffer.alloc(32))).toBe(0x8a9136aa);
    expect(checksum(Buffer.alloc(32, 0xff))).toBe(0x62a8ab43);
  });

  test('agrees with the definition at any length and alignment', () => {
    const property = fc.property(
      fc.uint8Array({ maxLength: 300, size: 'max' }),
      fc.nat(17),
      (bytes, skip) => {
        expect(checksum(bytes.subarray(skip))).toBe(bitByBit(bytes.subarray(skip)));
      },
    );
    fc.assert(property, { seed: 1 });
  });
});

test('crc32c loads its addon only for more than a few batches, and falls back where it does not load', async () => {
  const tryAddon = vi.fn(() => undefined);
  vi.resetModules();
  vi.doMock('../../src/host/addon.ts', async (original) => ({ ...(await original<object>()), tryAddon }));
  const fresh = await import('../../src/protocol/crc32c.ts');
  expect(fresh.crc32c(Buffer.from('123456789'))).toBe(0xe3069283);
  expect(tryAddon).not.toHaveBeenCalled();
  const large = Buffer.alloc(64 * 1024, 7);
  expect(fresh.crc32c(large)).toBe(bitByBit(large));
  expect(tryAddon).toHaveBeenCalledOnce();
});
