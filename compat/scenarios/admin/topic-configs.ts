import { AlterConfigs, type AlterConfigsResponse } from '../../../src/protocol/messages/alter-configs.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { pinCases, produceRequest } from '../support/requests.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import {
  amend,
  appendTo,
  awaitSettings,
  type Edit,
  remove,
  replace,
  type Resource,
  resource,
  set,
  Source,
  subtract,
  Type,
} from './configs.ts';

async function topicWith(
  t: Context,
  configs: Record<string, string> = {},
  label = 'topic',
): Promise<Resource> {
  return resource(Type.topic, (await t.createTopic(label, { configs })).name);
}

/** Each refused edit is sent together with a legal one, which must not be applied either. */
const REFUSED: Record<string, [Edit[], number]> = {
  'an unknown key': [[set('no.such.key', '1')], 40],
  'an empty key': [[set('', '1')], 40],
  "the broker's name for it": [[set('log.retention.ms', '1')], 40],
  'not a number': [[set('retention.ms', 'soon')], 40],
  'an empty number': [[set('retention.ms', '')], 40],
  'too large for a long': [[set('retention.ms', '9223372036854775808')], 40],
  'a segment below 1 MiB': [[set('segment.bytes', '1048575')], 40],
  'an unknown policy': [[set('cleanup.policy', 'shred')], 40],
  'lags that cross': [[set('min.compaction.lag.ms', '10'), set('max.compaction.lag.ms', '9')], 40],
  'tiered storage': [[set('remote.storage.enable', 'true')], 40],
  'a repeated key': [[set('retention.ms', '1'), set('retention.ms', '1')], 42],
  'a null value': [[set('retention.ms', null)], 42],
};

