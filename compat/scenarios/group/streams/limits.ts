import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { commit } from '../offsets.ts';
import { GROUP_SETTINGS } from '../settings.ts';
import { Application, PROMPT } from './threads.ts';

const OPTIONS = { settings: GROUP_SETTINGS };

export default [
  scenario(
    'a full group takes only its own members back',
    async (t) => {
      const app = await Application.create(t, 1);
      const [a, b, c] = [app.thread('a'), app.thread('b', { instanceId: 'one' }), app.thread('c')];
      await a.join();
      await b.join();
      assert.equal(await c.join(), 'error 81');
      assert.equal(await c.beat({ memberEpoch: 3 }), 'error 25');
      assert.equal(await a.join(), '3: x0');
      await b.leave(-2);
      assert.equal(await c.join({ instanceId: 'one', processId: 'B' }), '3:');
    },
    OPTIONS,
  ),

  scenario(
    'a member that stops its heartbeats is removed when its session ends',
    async (t) => {
      const timing = { 'streams.session.timeout.ms': '1000', 'streams.heartbeat.interval.ms': '500' };
      const app = await Application.create(t, 1, undefined, { ...PROMPT, ...timing });
      const a = app.thread('a');
      // An empty group without offsets would expire at once under these settings.
      await commit(t, app.id, [[app.topic, [{ partitionIndex: 0, committedOffset: 1 }]]]);
      await a.join();
      await app.awaitSize(0);
      assert.equal(await app.status(), 'Empty 3 of 0');
      assert.equal(await a.beat(), 'error 25');
    },
    { ...OPTIONS, slow: 'It waits out a session.' },
  ),
];
