import { AlterConfigs } from '../../../src/protocol/messages/alter-configs.ts';
import { DescribeConfigs } from '../../../src/protocol/messages/describe-configs.ts';
import {
  ListConfigResources,
  type ListConfigResourcesResponse,
} from '../../../src/protocol/messages/list-config-resources.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { only, pinCases } from '../support/requests.ts';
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
  Type,
} from './configs.ts';

/**
 * Returns a resource whose settings are removed when the scenario ends. Nothing else would remove a group's or a
 * subscription's settings from a broker that the suite did not start.
 */
function scratch(t: Context, type: number, label: string): Resource {
  const target = resource(type, t.name(label));
  const connection = t.connect(`clean-up of ${label}`);
  t.defer(() => connection.call(AlterConfigs, 2, { resources: [target] }, { unrecorded: true }));
  return target;
}

async function countSettings(t: Context, target: Resource): Promise<number> {
  const request = { resources: [{ ...target, configurationKeys: null }], includeSynonyms: true };
  return only((await t.call(DescribeConfigs, 4, request)).results).configs.length;
}

/** Waits until the scenario's own resources, and the broker, are listed as expected. */
async function awaitListed(
  t: Context,
  version: number,
  resourceTypes: number[],
  expected: string[],
): Promise<void> {
  const view = ({ errorCode, configResources }: ListConfigResourcesResponse): string[] => [
    ...(errorCode === 0 ? [] : [`error ${errorCode}`]),
    ...configResources.flatMap(({ resourceType, resourceName }) => {
      if (resourceType === Type.broker || resourceType === Type.logger)
        return resourceName === String(t.target.nodeId) ? `${resourceType} this` : [];
      return resourceName.startsWith(t.name(''))
        ? `${resourceType} ${resourceName.slice(t.name('').length)}`
        : [];
    }),
  ];
  const isDone = (reply: ListConfigResourcesResponse): boolean => view(reply).join() === expected.join();
  await t.main.callUntil(ListConfigResources, version, { resourceTypes }, isDone, { view });
}

export default [
  scenario("a group has the broker's settings until it gets its own, whether or not it exists", async (t) => {
    const group = scratch(t, Type.group, 'group');
    assert.equal(await countSettings(t, group), 21);
    const edits = [
      set('consumer.session.timeout.ms', '050000'),
      set('consumer.assignor.offload.enable', 'false'),
      set('streams.rack.aware.assignment.tags', 'zone'),
    ];
    assert.equal(await amend(t, group, edits), 0);
    await awaitSettings(t, group, {
      'consumer.session.timeout.ms': ['50000', Source.group],
      'streams.rack.aware.assignment.tags': ['zone', Source.group],
      'consumer.heartbeat.interval.ms': ['5000', Source.default],
    });
    assert.equal(await countSettings(t, group), 22);
    assert.equal(await replace(t, group, [set('share.isolation.level', 'read_committed')]), 0);
    await awaitSettings(t, group, {
      'consumer.session.timeout.ms': ['45000', Source.default],
      'share.isolation.level': ['read_committed', Source.group],
    });
  }),

  scenario("a group's setting must lie within the broker's bounds", async (t) => {
    const group = scratch(t, Type.group, 'group');
    await pinCases<Edit, number>(
      {
        'the shortest session': [set('consumer.session.timeout.ms', '45000'), 0],
        'a shorter session': [set('consumer.session.timeout.ms', '44999'), 40],
        'a longer session than allowed': [set('consumer.session.timeout.ms', '60001'), 40],
        'a quick heartbeat': [set('consumer.heartbeat.interval.ms', '4999'), 40],
        'the slowest heartbeat': [set('consumer.heartbeat.interval.ms', '15000'), 0],
        'no assignment interval': [set('consumer.assignment.interval.ms', '0'), 0],
        'a long assignment interval': [set('consumer.assignment.interval.ms', '15001'), 40],
        'not a number': [set('consumer.session.timeout.ms', 'long'), 40],
        "the broker's name for it": [set('group.consumer.session.timeout.ms', '50000'), 40],
        'many locks': [set('share.partition.max.record.locks', '4001'), 40],
        'a reset by duration': [set('share.auto.offset.reset', 'by_duration:P1DT2H'), 0],
        'a negative duration': [set('share.auto.offset.reset', 'by_duration:-PT1H'), 40],
        'no reset': [set('share.auto.offset.reset', 'none'), 40],
        'many standbys': [set('streams.num.standby.replicas', '3'), 40],
        'an unknown assignor': [set('streams.assignor.name', 'random'), 40],
        'a repeated tag': [set('streams.rack.aware.assignment.tags', 'a,a'), 40],
        'an internal topic for dead letters': [set('errors.deadletterqueue.topic.name', '__dead'), 40],
        'an appended tag': [appendTo('streams.rack.aware.assignment.tags', 'a'), 40],
        null: [set('consumer.session.timeout.ms', null), 42],
      },
      (edit) => amend(t, group, [edit], { validateOnly: true }),
    );
  }),

  scenario('a subscription to client metrics is checked, kept and described', async (t) => {
    const metrics = scratch(t, Type.clientMetrics, 'metrics');
    assert.equal(await countSettings(t, metrics), 3);
    await pinCases<Edit, number>(
      {
        'an interval': [set('interval.ms', '100'), 0],
        'a match': [set('match', 'client_id=(?i)billing-.*+, client_software_name=x'), 0],
        'a short interval': [set('interval.ms', '99'), 42],
        'not a number': [set('interval.ms', 'often'), 40],
        'an unknown key': [set('colour', 'red'), 42],
        'an unknown selector': [set('match', 'colour=red'), 40],
        'no pattern': [set('match', 'client_id'), 40],
        'a broken pattern': [set('match', 'client_id=('), 40],
      },
      (edit) => amend(t, metrics, [edit]),
    );
    await awaitSettings(t, metrics, {
      'interval.ms': ['100', Source.clientMetrics],
      match: ['client_id=(?i)billing-.*+,client_software_name=x', Source.clientMetrics],
      metrics: ['', Source.default],
    });
    const resources = [Type.group, Type.clientMetrics].map((type) => resource(type, ''));
    const { results } = await t.call(DescribeConfigs, 4, { resources });
    assert.deepEqual(
      results.map(({ errorCode }) => errorCode),
      [42, 42],
    );
  }),

  scenario(
    'ListConfigResources lists client metrics at v0, and from v1 the types that are asked for',
    async (t) => {
      await t.createTopic();
      const [group, metrics] = [scratch(t, Type.group, 'group'), scratch(t, Type.clientMetrics, 'metrics')];
      assert.equal(await amend(t, group, [set('consumer.session.timeout.ms', '50000')]), 0);
      assert.equal(await amend(t, metrics, [set('interval.ms', '5000')]), 0);
      await awaitListed(t, 1, [], ['32 group', '16 metrics', '8 this', '4 this', '2 topic']);
      await awaitListed(t, 0, [], ['16 metrics']);
      await awaitListed(t, 1, [Type.topic, Type.group, Type.topic], ['32 group', '2 topic']);
      await awaitListed(t, 1, [Type.topic, 0], ['error 35']);
      assert.equal(await amend(t, group, [remove('consumer.session.timeout.ms')]), 0);
      assert.equal(await replace(t, metrics, []), 0);
      await awaitListed(t, 1, [Type.group, Type.clientMetrics], []);
    },
  ),
];
