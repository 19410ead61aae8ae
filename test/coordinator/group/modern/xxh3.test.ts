import { expect, test } from 'vitest';
import { xxh3 } from '../../../../src/coordinator/group/modern/xxh3.ts';

test('each range of lengths hashes as the reference library does', () => {
  const known = new Map([
    [4, 0x6d9253b16c8b1ed3n],
    [8, 0x60539db630471163n],
    [9, 0xfeff668361d723a8n],
    [16, 0xb8c859b0f030b585n],
    [17, 0x714a04408e79b80fn],
    [32, 0x19ff4ee1d6ba1a55n],
    [33, 0x3e44983ad21679c8n],
    [96, 0x75d654bdaee123dfn],
    [97, 0x1296f9e2421ab74cn],
    [128, 0x4634ae6a253a60e4n],
    [129, 0xc095b9b1b087722dn],
    [240, 0x887af00281f75d38n],
    [241, 0x82b1de299f6e411en],
    [1024, 0xf75e768c7cdd54b2n],
    [1025, 0x667a5eabe344e5dfn],
    [2500, 0x93e751d9f3daad9bn],
  ]);
  const input = (length: number) => Buffer.from(Array.from({ length }, (_, i) => (i * 7 + 3) % 251));
  expect(new Map([...known.keys()].map((length) => [length, xxh3(input(length))]))).toEqual(known);
});
