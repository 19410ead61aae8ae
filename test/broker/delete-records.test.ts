import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { DeleteRecords } from '../../src/protocol/messages/delete-records.ts';
import { brokerOn } from '../support/broker.ts';
import { batchOf, copyOf, elapse, namesIn } from '../support/fixtures.ts';
import { eventually } from '../support/eventually.ts';

/** Starts a broker with five records in three segments, and deletes the first three records. */
async function afterDeletion(options) {
  const started = await brokerOn({ topics: { t: { 'segment.ms': '1', 'retention.ms': '-1' } }, ...options });
  for (const [timestamp, value] of ['a', 'b', 'c', 'd', 'e'].entries())
    await started.client.produce('t', batchOf([value], { timestamp }));
  await started.client.call(DeleteRecords, 2, { topics: [{ name: 't', partitions: [{ offset: 3 }] }] });
  return started;
}

test("the log's new start survives a kill", async () => {
  const { disk, root } = await afterDeletion();
  const { client } = await brokerOn({ disk: copyOf(disk, root) });
  expect([(await client.fetch('t', 2)).errorCode, await client.values('t', 3)]).toEqual([1, ['d', 'e']]);
});

test.each([
  [false, 500],
  [true, 30_000],
])(
  'with strict=%s segments before the start go after %i ms, and their files after the delay',
  async (strict, firstCheckMs) => {
    const clock = new ManualClock();
    const { client, disk, root } = await afterDeletion({
      clock,
      strict,
      overrides: { 'log.retention.check.interval.ms': 500 },
    });
    const logs = () =>
      namesIn(disk, join(root, 't-0'))
        .filter((name) => name.includes('.log'))
        .map((name) => name.slice(19));
    await elapse(clock, firstCheckMs - 1);
    expect(logs()).toEqual(['0.log', '2.log', '4.log']);
    await elapse(clock, 1);
    expect(logs()).toEqual(['0.log.deleted', '2.log', '4.log']);
    clock.advance(60_000);
    await eventually(() => expect(logs()).toEqual(['2.log', '4.log']));
    expect(await client.values('t', 3)).toEqual(['d', 'e']);
  },
);
