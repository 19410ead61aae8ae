import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  compress,
  decompress,
  decompressBorrowed,
  DecompressionLimitError,
} from '../../../src/protocol/compression/index.ts';
import { xxhash32 } from '../../../src/protocol/compression/xxhash32.ts';
import { MalformedError } from '../../../src/protocol/errors.ts';
import { mutationsOf, thrownBy } from '../records/mutations.ts';
import { hex } from '../records/raw-batch.ts';

const MIB = 1024 * 1024;

/**
 * The content of every fixture. Kafka 4.4.0's compressors made the kafka.* files, and the lz4 and zstd tools made the
 * rest.
 */
const TEXT = Buffer.from(
  Array.from({ length: 7000 }, (_, n) => `record ${n % 7}\n`)
    .join('')
    .repeat(2),
);
const fixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const noise = (length: number) => createHash('shake128', { outputLength: length }).digest();
const join = (...parts: Buffer[]) => Buffer.concat(parts);

function expectSame(actual: Buffer, expected: Buffer) {
  // toEqual takes seconds for a megabyte.
  expect(actual.equals(expected)).toBe(true);
}

describe.each(['gzip', 'snappy', 'lz4', 'zstd'] as const)('%s', (codec) => {
  test("reads what Kafka's client writes", () => {
    expectSame(decompress(codec, fixture(`kafka.${codec}`), MIB), TEXT);
  });

  test('gives back any bytes', () => {
    const property = fc.property(fc.uint8Array(), fc.nat(20_000), (piece, repeats) => {
      const bytes = Buffer.alloc(piece.length * repeats, piece.length > 0 ? piece : 0);
      expectSame(decompress(codec, compress(codec, bytes), bytes.length), bytes);
    });
    fc.assert(property, { seed: 2, numRuns: 50 });
  });

  test.each([0, 1, 32_768, 65_536, 65_537, 9 * MIB])(
    'gives back %i bytes that partly do not compress',
    (length) => {
      const bytes = Buffer.alloc(length, join(noise(140_000), Buffer.alloc(MIB)));
      expectSame(decompress(codec, compress(codec, bytes), 16 * MIB), bytes);
    },
  );

  test.each([1, 100, 200_000])('holds %i bytes to the cap exactly', (length) => {
    const compressed = compress(codec, Buffer.alloc(length));
    expect(decompress(codec, compressed, length).length).toBe(length);
    expect(() => decompress(codec, compressed, length - 1)).toThrow(DecompressionLimitError);
  });

  test('returns bytes that later calls leave alone', () => {
    const compressed = compress(codec, TEXT);
    const inflated = decompress(codec, compressed, MIB);
    decompress(codec, compress(codec, noise(TEXT.length)), MIB);
    expectSame(inflated, TEXT);
    expectSame(compressed, compress(codec, TEXT));
  });

  test('refuses data that is cut off', () => {
    const compressed = compress(codec, noise(100));
    for (let length = 1; length < compressed.length; length++) {
      // A xerial header alone is a whole, empty stream.
      if (codec === 'snappy' && length === 16) continue;
      expect(() => decompress(codec, compressed.subarray(0, length), MIB)).toThrow(MalformedError);
    }
  });

  test('answers damage with MalformedError or with bytes within the cap, and works on', () => {
    const property = fc.property(mutationsOf(compress(codec, TEXT.subarray(0, 400))), (bytes) => {
      const error = thrownBy(() => expect(decompress(codec, bytes, 500).length).toBeLessThanOrEqual(500));
      if (error !== undefined) expect(error).toBeInstanceOf(MalformedError);
    });
    fc.assert(property, { seed: 3, numRuns: 1000 });
    expectSame(decompress(codec, fixture(`kafka.${codec}`), MIB), TEXT);
  });
});

test.each(['gzip', 'snappy', 'zstd'] as const)('joined %s streams read as one, under one cap', (codec) => {
  const joined = join(fixture(`kafka.${codec}`), compress(codec, Buffer.from('end')));
  expectSame(decompress(codec, joined, MIB), join(TEXT, Buffer.from('end')));
  expect(() => decompress(codec, joined, TEXT.length + 2)).toThrow(DecompressionLimitError);
});

test.each([
  ['gzip', 1, 9],
  ['zstd', -50, 19],
] as const)('%s obeys its level', (codec, fast, thorough) => {
  expect(compress(codec, TEXT, thorough).length).toBeLessThan(compress(codec, TEXT, fast).length);
});

