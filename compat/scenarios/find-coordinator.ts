import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { assert } from '../harness/assert.ts';
import { scenario } from '../harness/scenario.ts';
import { only } from './support/requests.ts';

const KeyType = { group: 0, share: 2 };

export default [
  scenario("every version names this broker as a group's coordinator", async (t) => {
    const key = t.name('group');
    await t.eachVersion(FindCoordinator, async (version) => {
      const reply = await t.call(FindCoordinator, version, { key, coordinatorKeys: [key] });
      const { errorCode, nodeId, host, port } = version < 4 ? reply : only(reply.coordinators);
      assert.deepEqual([errorCode, nodeId, { host, port }], [0, t.target.nodeId, t.target.advertised]);
    });
  }),

  scenario('keys are answered in order, also empty, repeated and long ones', async (t) => {
    const coordinatorKeys = [
      t.name('b'),
      '',
      t.name('a'),
      t.name('b'),
      t.name('é 😀'),
      t.name('x'.repeat(1000)),
    ];
    const { coordinators } = await t.call(FindCoordinator, 6, { coordinatorKeys });
    assert.deepEqual(
      coordinators.map(({ key, errorCode }) => [key, errorCode]),
      coordinatorKeys.map((key) => [key, 0]),
    );
    assert.deepEqual((await t.call(FindCoordinator, 4, {})).coordinators, []);
    assert.equal((await t.call(FindCoordinator, 0, { key: '' })).errorCode, 0);
  }),

  scenario('an unknown key type gives 42', async (t) => {
    const key = t.name('key');
    for (const keyType of [9, -1]) {
      assert.equal((await t.call(FindCoordinator, 3, { key, keyType })).errorCode, 42);
      const { coordinators } = await t.call(FindCoordinator, 6, { coordinatorKeys: [key], keyType });
      assert.equal(only(coordinators).errorCode, 42);
    }
  }),

  scenario('a share key gives 42 before v6, and at v6 if it is malformed', async (t) => {
    for (const version of [5, 6]) {
      const request = { coordinatorKeys: [t.name('key')], keyType: KeyType.share };
      assert.equal(only((await t.call(FindCoordinator, version, request)).coordinators).errorCode, 42);
    }
  }),
];
