import { expect, test } from 'vitest';
import { systemError } from '../../../src/host/errors.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { TestConsumer } from './consumer/consumers.ts';
import { Fixture, GROUP } from './fixture.ts';

const DAY_MS = 24 * 3_600_000;

test('a coordinator whose load fails halfway writes nothing from the part that it read', async () => {
  const f = new Fixture();
  const commit = (committedOffset) =>
    f.call(
      OffsetCommit,
      { groupId: GROUP, topics: [{ name: 'orders', partitions: [{ committedOffset }] }] },
      { version: 8 },
    );
  const consumer = new TestConsumer(f, 'a');
  await consumer.join();
  await consumer.beat({ memberEpoch: -1 });
  await commit(1);
  f.clock.advance(6 * DAY_MS);
  await commit(42);

  const { log, stored } = f.partition;
  log.batches = function* () {
    yield* stored.slice(0, -1);
    throw systemError('EIO', 'read', 'a segment');
  };
  expect(() => f.restart()).toThrow('EIO');
  log.batches = () => stored;
  f.restart();
  // The first commit is past its retention now, and the second is not.
  f.clock.advance(2 * DAY_MS);
  f.restart();

  expect(await f.offsets()).toEqual({ 'orders-0': 42n });
});
