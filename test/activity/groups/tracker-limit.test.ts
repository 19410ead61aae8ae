import { expect, test, vi } from 'vitest';
import { FetchLinks } from '../../../src/activity/groups/fetch-links.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { eventually } from '../../support/eventually.ts';
import { collectGarbage } from '../../support/garbage.ts';
import { failure, NOW, PATIENT, valued } from '../../testing/support.ts';
import { groupsOn } from './support.ts';

/** Runs `fetch`, and returns a weak reference to the links that were told of it. */
async function linksToldOf(fetch) {
  const spy = vi.spyOn(FetchLinks.prototype, 'onFetch');
  try {
    await fetch();
    return new WeakRef(spy.mock.contexts[0]);
  } finally {
    spy.mockRestore();
  }
}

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
  let isOver = false;
  const wait = broker.waitForGroup('group-0', PATIENT).then(() => (isOver = true));
  await eventually(async () => expect(await groups[1].fetch().then(() => positions('group-1'))).toContain(0));
  expect(isOver).toBe(false);
  const links = await linksToldOf(groups[1].fetch);
  await groups[0].fetch();
  await wait;
  // A weak reference keeps its target until the end of the turn in which it was read.
  await eventually(async () => expect((collectGarbage(), links.deref() === undefined)).toBe(true));

  broker.inject({ api: 'Fetch', group: 'group-1', times: 1, error: 'NOT_LEADER_OR_FOLLOWER' });
  expect([await groups[0].fetch(), await groups[1].fetch()]).toEqual([0, 6]);

  for (const { leave } of groups.splice(2)) await leave();
  await positions('group-0');
  await groups[0].fetch();
  expect(await positions('group-0')).toEqual(Array(250).fill(0));
  expect(await codes()).toEqual([]);
});
