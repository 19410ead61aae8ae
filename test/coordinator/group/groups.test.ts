import { expect, test, vi } from 'vitest';
import { Groups } from '../../../src/coordinator/group/groups.ts';
import { groupRecordFormat } from '../../../src/coordinator/group/record-format.ts';
import { silentLogger } from '../../../src/host/logger.ts';
import { TestConsumer } from './consumer/consumers.ts';
import { Fixture, GROUP } from './fixture.ts';

test('no group starts a timer until the whole log has been replayed', async () => {
  const f = new Fixture();
  await new TestConsumer(f, 'a').join();
  await f.settle(f.member({ groupId: 'classic' }));
  await f.member({ groupId: 'simple' }).commit(1);

  const { context } = f.groups.stateMachineFor(GROUP)!;
  const after = vi.fn(() => ({ cancel() {} }));
  const groups = new Groups({ ...context, scheduler: { ...context.scheduler, after } });
  const format = groupRecordFormat(silentLogger, 0);
  for (const batch of f.partition.stored)
    for (const record of batch.records()) groups.apply(format.decode(record)!, record.offset);
  expect(after).not.toHaveBeenCalled();

  groups.loaded();
  expect(groups.all().map(({ id, state }) => `${id} ${state}`)).toEqual([
    'billing Stable',
    'classic Stable',
    'simple Empty',
  ]);
  // There is one timer for each member's session, and one for the expiration of offsets.
  expect(after).toHaveBeenCalledTimes(3);
});

test.each([3, 9])('a first JoinGroup v%i whose group cannot be written creates nothing', async (version) => {
  const f = new Fixture();
  f.partition.failWith = 'KAFKA_STORAGE_ERROR';
  expect((await f.member().join(version)).errorCode).toBe(16);
  expect([await f.status(), f.clock.pendingTimers]).toEqual(['Dead 0', 0]);
});

test('a static member that retries its first join before the group is committed is not fenced', async () => {
  const f = new Fixture();
  f.partition.holdCommits();
  const [first, retry] = [1, 2].map(() => f.member({ groupInstanceId: 'a' }).join());
  f.partition.releaseCommits();
  f.clock.advance(3000);
  expect([(await first!).errorCode, (await retry!).errorCode]).toEqual([82, 0]);
});
