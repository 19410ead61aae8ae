import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { eventually } from '../../support/eventually.ts';
import { failure, NOW, PATIENT, valued } from '../../testing/support.ts';
import { groupsOn } from './support.ts';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');
const heapMiB = () => (collect(), getHeapStatistics().used_heap_size / 2 ** 20);

const PARTITIONS = Array.from({ length: 250 }, (_, partition) => ({ partition, partitionMaxBytes: 1 }));
const FETCH_ALL = { topics: [{ topic: 'orders', partitions: PARTITIONS }] };

test('past its limit the tracker holds nothing, waits and faults still work, and positions return when groups leave', async () => {
  const { broker, coordinator, modern, positions, codes } = await groupsOn({ topics: { orders: 250 } });
  await broker.produce('orders', valued('a'));
  /** Starts a group of one member, which has a client id of its own, and has fetched every partition. */
  async function start(index) {
    const [groupId, clientId] = [`group-${index}`, `app-${index}`];
    const [member, fetcher] = [
      await modern('m', { groupId, clientId }),
      await coordinator(groupId, clientId),
    ];
    const fetch = async () => (await fetcher.call(Fetch, 12, FETCH_ALL)).responses[0].partitions[0].errorCode;
    await fetch();
    return { fetch, leave: () => member.beat({ memberEpoch: -1 }) };
  }
  const groups = [];
  while (groups.length < 10) groups.push(await start(groups.length));
  expect(await positions('group-0')).toEqual(Array(250).fill(0));
  while (groups.length < 30) groups.push(await start(groups.length));
  expect(await positions('group-0')).toEqual(Array(250).fill(null));

  expect(await failure(broker.waitForGroup('group-1', NOW))).toContain('has not fetched');
  const withoutLinksMiB = heapMiB();
  let isOver = false;
  const wait = broker.waitForGroup('group-0', PATIENT).then(() => (isOver = true));
  await eventually(async () => expect(await groups[1].fetch().then(() => positions('group-1'))).toContain(0));
  expect(isOver).toBe(false);
  const withLinksMiB = heapMiB();
  await groups[0].fetch();
  await wait;
  expect(withLinksMiB - withoutLinksMiB).toBeGreaterThan(2);
  expect(withLinksMiB - heapMiB()).toBeGreaterThan(2);

  broker.inject({ api: 'Fetch', group: 'group-1', times: 1, error: 'NOT_LEADER_OR_FOLLOWER' });
  expect([await groups[0].fetch(), await groups[1].fetch()]).toEqual([0, 6]);

  for (const { leave } of groups.splice(2)) await leave();
  await positions('group-0');
  await groups[0].fetch();
  expect(await positions('group-0')).toEqual(Array(250).fill(0));
  expect(await codes()).toEqual([]);
});
