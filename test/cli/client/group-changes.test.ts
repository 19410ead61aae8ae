/** The commands that change a share group or a Streams group. */
import { expect, test } from 'vitest';
import { StreamsGroupHeartbeat } from '../../../src/protocol/messages/streams-group-heartbeat.ts';
import { send } from '../../http/support.ts';
import { SHARE_CONFIG as config } from '../../support/share-groups.ts';
import { valued } from '../../testing/support.ts';
import { serve } from './support.ts';

test("groups alter changes a group's settings before the group exists", async () => {
  const { broker, json, out, fails } = await serve({ topics: { jobs: 1 }, config });
  await broker.produce('jobs', valued('early'));
  const reset = 'share.auto.offset.reset';
  expect(await out(`groups alter a --config ${reset}=earliest`)).toBe(
    `Set ${reset}=earliest on group "a".\n`,
  );
  await out(`groups alter b --config ${reset}=earliest`);
  expect(await json(`groups alter b --delete-config ${reset}`)).toEqual([
    { group: 'b', changes: { [reset]: null } },
  ]);
  for (const [group, length] of [
    ['a', 1],
    ['b', 0],
  ]) {
    const member = await broker.shareConsumer(group, { topics: ['jobs'] });
    expect(await member.take({ count: 0 })).toHaveLength(length);
  }
  await out('groups describe a');
  expect(await broker.activity({ errorsOnly: true })).toEqual([]);
  expect(await fails('groups alter a')).toContain('Nothing to alter');
  expect(await fails('groups alter a --config auto.offset.reset=earliest')).toMatch(
    /did you mean share.auto.offset.reset\?\n?$/,
  );
  expect(await fails(`groups alter a --delete-config ${reset}s`)).toContain(`did you mean ${reset}?`);
});

test("a reset leaves out a Streams group's repartition topics, unless they are named", async () => {
  const { broker, raw, json } = await serve({ topics: { words: 1, 'app-repartition': 1 }, http: true });
  await json('groups reset app --to latest --topic words --topic app-repartition');
  const subtopologies = [
    { subtopologyId: '0', sourceTopics: ['words'], repartitionSinkTopics: ['app-repartition'] },
    { subtopologyId: '1', repartitionSourceTopics: [{ name: 'app-repartition' }] },
  ];
  const member = { groupId: 'app', memberId: 'thread', processId: 'p', rebalanceTimeoutMs: 60_000 };
  const tasks = { activeTasks: [], standbyTasks: [], warmupTasks: [] };
  const client = await raw();
  await client.call(StreamsGroupHeartbeat, 0, { ...member, ...tasks, topology: { subtopologies } });
  await client.call(StreamsGroupHeartbeat, 0, { ...member, memberEpoch: -1 });

  expect(await json('groups reset app --to earliest')).toMatchObject([{ topic: 'words' }]);
  const body = JSON.stringify({ group: 'app', to: 'earliest' });
  const request = { method: 'POST', body, headers: { 'content-type': 'application/json' } };
  expect((await send(broker.url, '/api/groups/reset', request)).changes).toMatchObject([{ topic: 'words' }]);
  expect(await json('groups reset app --to earliest --topic app-repartition')).toHaveLength(1);
});
