import type { Init } from '../../src/protocol/codec/schema.ts';
import {
  DescribeConfigs,
  type DescribeConfigsResource,
  type DescribeConfigsResult,
} from '../../src/protocol/messages/describe-configs.ts';
import { assert } from '../harness/assert.ts';
import type { Context } from '../harness/context.ts';
import { scenario } from '../harness/scenario.ts';
import { only, pinCases } from './support/requests.ts';
import { CHANGED_SETTINGS } from './support/settings.ts';

type Resource = Init<DescribeConfigsResource>;

const TOPIC = 2;
const BROKER = 4;
const Source = { topic: 1, brokerFile: 4, default: 5 };

function topic(resourceName: string, configurationKeys: string[] | null = null): Resource {
  return { resourceType: TOPIC, resourceName, configurationKeys };
}

function broker(t: Context, configurationKeys: string[]): Resource {
  return { resourceType: BROKER, resourceName: `${t.target.nodeId}`, configurationKeys };
}

async function describe(
  t: Context,
  resource: Resource,
  { version = 4, includeSynonyms = false, includeDocumentation = false } = {},
): Promise<DescribeConfigsResult> {
  const request = { resources: [resource], includeSynonyms, includeDocumentation };
  return only((await t.call(DescribeConfigs, version, request)).results);
}

function valuesAndSources({ configs }: DescribeConfigsResult): Record<string, [string | null, number]> {
  return Object.fromEntries(configs.map(({ name, value, configSource }) => [name, [value, configSource]]));
}

export default [
  scenario("every version lists a topic's settings, for a null key list or an empty one", async (t) => {
    const { name } = await t.createTopic();
    await t.eachVersion(DescribeConfigs, async (version) => {
      const all = await describe(t, topic(name, null), { version });
      assert.deepEqual([all.errorCode, all.configs.length], [0, 37]);
      assert.deepEqual(valuesAndSources(all)['retention.ms'], ['604800000', Source.default]);
      assert.deepEqual(
        valuesAndSources(await describe(t, topic(name, []), { version })),
        valuesAndSources(all),
      );
    });
  }),

  scenario('the source is the topic exactly when the key was set, even to its default', async (t) => {
    const { name } = await t.createTopic('topic', {
      configs: { 'retention.ms': '604800000', 'segment.ms': '5000' },
    });
    assert.deepEqual(
      valuesAndSources(await describe(t, topic(name, ['retention.ms', 'segment.ms', 'retention.bytes']))),
      {
        'retention.ms': ['604800000', Source.topic],
        'segment.ms': ['5000', Source.topic],
        'retention.bytes': ['-1', Source.default],
      },
    );
  }),

  scenario('an unknown key is left out, and a repeated one is answered once', async (t) => {
    const { name } = await t.createTopic();
    const { configs } = await describe(t, topic(name, ['no.such.key', 'segment.bytes', 'segment.bytes', '']));
    assert.equal(only(configs).name, 'segment.bytes');
  }),

  scenario("synonyms lead from the topic's value to the broker's default", async (t) => {
    const { name } = await t.createTopic('topic', { configs: { 'segment.bytes': '2000000' } });
    const { configs } = await describe(t, topic(name), { includeSynonyms: true });
    assert.deepEqual(configs.find((config) => config.name === 'segment.bytes')?.synonyms, [
      { name: 'segment.bytes', value: '2000000', source: Source.topic },
      { name: 'log.segment.bytes', value: '1073741824', source: Source.default },
    ]);
  }),

  scenario('from v3 a setting has a type, and documentation for whoever asks', async (t) => {
    const { name } = await t.createTopic();
    const { configs } = await describe(t, topic(name, ['retention.ms']), {
      version: 3,
      includeDocumentation: true,
    });
    assert.equal(only(configs).configType, 5);
    assert.ok(only(configs).documentation);
  }),

  scenario("a broker's defaults are Kafka's", async (t) => {
    const keys = [
      'auto.create.topics.enable',
      'num.partitions',
      'message.max.bytes',
      'log.retention.ms',
      'log.retention.hours',
      'compression.type',
      'group.min.session.timeout.ms',
    ];
    const found = valuesAndSources(await describe(t, broker(t, keys), { includeSynonyms: true }));
    assert.deepEqual(
      keys.map((key) => found[key]),
      ['true', '1', '1048588', null, '168', 'producer', '6000'].map((value) => [value, Source.default]),
    );
  }),

  scenario(
    "a setting from the broker's file shows as such, on the broker and on a topic",
    async (t) => {
      const { name } = await t.createTopic();
      const options = { includeSynonyms: true };
      assert.deepEqual(
        valuesAndSources(await describe(t, broker(t, ['num.partitions', 'log.retention.hours']), options)),
        {
          'num.partitions': ['3', Source.brokerFile],
          'log.retention.hours': ['24', Source.brokerFile],
        },
      );
      assert.deepEqual(
        valuesAndSources(await describe(t, topic(name, ['max.message.bytes', 'retention.ms']), options)),
        {
          'max.message.bytes': ['2000', Source.brokerFile],
          'retention.ms': ['86400000', Source.default],
        },
      );
    },
    { settings: CHANGED_SETTINGS },
  ),

  scenario('the offsets topic is compacted, in segments of 100 MiB', async (t) => {
    const keys = ['cleanup.policy', 'segment.bytes', 'compression.type'];
    assert.deepEqual(valuesAndSources(await describe(t, topic('__consumer_offsets', keys))), {
      'cleanup.policy': ['compact', Source.topic],
      'segment.bytes': ['104857600', Source.topic],
      'compression.type': ['producer', Source.topic],
    });
  }),

  scenario('an unknown topic gives 3, an illegal one 17, and another broker 42', async (t) => {
    const named = (resourceName: string): Resource => ({ ...broker(t, ['num.partitions']), resourceName });
    await pinCases(
      {
        'unknown topic': [topic(t.name('missing')), 3],
        'illegal topic': [topic('a b'), 17],
        'empty topic': [topic(''), 17],
        'another broker': [named('987654'), 42],
        'not a number': [named('first'), 42],
        "all brokers' defaults": [named(''), 0],
      },
      async (resource) => (await describe(t, resource)).errorCode,
    );
  }),

  scenario('an unknown resource type gives 42 for the whole request', async (t) => {
    const { name } = await t.createTopic();
    const resources = [topic(name, ['segment.ms']), { resourceType: 0, resourceName: 'x' }];
    const { results } = await t.call(DescribeConfigs, 4, { resources });
    assert.deepEqual(
      results.map(({ errorCode }) => errorCode),
      [42, 42],
    );
  }),

  scenario(
    'resources are answered in order, a repeated one twice, and none with an empty reply',
    async (t) => {
      const { name } = await t.createTopic();
      const resources = [topic(name, ['segment.ms']), topic(t.name('missing')), topic(name, ['flush.ms'])];
      const { results } = await t.call(DescribeConfigs, 4, { resources });
      assert.deepEqual(
        results.map(({ configs }) => configs[0]?.name),
        ['segment.ms', undefined, 'flush.ms'],
      );
      assert.deepEqual((await t.call(DescribeConfigs, 4, {})).results, []);
    },
  ),
];
