import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BufferPool } from '../../src/host/buffer-pool.ts';
import { FrameReader } from '../../src/network/frame-reader.ts';

function framed(body) {
  const size = Buffer.alloc(4);
  size.writeInt32BE(body.length);
  return Buffer.concat([size, body]);
}

test('frames come out whole however the bytes are cut, read late, or overwritten in the shared buffer', () => {
  const size = fc.oneof(fc.nat(40), fc.nat(70_000), fc.integer({ min: 1_000_000, max: 2_500_000 }));
  const read = fc.record({
    bytes: fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 900_000 })),
    isBusy: fc.boolean(),
  });
  const property = fc.property(fc.array(size, { maxLength: 5 }), fc.array(read), (sizes, reads) => {
    const bodies = sizes.map((length, index) => Buffer.alloc(length, `frame ${index} of ${length}`));
    const stream = Buffer.concat(bodies.map(framed));
    const shared = Buffer.alloc(4096);
    const reader = new FrameReader(shared, new BufferPool(), 2 ** 30);
    const frames = [];
    const takeAll = () => {
      for (let frame; (frame = reader.next());) frames.push(Buffer.from(frame));
    };
    for (let sent = 0, room = reader.room(); sent < stream.length;) {
      const { bytes, isBusy } = reads.shift() ?? { bytes: stream.length, isBusy: false };
      const count = stream.copy(room, 0, sent, Math.min(stream.length, sent + bytes));
      sent += count;
      reader.received(count);
      if (!isBusy) takeAll();
      room = reader.room();
      shared.fill(0xff);
    }
    takeAll();
    return frames.length === bodies.length && frames.every((frame, index) => frame.equals(bodies[index]));
  });
  fc.assert(property, { seed: 3, numRuns: 60 });
});

test('a declared size alone buys little memory', () => {
  const reader = new FrameReader(Buffer.alloc(64), new BufferPool(), 2 ** 30);
  reader.room().writeInt32BE(2 ** 30);
  reader.received(4);
  expect(reader.next()).toBeUndefined();
  expect(reader.room().buffer.byteLength).toBe(2 * 1024 * 1024);
});
