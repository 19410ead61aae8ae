import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { type Fields, Group } from './consumers.ts';

const by = (subscribedTopicRegex: string): Fields => ({ subscribedTopicNames: null, subscribedTopicRegex });

export default [
  scenario('a pattern matches whole names, and adds to the named topics', async (t) => {
    const group = await Group.create(t, 1);
    const [, , z] = await Promise.all(['x-more', 'y', 'z'].map((label) => group.addTopic(label, 1)));
    const pattern = t.name('(?i)[XY]');
    const [a, b] = [group.consumer('a', by(pattern)), group.consumer('b', by(pattern))];
    assert.equal(await a.join(), '1:');
    assert.equal(await a.awaitNews(), '2: x0 y0');
    assert.equal(await a.beat({ subscribedTopicNames: [z!.name] }), '3: x0 y0 z0');
    assert.equal(await a.beat({ subscribedTopicRegex: '' }), '3: z0');
    assert.equal(await a.beat(), '4');
    assert.equal(await b.join(), '4:');
    assert.equal(await b.awaitNews(), '5: x0 y0');
    await group.settle(a, b);
    assert.equal(await group.status(), 'Stable 5 of 2');
  }),

  scenario('a second member with the same pattern needs no scan', async (t) => {
    const group = await Group.create(t, 2);
    const [a, b] = [group.consumer('a', by(t.name('.*'))), group.consumer('b', by(t.name('.*')))];
    await a.join();
    await a.awaitNews();
    assert.equal(await b.join(), '3:');
    assert.deepEqual(await group.settle(a, b), ['x0', 'x1']);
    await a.leave();
    assert.equal(await b.beat(), '4: x0 x1');
  }),

  scenario('a pattern that is not RE2 is refused, and changes nothing', async (t) => {
    const group = await Group.create(t, 1);
    const a = group.consumer('a');
    for (const pattern of [
      '(',
      '[a',
      '*',
      'a{2,1}',
      'a{1001}',
      '(?=a)a',
      '(?<!a)b',
      '(a)\\1',
      'a++',
      '\\p{Nope}',
    ])
      assert.equal(await a.join(by(pattern)), 'error 128', pattern);
    assert.equal((await group.describe()).errorCode, 69);
    assert.equal(await a.join(by('')), '1:');
    assert.equal(
      await a.beat({ subscribedTopicNames: [group.topic.name], subscribedTopicRegex: '(' }),
      'error 128',
    );
    assert.equal(await group.status(), 'Stable 1 of 1');
  }),

  scenario(
    'a pattern picks up a new topic',
    async (t) => {
      const group = await Group.create(t, 1);
      const a = group.consumer('a', by(t.name('.')));
      await a.join();
      assert.equal(await a.awaitNews(), '2: x0');
      await group.addTopic('y', 2);
      assert.equal(await a.awaitNews(), '3: x0 y0 y1');
    },
    { slow: 'Kafka matches a group’s patterns at most every 10 s.' },
  ),
];
