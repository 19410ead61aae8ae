import { StreamsGroupHeartbeat } from '../../../../src/protocol/messages/streams-group-heartbeat.ts';
import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { pinCases } from '../../support/requests.ts';
import { Application, type Fields, NO_TASKS, PROMPT, UNCHANGED } from './threads.ts';

const task = (subtopologyId: string, ...partitions: number[]): Fields => ({
  activeTasks: [{ subtopologyId, partitions }],
});

export default [
  scenario('every version joins, gets all tasks, stays and leaves', async (t) => {
    const app = await Application.create(t, 2);
    await t.eachVersion(StreamsGroupHeartbeat, async (version) => {
      const groupId = t.name(`v${version}`);
      await app.configure(groupId, { ...PROMPT, 'streams.rack.aware.assignment.tags': 'zone,row' });
      const a = app.thread(`a${version}`, { clientTags: [{ key: 'row', value: '1' }] });
      // Only a member that uses v1 hears of the tag that it lacks.
      const status = version >= 1 ? ' status 6' : '';
      assert.equal(await a.join({ groupId }, version), `2: x0 x1${status}`);
      assert.equal(await a.beat({ groupId }, version), `2${status}`);
      assert.equal(
        await a.beat({ groupId, clientTags: ['zone', 'row'].map((key) => ({ key, value: '' })) }, version),
        '3',
      );
      assert.equal(await a.beat({ groupId, memberEpoch: -1 }, version), '-1');
    });
  }),

  scenario('a task moves only after its owner has revoked it', async (t) => {
    const app = await Application.create(t, 4);
    const [a, b] = [app.thread('a'), app.thread('b')];
    await a.join();
    const all = a.owned;
    assert.equal(await b.join(), '3:');
    assert.equal(await a.beat(), '2: x0 x1');
    assert.equal(await a.beat(all), '2');
    assert.equal(await a.beat(UNCHANGED), '2');
    assert.equal(await b.beat(), '3');
    assert.equal(await app.status(), 'Reconciling 3 of 2');
    assert.equal(await a.beat(), '3');
    assert.equal(await b.beat(), '3: x2 x3');
    assert.equal(await app.status(), 'Stable 3 of 2');
    assert.equal(await b.leave(), '-1');
    assert.equal(await app.status(), 'Assigning 4 of 1');
    assert.equal(await a.beat(), '4: x0 x1 x2 x3');
  }),

  scenario('a standby is never in the process of its active task, and takes that task over', async (t) => {
    const app = await Application.create(t, 4, 1);
    const [a, b, c] = [app.thread('a'), app.thread('b', { processId: 'A' }), app.thread('c')];
    await a.join();
    await b.join();
    assert.deepEqual(await app.settle(a, b), ['x0 x1', 'x2 x3']);
    await c.join();
    assert.deepEqual(await app.settle(a, b, c), ['x0 x1', 'x2 (x3)', 'x3 (x0) (x1) (x2)']);
    await a.leave();
    assert.deepEqual(await app.settle(b, c), ['x1 x2 (x0) (x3)', 'x0 x3 (x1) (x2)']);
    await app.configure(app.id, { 'streams.num.standby.replicas': '0' });
    assert.deepEqual(await app.settle(b, c), ['x1 x2', 'x0 x3']);
  }),

  scenario('a task goes to the member that reports its state', async (t) => {
    const app = await Application.create(t, 3, 0);
    const has = (partition: number, offset: bigint): Fields['taskOffsets'] => [
      { subtopologyId: 'x', partition, offset },
    ];
    const [a, b, c] = [app.thread('a'), app.thread('b'), app.thread('c')];
    await a.join();
    await b.join({ taskOffsets: has(2, 5n), taskEndOffsets: has(2, 9n) });
    await c.join({ taskOffsets: has(1, 7n) });
    assert.deepEqual(await app.settle(a, b, c), ['x0', 'x2', 'x1']);
    await b.beat({ taskOffsets: [] });
    const member = (await app.describe()).members.find(({ memberId }) => memberId === 'b');
    assert.deepEqual([member?.taskOffsets, member?.taskEndOffsets], [[], has(2, 9n)]);
  }),

  scenario('a wrong epoch gives 110, unless the response with the new one was lost', async (t) => {
    const app = await Application.create(t, 2);
    const [a, b] = [app.thread('a'), app.thread('b')];
    assert.equal(await a.beat({ memberEpoch: 1 }), 'error 69');
    assert.equal(await a.leave(), 'error 69');
    await a.join();
    await b.join();
    await app.settle(a, b);
    await pinCases<Fields, string>(
      {
        ahead: [{ memberEpoch: 4 }, 'error 110'],
        'two behind': [{ memberEpoch: 1 }, 'error 110'],
        'one behind': [{ memberEpoch: 2 }, '3'],
        'one behind, with a lost task': [{ memberEpoch: 2, ...task('x', 0, 1) }, 'error 110'],
        'one behind, without tasks': [{ memberEpoch: 2, ...UNCHANGED }, 'error 110'],
        'a stranger': [{ memberId: 'c' }, 'error 25'],
        'a stranger that leaves': [{ memberId: 'c', memberEpoch: -1 }, 'error 25'],
        'an unknown subtopology': [task('y'), 'error 42'],
        'a partition too high': [task('x', 2), 'error 42'],
        'a negative partition': [task('x', -1), 'error 42'],
      },
      (fields) => a.beat(fields),
    );
    assert.equal(await a.join(), '3: x0');
  }),

  scenario('a malformed heartbeat gives 42, and creates no group', async (t) => {
    const app = await Application.create(t, 1);
    const a = app.thread('a');
    const tag = { key: 'zone', value: 'north' };
    await pinCases<Fields, string>(
      {
        'a blank member id': [{ memberId: ' ' }, 'error 42'],
        'an empty group id': [{ groupId: '' }, 'error 42'],
        'an empty instance id': [{ instanceId: '' }, 'error 42'],
        'an empty rack': [{ rackId: '' }, 'error 42'],
        'no rebalance timeout': [{ rebalanceTimeoutMs: -1 }, 'error 42'],
        'tasks in a join': [task('x', 0), 'error 42'],
        'no lists in a join': [UNCHANGED, 'error 42'],
        'no topology in a join': [{ topology: null }, 'error 42'],
        'a topology later': [{ memberEpoch: 1 }, 'error 42'],
        'one list missing': [{ memberEpoch: 1, topology: null, ...NO_TASKS, warmupTasks: null }, 'error 42'],
        'epoch -2 without an instance id': [{ memberEpoch: -2, topology: null }, 'error 42'],
        'epoch -3': [{ memberEpoch: -3, topology: null }, 'error 42'],
        'a tag twice': [{ clientTags: [tag, tag] }, 'error -1'],
      },
      (fields) => a.join(fields),
    );
    assert.equal((await app.describe()).errorCode, 69);
  }),

  scenario('members hear of each other’s endpoints whenever those or their tasks change', async (t) => {
    const app = await Application.create(t, 2, 1);
    const endpoint = (port: number): Fields => ({ userEndpoint: { host: 'app.example', port } });
    const [a, b] = [app.thread('a', endpoint(1)), app.thread('b', endpoint(2))];
    const heard = (): string[] | undefined =>
      a.reply?.partitionsByUserEndpoint
        ?.map(
          ({ userEndpoint, activePartitions: [active], standbyPartitions: [standby] }) =>
            `${userEndpoint.port}: ${active?.partitions.join()} (${standby?.partitions.join()})`,
        )
        .sort();
    await a.join();
    await b.join();
    await app.settle(a, b);
    await a.beat();
    assert.equal(heard(), undefined);
    await b.beat(endpoint(3));
    await a.beat();
    assert.deepEqual(heard(), ['1: 0 (1)', '3: 1 (0)']);
    await b.join({ userEndpoint: null });
    await a.beat();
    assert.deepEqual(heard(), ['1: 0 (1)']);
  }),

  scenario('a request to shut down reaches every member, until the group is empty', async (t) => {
    const app = await Application.create(t, 1);
    const [a, b, c] = [app.thread('a'), app.thread('b'), app.thread('c')];
    await a.join();
    await b.join();
    assert.equal(await b.leave(-1, { shutdownApplication: true }), '-1');
    assert.equal(await a.beat(), '4 status 4');
    assert.equal(await c.join(), '5: status 4');
    await a.leave();
    await c.leave();
    assert.equal(await a.join(), '8: x0');
    assert.equal(await a.beat({ shutdownApplication: true }), '8 status 4');
  }),

  scenario('a static member keeps its tasks through a restart, and fences its twin', async (t) => {
    const app = await Application.create(t, 2);
    const one = { instanceId: 'one', processId: 'A' };
    const [a, b, again, moved] = [
      app.thread('a', one),
      app.thread('b'),
      app.thread('again', one),
      app.thread('moved', one),
    ];
    await a.join();
    await b.join();
    await app.settle(a, b);
    assert.equal(await again.join(), 'error 111');
    assert.equal(await again.beat({ memberEpoch: 3 }), 'error 82');
    assert.equal(await again.leave(-2, { instanceId: 'two' }), 'error 25');
    assert.equal(await a.leave(-2), '-2');
    assert.equal(await app.status(), 'Reconciling 3 of 2');
    assert.equal(await again.join({ rebalanceTimeoutMs: 50_000 }), '3: x0');
    assert.deepEqual(await again.commit([0], 0), [0]);
    assert.equal(await a.beat({ memberEpoch: 3 }), 'error 82');
    await again.leave(-2);
    assert.equal(await moved.join({ processId: 'elsewhere' }), '4: x0');
    assert.equal(await moved.leave(), '-1');
    assert.equal(await b.beat(), '5: x0 x1');
  }),

  scenario(
    'the initial delay and the assignment interval hold an assignment back, with status 5',
    async (t) => {
      const app = await Application.create(t, 2, undefined, {
        ...PROMPT,
        'streams.initial.rebalance.delay.ms': '600000',
      });
      const [a, b] = [app.thread('a'), app.thread('b')];
      assert.equal(await a.join(), '1: status 5');
      assert.equal(await b.join(), '1: status 5');
      assert.equal(await app.status(), 'Assigning 3 of 2');

      const groupId = t.name('paced');
      await app.configure(groupId, { ...PROMPT, 'streams.assignment.interval.ms': '15000' });
      assert.equal(await a.join({ groupId }), '2: x0 x1');
      assert.equal(await b.join({ groupId }), '2: status 5');
    },
  ),

  scenario('tasks are assigned once the initial delay has passed', async (t) => {
    const app = await Application.create(t, 1, undefined, {
      ...PROMPT,
      'streams.initial.rebalance.delay.ms': '20',
    });
    const a = app.thread('a');
    assert.equal(await a.join(), '1: status 5');
    assert.equal(await a.beatUntil(({ status }) => status?.length === 0), '2: x0');
  }),

  scenario('a member that does not revoke in time is fenced', async (t) => {
    const app = await Application.create(t, 2);
    const [a, b] = [app.thread('a', { rebalanceTimeoutMs: 20 }), app.thread('b')];
    await a.join();
    await b.join();
    assert.equal(await a.beat(), '2: x0');
    await app.awaitSize(1);
    assert.equal(await a.beat(), 'error 25');
    assert.equal(await b.beat(), '4: x0 x1');
  }),
];
