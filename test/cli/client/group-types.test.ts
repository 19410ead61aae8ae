/** Share groups and Streams groups, as the commands, the HTTP API and the test kit show them. */
import { expect, test } from 'vitest';
import { systemError } from '../../../src/host/errors.ts';
import { AlterShareGroupOffsets } from '../../../src/protocol/messages/alter-share-group-offsets.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { send } from '../../http/support.ts';
import { SHARE_CONFIG as config } from '../../support/share-groups.ts';
import { streamThread } from '../../support/streams.ts';
import { failure, NOW, valued } from '../../testing/support.ts';
import { serve } from './support.ts';

const LONG_STREAMS_SESSIONS = {
  'group.streams.session.timeout.ms': 3_600_000,
  'group.streams.max.session.timeout.ms': 3_600_000,
};

const post = (url, path, body) =>
  send(url, path, {
    method: 'POST',
    body: JSON.stringify(body),
    headers: { 'content-type': 'application/json' },
  });

test('a share group is listed, described, reset and deleted', async () => {
  const { broker, json, out, fails } = await serve({ topics: { jobs: 2 }, config, http: true });
  const member = await broker.shareConsumer('workers', { topics: ['jobs'] });
  const { memberId } = member;
  await broker.produce(
    'jobs',
    ['a', 'b', 'c', 'd', 'e'].map((value) => ({ value, partition: 0 })),
  );
  const [a, , c, d] = await member.take({ count: 4 });
  await member.accept([a, c]);
  await member.release(d);

  expect(await json('groups')).toEqual([
    { group: 'workers', type: 'share', state: 'Stable', members: 1, lag: 3, exact: true },
  ]);
  expect(await out('groups describe workers'))
    .toBe(`Group "workers" (share) is Stable, with 1 member and a lag of 3.

TOPIC  PARTITION  START-OFFSET  END  LAG
jobs           0             1    5    3
jobs           1             -    0    -

MEMBER-ID               CLIENT-ID  HOST  PARTITIONS
${memberId}  ottla-kit  /     jobs-0,jobs-1
`);
  const details = await send(broker.url, '/api/groups/describe?group=workers');
  expect(details).toMatchObject({
    type: 'share',
    lag: 3,
    streams: null,
    share: { autoOffsetReset: 'latest' },
  });
  expect(details.partitions).toMatchObject([
    {
      committed: 1,
      lag: 3,
      inFlight: [
        { firstOffset: 1, lastOffset: 1, state: 'acquired', deliveryCount: 1, memberId },
        { firstOffset: 2, state: 'acknowledged', memberId: null },
        { firstOffset: 3, state: 'available', deliveryCount: 1, lockExpiresInMs: null },
      ],
    },
    { committed: 0, lag: 0, inFlight: [] },
  ]);
  expect(await fails('groups reset workers --to earliest')).toContain('while it has members');
  expect(await fails('groups delete workers')).toContain('while it has members');
  expect(await json('groups evict workers')).toEqual([{ group: 'workers', evicted: [] }]);

  await member.close();
  expect(await json('groups reset workers --to 4 -p 0')).toEqual([
    { topic: 'jobs', partition: 0, previous: 1, offset: 4 },
  ]);
  expect(await broker.offsets('workers')).toMatchObject([{ committed: 4, lag: 1 }, { committed: null }]);
  const reset = await post(broker.url, '/api/groups/reset', { group: 'workers', to: { shift: -2 } });
  expect(reset.changes).toEqual([{ topic: 'jobs', partition: 0, previous: 4, offset: 2, lag: 3 }]);
  const next = await broker.shareConsumer('workers', { topics: ['jobs'] });
  expect(await next.take()).toMatchObject([{ value: 'c', deliveryCount: 1 }]);
  await next.close();
  await out('groups delete workers');
  expect(await json('groups')).toEqual([]);
});

test('--watch lists share groups and Streams groups', async () => {
  const { broker, raw, start } = await serve({
    topics: { words: 1 },
    config: { ...config, ...LONG_STREAMS_SESSIONS },
    http: true,
  });
  const member = await broker.shareConsumer('workers', { topics: ['words'] });
  const client = await raw();
  const generationIdOrMemberEpoch = await streamThread(client).untilAssigned();
  await broker.produce('words', valued('a', 'b', 'c'));
  const [, second] = await member.take({ count: 2 });
  await member.accept(second);
  const topics = [{ name: 'words', partitions: [{ partitionIndex: 0, committedOffset: 2 }] }];
  await client.call(OffsetCommit, 9, {
    groupId: 'app',
    memberId: 'thread',
    generationIdOrMemberEpoch,
    topics,
  });

  const write = (chunk, done) => done(chunk.includes('workers') ? systemError('EPIPE', 'write', '') : null);
  const { stdout } = await start('groups --watch --json', { write }).ended;
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { group: 'app', type: 'streams', lag: 1 },
    { group: 'workers', type: 'share', lag: 2 },
  ]);
});