export default [
  scenario('at every version AlterConfigs resets the keys that are left out', async (t) => {
    await t.eachVersion(AlterConfigs, async (version) => {
      const topic = await topicWith(t, { 'retention.ms': '5000', 'segment.ms': '6000' }, `v${version}`);
      const edits = [set('segment.ms', ' +07000 '), set('segment.bytes', '1048576')];
      assert.equal(await replace(t, topic, edits, { version }), 0);
      await awaitSettings(t, topic, {
        'retention.ms': ['604800000', Source.default],
        'segment.ms': ['7000', Source.topic],
        'segment.bytes': ['1048576', Source.topic],
      });
      assert.equal(await replace(t, topic, [], { version }), 0);
      await awaitSettings(t, topic, { 'segment.ms': ['604800000', Source.default] });
    });
  }),

  scenario(
    'at every version the incremental form keeps them, and a default that is set is the topic’s',
    async (t) => {
      await t.eachVersion(IncrementalAlterConfigs, async (version) => {
        const topic = await topicWith(t, { 'retention.ms': '5000', 'segment.ms': '6000' }, `v${version}`);
        const edits = [
          remove('segment.ms'),
          set('retention.bytes', '-1'),
          remove('flush.ms'),
          remove('no.such.key'),
        ];
        assert.equal(await amend(t, topic, edits, { version }), 0);
        assert.equal(await amend(t, topic, [], { version }), 0);
        await awaitSettings(t, topic, {
          'retention.ms': ['5000', Source.topic],
          'segment.ms': ['604800000', Source.default],
          'retention.bytes': ['-1', Source.topic],
        });
      });
    },
  ),

  scenario('appending and subtracting start from the default, and work only on lists', async (t) => {
    const topic = await topicWith(t);
    const steps: [Edit, string][] = [
      [appendTo('cleanup.policy', 'compact'), 'delete,compact'],
      [appendTo('cleanup.policy', 'compact,delete'), 'delete,compact'],
      [subtract('cleanup.policy', 'delete,shred'), 'compact'],
      [subtract('cleanup.policy', 'compact'), ''],
      [appendTo('cleanup.policy', 'delete,'), 'delete'],
    ];
    for (const [edit, value] of steps) {
      assert.equal(await amend(t, topic, [edit]), 0);
      await awaitSettings(t, topic, { 'cleanup.policy': [value, Source.topic] });
    }
    await pinCases<Edit[], number>(
      {
        'append to a number': [[appendTo('retention.ms', '1')], 40],
        'subtract from a string': [[subtract('compression.type', 'gzip')], 40],
        'append to an unknown key': [[appendTo('no.such.key', 'a')], 40],
        'append an illegal item': [[appendTo('cleanup.policy', 'shred')], 40],
        'append an empty item': [[appendTo('cleanup.policy', '')], 40],
        'append null': [[appendTo('cleanup.policy', null)], 42],
        'two operations on a key': [[appendTo('cleanup.policy', 'compact'), remove('cleanup.policy')], 42],
        'delete with a value': [[{ ...remove('segment.ms'), value: 'ignored' }], 0],
      },
      (edits) => amend(t, topic, edits),
    );
  }),

  scenario('a list may not grow beyond 32,767 bytes', async (t) => {
    const key = 'leader.replication.throttled.replicas';
    const pair = (digit: string): string => `${digit.repeat(17_000)}:1`;
    const topic = await topicWith(t, { [key]: pair('1') });
    assert.equal(await amend(t, topic, [appendTo(key, pair('2'))]), 40);
  }),

  scenario('a bad key or value gives 40, a repeated or null one 42, and nothing changes', async (t) => {
    const topic = await topicWith(t, { 'segment.ms': '6000' });
    for (const alter of [replace, amend]) {
      await pinCases(REFUSED, (edits) => alter(t, topic, [set('flush.ms', '5'), ...edits]));
      assert.equal(await alter(t, topic, [set('flush.ms', '5')], { validateOnly: true }), 0);
      assert.equal(await alter(t, topic, [set('flush.ms', '-5')], { validateOnly: true }), 40);
    }
    // Changes are applied in order, so once this one is visible, any earlier one would be too.
    assert.equal(await amend(t, topic, [set('retention.ms', '7')]), 0);
    await awaitSettings(t, topic, {
      'retention.ms': ['7', Source.topic],
      'segment.ms': ['6000', Source.topic],
      'flush.ms': ['9223372036854775807', Source.default],
    });
  }),

  scenario('a new value is checked against those that the topic has', async (t) => {
    const topic = await topicWith(t, { 'max.compaction.lag.ms': '100' });
    assert.equal(await amend(t, topic, [set('min.compaction.lag.ms', '101')]), 40);
    assert.equal(await replace(t, topic, [set('min.compaction.lag.ms', '101')]), 0);
  }),

  scenario(
    'resources fail one by one and are answered in order, and a repeated one gives 42 twice',
    async (t) => {
      const [good, twice] = [await topicWith(t, {}, 'good'), await topicWith(t, {}, 'twice')];
      const configs = [set('segment.ms', '5000')];
      const missing = resource(Type.topic, t.name('missing'));
      const resources = [
        ...[
          twice,
          missing,
          good,
          twice,
          resource(Type.topic, t.name('a b')),
          resource(64, t.name('x')),
          resource(0, t.name('y')),
        ].map((target) => ({ ...target, configs })),
        { ...resource(Type.topic, t.name('absent')), configs: [set('segment.ms', 'never')] },
      ];
      const codesOf = ({ responses }: AlterConfigsResponse): number[] =>
        responses.map(({ errorCode }) => errorCode);
      assert.deepEqual(
        codesOf(await t.call(IncrementalAlterConfigs, 1, { resources })),
        [42, 3, 0, 42, 17, 42, 42, 40],
      );
      // Kafka never answers an AlterConfigs that repeats a resource.
      const once = resources.filter(({ resourceName }) => resourceName !== twice.resourceName);
      assert.deepEqual(codesOf(await t.call(AlterConfigs, 2, { resources: once })), [3, 0, 17, 42, 42, 40]);
      await awaitSettings(t, good, { 'segment.ms': ['5000', Source.topic] });
      await awaitSettings(t, twice, { 'segment.ms': ['604800000', Source.default] });
      assert.deepEqual((await t.call(AlterConfigs, 2, {})).responses, []);
      assert.deepEqual((await t.call(IncrementalAlterConfigs, 1, {})).responses, []);
    },
  ),

  scenario('a change reaches the log: its size limit, and the need for keys', async (t) => {
    const topic = await t.createTopic();
    const batch = buildBatch([{ key: null, value: Buffer.alloc(500) }], { timestamp: Date.now() });
    const produceUntil = (code: number): Promise<unknown> =>
      t.main.callUntil(
        Produce,
        11,
        produceRequest(topic, batch.bytes),
        ({ responses }) => responses[0]?.partitionResponses[0]?.errorCode === code,
        {
          view: ({ responses }) => responses[0]?.partitionResponses[0]?.errorCode,
        },
      );
    const target = resource(Type.topic, topic.name);
    assert.equal(await amend(t, target, [set('max.message.bytes', '400')]), 0);
    await produceUntil(10);
    assert.equal(await replace(t, target, [set('cleanup.policy', 'compact')]), 0);
    await produceUntil(87);
    assert.equal(await amend(t, target, [remove('cleanup.policy')]), 0);
    await produceUntil(0);
  }),
];
