import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import { scanRecords, scanWithCursor, scanFast } from '../../../src/protocol/records/record-stats.ts';

const bytes = fc.option(
  fc.uint8Array({ maxLength: 200 }).map((each) => Buffer.from(each)),
  { freq: 3 },
);
const header = fc.record({ key: fc.string(), value: bytes });
const record = fc.record({
  key: bytes,
  value: bytes,
  headers: fc.array(header, { maxLength: 3 }),
  timestamp: fc.integer({ min: 0, max: 2 ** 26 }),
});
const batches = fc
  .array(record, { minLength: 1, maxLength: 5 })
  .map((records) => buildBatch(records, { timestamp: 0 }));

test('the quick walk takes everyday records, and finds what the cursor finds', () => {
  const property = fc.property(batches, ({ payload, recordCount }) => {
    expect(scanFast(payload, recordCount)).toEqual(scanWithCursor(payload, recordCount));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('whatever the quick walk takes, the cursor takes too, with the same findings', () => {
  const edit = fc.tuple(fc.nat(), fc.oneof(fc.constantFrom(0, 1, 2, 0x7f, 0x80, 0xff), fc.nat(255)));
  const outcomes = { taken: 0, left: 0 };
  const edits = fc.array(edit, { minLength: 1, maxLength: 3 });
  const property = fc.property(batches, edits, fc.nat(9), ({ payload, recordCount }, changes, cut) => {
    for (const [at, byte] of changes) payload[at % payload.length] = byte;
    const damaged = cut === 0 ? payload.subarray(0, -1) : payload;
    const found = scanFast(damaged, recordCount);
    outcomes[found ? 'taken' : 'left']++;
    if (found) expect(found).toEqual(scanWithCursor(damaged, recordCount));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
  expect(Math.min(outcomes.taken, outcomes.left)).toBeGreaterThan(300);
});

test('a wide timestamp delta is left to the cursor, and stays exact', () => {
  const records = [0, 2 ** 40].map((timestamp) => ({ key: null, value: null, timestamp }));
  const { payload } = buildBatch(records, { timestamp: 0 });
  expect(scanFast(payload, 2)).toBeUndefined();
  expect(scanRecords(payload, 2)).toMatchObject({ minDelta: 0, maxDelta: 2 ** 40 });
});