test.each([2n ** 63n - 1n, -(2n ** 63n)])(
  'a share group at the start offset %s can be shown and reset',
  async (startOffset) => {
    const { broker, raw, json, out } = await serve({ topics: { jobs: 1 }, config, http: true });
    await (await broker.shareConsumer('workers', { topics: ['jobs'] })).close();
    await broker.produce('jobs', valued('a', 'b'));
    const topics = [{ topicName: 'jobs', partitions: [{ partitionIndex: 0, startOffset }] }];
    await (await raw()).call(AlterShareGroupOffsets, 0, { groupId: 'workers', topics });
    expect(await out('groups describe workers')).toContain('(share) is Empty');
    // A negative start offset counts as none, so share.auto.offset.reset applies.
    expect(await send(broker.url, '/api/groups/describe?group=workers')).toMatchObject({ lag: 0 });
    await post(broker.url, '/api/groups/reset', { group: 'workers', to: { shift: 1 } });
    expect(await json('groups reset workers --topic jobs --to earliest')).toMatchObject([{ offset: 0 }]);
  },
);

test("a share group's lag counts aborted records only if it reads them, and no markers", async () => {
  const { broker, connected, json } = await serve({ topics: { jobs: 1 }, config, http: true });
  for (const level of ['read_committed', 'read_uncommitted'])
    await broker.shareConsumer(level, { topics: ['jobs'], config: { 'share.isolation.level': level } });
  const writer = await connected(
    'producer',
    { transactionalId: 't', idempotent: true, maxInFlightRequests: 1 },
    { retry: { initialRetryTime: 10 } },
  );
  for (const end of ['abort', 'commit']) {
    const transaction = await writer.transaction();
    await transaction.send({ topic: 'jobs', messages: valued('x') });
    await transaction[end]();
  }
  await broker.waitForRecords('jobs');
  expect((await send(broker.url, '/api/groups')).groups).toMatchObject([{ lag: 1 }, { lag: 2 }]);
  expect(await json('groups')).toMatchObject([
    { lag: 4, exact: false },
    { lag: 4, exact: false },
  ]);
});

test('a Streams group shows why it is not ready, and then its tasks and its lag', async () => {
  const { broker, raw, json, out } = await serve({ config: LONG_STREAMS_SESSIONS, http: true });
  const client = await raw();
  const thread = streamThread(client);
  await thread.beat();
  const notReady = 'Source topics words are missing.';
  expect(await out('groups describe app')).toContain(
    `(streams) is NotReady, with 1 member and a lag of 0.\n${notReady}\n`,
  );
  expect((await send(broker.url, '/api/groups/describe?group=app')).streams.notReady).toBe(notReady);
  expect(await failure(broker.waitForGroup('app', NOW))).toContain(
    'group app is not ready: Source topics words are missing',
  );

  await broker.createTopic('words', 2);
  const generationIdOrMemberEpoch = await thread.untilAssigned();
  expect(await failure(broker.waitForGroup('app', NOW))).toContain('has not fetched words-0, words-1');
  const partitions = [0, 1].map((partition) => ({ partition, partitionMaxBytes: 100 }));
  await client.call(Fetch, 12, { topics: [{ topic: 'words', partitions }] });
  await broker.waitForGroup('app', NOW);
  await broker.produce(
    'words',
    ['a', 'b', 'c'].map((value) => ({ value, partition: 0 })),
  );
  const commit = (committedOffset) =>
    client.call(OffsetCommit, 9, {
      groupId: 'app',
      memberId: 'thread',
      generationIdOrMemberEpoch,
      topics: [{ name: 'words', partitions: [{ partitionIndex: 0, committedOffset }] }],
    });
  await commit(1);
  expect(await failure(broker.waitForGroup('app', { until: 'caught-up', ...NOW }))).toContain(
    'commit.interval.ms',
  );
  expect(await broker.offsets('app')).toMatchObject([
    { committed: 1, lag: 2 },
    { committed: null, lag: 0 },
  ]);
  const expected = { lag: 2, members: [{ tasks: { processId: 'p', active: ['0_0', '0_1'], standby: [] } }] };
  const streams = {
    notReady: null,
    topology: [{ id: '0', sourceTopics: ['words'], changelogTopics: ['app-changelog'] }],
  };
  expect(await json('groups describe app')).toMatchObject([
    { ...expected, ...streams, offsets: [{ memberId: 'thread' }, {}] },
  ]);
  expect(await send(broker.url, '/api/groups/describe?group=app')).toMatchObject({
    ...expected,
    streams,
    share: null,
  });
  await commit(3);
  await broker.waitForGroup('app', { until: 'caught-up', ...NOW });

  await broker.restore(await broker.snapshot());
  await broker.waitForGroup('app', { until: 'empty', ...NOW });
  expect(await json('groups reset app --to earliest')).toMatchObject([{ previous: 3, offset: 0 }, {}]);
  expect(await json('groups')).toMatchObject([{ type: 'streams', state: 'Empty', lag: 3 }]);
});