describe('snappy framing', () => {
  test('a raw block is read, as librdkafka sends it', () => {
    expect(decompress('snappy', hex('09 08 616263 09 03'), MIB).toString()).toBe('abcabcabc');
  });

  test("a stream starts as Kafka's does", () => {
    expect(compress('snappy', TEXT).subarray(0, 16)).toEqual(fixture('kafka.snappy').subarray(0, 16));
  });

  test('a declared size is doubted before anything is allocated for it', () => {
    expect(() => decompress('snappy', hex('ffffff7f 00 61'), 512 * MIB)).toThrow(/cannot hold/);
    expect(() => decompress('snappy', hex('40 ffffff'), 63)).toThrow(DecompressionLimitError);
  });

  test('version 0 is refused', () => {
    expect(() => decompress('snappy', fixture('kafka.snappy').fill(0, 8, 12), MIB)).toThrow(/version 0/);
  });
});

describe('LZ4 framing', () => {
  function frame(descriptor: string, blocks: Buffer): Buffer {
    const checksum = Buffer.of(xxhash32(hex(descriptor)) >>> 8);
    return join(hex('04224d18'), hex(descriptor), checksum, blocks, Buffer.alloc(4));
  }

  function flipped(bytes: Buffer, at: number): Buffer {
    bytes[at]! ^= 1;
    return bytes;
  }

  test("a frame starts as Kafka's does", () => {
    expect(compress('lz4', TEXT).subarray(0, 7)).toEqual(fixture('kafka.lz4').subarray(0, 7));
  });

  test('a frame may carry its size and checksums', () => {
    expectSame(decompress('lz4', fixture('checksums.lz4'), MIB), TEXT);
  });

  test("as in Kafka, the content's checksum and whatever follows the frame go unread", () => {
    const bytes = fixture('checksums.lz4');
    expectSame(decompress('lz4', join(flipped(bytes, bytes.length - 1), bytes), MIB), TEXT);
  });

  test('a block may be as large as its frame says, and no larger', () => {
    // One literal, a match of 19 + 300 * 255 bytes, and five more literals.
    const block = join(hex('37010000 1f 61 0100'), Buffer.alloc(300, 0xff), hex('00 50 6161616161'));
    expectSame(decompress('lz4', frame('60 50', block), MIB), Buffer.alloc(76_525, 'a'));
    expect(() => decompress('lz4', frame('60 40', block), MIB)).toThrow(MalformedError);
  });

  test.each([
    ['linked blocks', fixture('linked.lz4'), /independent blocks/],
    ['a wrong header checksum', flipped(fixture('checksums.lz4'), 14), /header fails/],
    ['a wrong block checksum', flipped(fixture('checksums.lz4'), 22), /block fails/],
    ['a dictionary', frame('61 40', hex('')), /no dictionary/],
    ['version 2', frame('a0 40', hex('')), /version 1/],
    ['block limit 3', frame('60 30', hex('')), /block size/],
    ['an oversized stored block', frame('60 40', join(hex('01000180'), Buffer.alloc(65_537))), /larger/],
    [
      'a match before the start',
      frame('60 40', hex('0a000000 10 61 0900 50 6161616161')),
      /does not inflate/,
    ],
  ])('a frame with %s is refused', (_, bytes, reason) => {
    expect(() => decompress('lz4', bytes, MIB)).toThrow(reason);
  });
});

describe('zstd framing', () => {
  test('a frame may declare its size, or be skippable', () => {
    const skippable = hex('502a4d18 02000000 ffff');
    expectSame(decompress('zstd', join(skippable, fixture('sized.zstd')), MIB), TEXT);
  });

  test('a frame that declares a terabyte is refused', () => {
    const bytes = hex('28b52ffd c0 00 0000000000010000 090000 61');
    expect(() => decompress('zstd', bytes, MIB)).toThrow(MalformedError);
  });

  test('a bomb leaves no large heap behind', () => {
    const bomb = join(...Array<Buffer>(100).fill(compress('zstd', Buffer.alloc(MIB))));
    expect(() => decompress('zstd', bomb, 48 * MIB)).toThrow(DecompressionLimitError);
    const { buffer: heap } = decompressBorrowed('zstd', fixture('kafka.zstd'), 48 * MIB);
    expect(heap.byteLength).toBeLessThanOrEqual(32 * MIB);
  });
});
