import fc from 'fast-check';
import { Partitioners } from 'kafkajs';
import { expect, test } from 'vitest';
import { partitionForKey } from '../../src/protocol/partitioner.ts';

test("a key of any length goes where kafkajs's default partitioner puts it", () => {
  const theirs = Partitioners.DefaultPartitioner();
  const keys = fc.uint8Array({ maxLength: 70, size: 'max' }).map((bytes) => Buffer.from(bytes));
  const property = fc.property(keys, fc.integer({ min: 1, max: 1000 }), (key, count) => {
    const partitionMetadata = Array.from({ length: count }, (_, partitionId) => ({ partitionId, leader: 1 }));
    expect(partitionForKey(key, count)).toBe(theirs({ topic: 't', partitionMetadata, message: { key } }));
  });
  fc.assert(property, { numRuns: 1000, examples: [[Buffer.alloc(0), 7]] });
});
