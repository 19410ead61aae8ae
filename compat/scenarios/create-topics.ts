import type { Init } from '../../src/protocol/codec/schema.ts';
import {
  type CreatableTopic,
  type CreatableTopicResult,
  CreateTopics,
} from '../../src/protocol/messages/create-topics.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { ZERO_UUID } from '../../src/protocol/uuid.ts';
import { assert } from '../harness/assert.ts';
import type { Context } from '../harness/context.ts';
import { scenario } from '../harness/scenario.ts';
import { only, pinCases, UNKNOWN_NODE } from './support/requests.ts';
import { CHANGED_SETTINGS } from './support/settings.ts';

type NewTopic = Init<CreatableTopic>;

const ONE = { numPartitions: 1, replicationFactor: 1 };
const UNSET = { numPartitions: -1, replicationFactor: -1 };

async function create(
  t: Context,
  topic: NewTopic,
  { version = 7, validateOnly = false } = {},
): Promise<CreatableTopicResult> {
  return only((await t.call(CreateTopics, version, { topics: [{ ...ONE, ...topic }], validateOnly })).topics);
}

/** Each case gets a unique topic name, unless it sets a name itself. */
function pinCodes(
  t: Context,
  cases: Record<string, [NewTopic, number]>,
  validateOnly = false,
): Promise<void> {
  return pinCases(cases, async (topic, label) => {
    const name = t.name(label.replace(/\W/g, '-'));
    return (await create(t, { name, ...topic }, { validateOnly })).errorCode;
  });
}

function setting(name: string, value: string | null): NewTopic {
  return { configs: [{ name, value }] };
}

/** Kafka applies creations in order, so once a later topic is there, an earlier one would be. */
async function assertAbsent(t: Context, name: string): Promise<void> {
  await t.createTopic('later');
  const { topics } = await t.call(Metadata, 12, { topics: [{ name }], allowAutoTopicCreation: false });
  assert.equal(only(topics).errorCode, 3);
}

export default [
  scenario('every version creates a topic, and from v5 tells its shape and settings', async (t) => {
    await t.eachVersion(CreateTopics, async (version) => {
      const name = t.name(`v${version}`);
      const reply = await create(
        t,
        { name, numPartitions: 2, ...setting('retention.ms', '5000') },
        { version },
      );
      const { id } = await t.awaitTopic(name);
      assert.deepEqual(
        [reply.errorCode, reply.errorMessage, reply.topicId],
        [0, null, version >= 7 ? id : ZERO_UUID],
      );
      if (version < 5) return;
      assert.deepEqual([reply.numPartitions, reply.replicationFactor], [2, 1]);
      const own = reply.configs?.filter(({ configSource }) => configSource === 1);
      assert.deepEqual(
        own?.map((config) => [config.name, config.value]),
        [['retention.ms', '5000']],
      );
    });
  }),

  scenario("-1 takes the broker's partition count and replication factor", async (t) => {
    const { numPartitions, replicationFactor } = await create(t, { name: t.name('topic'), ...UNSET });
    assert.deepEqual([numPartitions, replicationFactor], [1, 1]);
  }),

  scenario(
    "the broker's own settings are a new topic's defaults",
    async (t) => {
      const { numPartitions, configs } = await create(t, { name: t.name('topic'), ...UNSET });
      const retention = configs?.find(({ name }) => name === 'retention.ms');
      assert.deepEqual([numPartitions, retention?.value, retention?.configSource], [3, '86400000', 4]);
    },
    { settings: CHANGED_SETTINGS },
  ),

  scenario('an existing name gives 36, and one that differs only by dot and underscore 17', async (t) => {
    const { name } = await t.createTopic('a.b');
    assert.equal((await create(t, { name })).errorCode, 36);
    assert.equal((await create(t, { name }, { validateOnly: true })).errorCode, 36);
    assert.equal((await create(t, { name: t.name('a_b') })).errorCode, 17);
  }),

  scenario('an illegal name gives 17, and 249 characters are legal', async (t) => {
    await pinCodes(t, {
      longest: [{ name: t.name('').padEnd(249, 'x') }, 0],
      'too long': [{ name: t.name('').padEnd(250, 'x') }, 17],
      empty: [{ name: '' }, 17],
      dot: [{ name: '.' }, 17],
      dots: [{ name: '..' }, 17],
      path: [{ name: t.name('/../x') }, 17],
      'not ASCII': [{ name: t.name('é') }, 17],
    });
  }),

  scenario(
    "the metadata log's name gives 42",
    async (t) => {
      await pinCodes(t, { reserved: [{ name: '__cluster_metadata' }, 42] });
    },
    { ownBroker: 'a broker that let it through would keep a topic with no prefix' },
  ),

  scenario('a bad partition count gives 37, and a bad replication factor 38', async (t) => {
    await pinCodes(t, {
      'no partitions': [{ numPartitions: 0 }, 37],
      'negative partitions': [{ numPartitions: -2 }, 37],
      'no replicas': [{ replicationFactor: 0 }, 38],
      'negative replicas': [{ replicationFactor: -2 }, 38],
      'more replicas than brokers': [{ replicationFactor: 2 ** 15 - 1 }, 38],
      both: [{ numPartitions: 0, replicationFactor: 0 }, 38],
    });
  }),

  scenario(
    'more than 10,000 partitions in one request give 44',
    async (t) => {
      await pinCodes(
        t,
        { many: [{ numPartitions: 10_001 }, 44], most: [{ numPartitions: 2 ** 31 - 1 }, 44] },
        true,
      );
    },
    { ownBroker: 'a broker without this limit could run out of memory' },
  ),

  scenario('replicas may be assigned by hand, and a bad assignment gives 39', async (t) => {
    const self = t.target.nodeId;
    const assign = (...partitions: [number, number[]][]): NewTopic => ({
      ...UNSET,
      assignments: partitions.map(([partitionIndex, brokerIds]) => ({ partitionIndex, brokerIds })),
    });
    await pinCodes(t, {
      'out of order': [assign([1, [self]], [0, [self]]), 0],
      'beside a count': [{ ...assign([0, [self]]), numPartitions: 1 }, 42],
      'beside a factor': [{ ...assign([0, [self]]), replicationFactor: 1 }, 42],
      'unknown broker': [assign([0, [UNKNOWN_NODE]]), 39],
      'repeated broker': [assign([0, [self, self]]), 39],
      'no broker': [assign([0, []]), 39],
      'repeated partition': [assign([0, [self]], [0, [self]]), 39],
      'not from 0': [assign([1, [self]]), 39],
      'a gap': [assign([0, [self]], [2, [self]]), 39],
    });
  }),

  scenario('an unknown setting or a bad value gives 40 and creates nothing', async (t) => {
    await pinCodes(t, {
      unknown: [setting('no.such.key', '1'), 40],
      "the broker's name for it": [setting('log.retention.ms', '1'), 40],
      dropped: [setting('message.format.version', '3.0'), 40],
      null: [setting('retention.ms', null), 40],
      empty: [setting('retention.ms', ''), 40],
      'not a number': [setting('retention.ms', 'soon'), 40],
      'a fraction': [setting('retention.ms', '1.5'), 40],
      'below its least': [setting('retention.ms', '-2'), 40],
      'beyond 64 bits': [setting('retention.ms', '9223372036854775808'), 40],
      'beyond 32 bits': [setting('max.message.bytes', '2147483648'), 40],
      'a small segment': [setting('segment.bytes', '1048575'), 40],
      'not a choice': [setting('compression.type', 'GZIP'), 40],
      'not in the list': [setting('cleanup.policy', 'compact,shred'), 40],
      'not a boolean': [setting('preallocate', 'yes'), 40],
      'a ratio over 1': [setting('min.cleanable.dirty.ratio', '1.5'), 40],
      'remote storage': [setting('remote.storage.enable', 'true'), 40],
      'lags crossed': [
        {
          configs: [
            { name: 'min.compaction.lag.ms', value: '9' },
            { name: 'max.compaction.lag.ms', value: '5' },
          ],
        },
        40,
      ],
    });
    await assertAbsent(t, t.name('unknown'));
  }),

  scenario('an untidy value is echoed as it came, and described in its plain form', async (t) => {
    await pinCases<[string, string], string | null | undefined>(
      {
        'the smallest segment': [['segment.bytes', '1048576'], '1048576'],
        'the largest long': [['retention.ms', '9223372036854775807'], '9223372036854775807'],
        spaces: [['retention.ms', ' 5 '], '5'],
        'a plus': [['retention.ms', '+5'], '5'],
        capitals: [['preallocate', 'FALSE'], 'false'],
        list: [['cleanup.policy', 'compact, delete'], 'compact,delete'],
        'empty list': [['cleanup.policy', ''], ''],
        'whole ratio': [['min.cleanable.dirty.ratio', '1'], '1.0'],
      },
      async ([key, value], label) => {
        const name = t.name(label.replace(/\W/g, '-'));
        const created = await create(t, { name, ...setting(key, value) });
        assert.equal(created.configs?.find((config) => config.name === key)?.value, value);
        await t.awaitTopic(name);
        const resources = [{ resourceType: 2, resourceName: name, configurationKeys: [key] }];
        return only(only((await t.call(DescribeConfigs, 4, { resources })).results).configs).value;
      },
    );
  }),

  scenario('of a setting that is given twice, the last value counts', async (t) => {
    const configs = ['1000', '2000'].map((value) => ({ name: 'retention.ms', value }));
    const reply = await create(t, { name: t.name('topic'), configs });
    assert.equal(reply.configs?.find(({ name }) => name === 'retention.ms')?.value, '2000');
  }),

  scenario('a name that is given twice gives 42, and its neighbours go on', async (t) => {
    const topics = ['twice', 'once', 'twice', 'a b'].map((label) => ({ name: t.name(label), ...ONE }));
    const reply = await t.call(CreateTopics, 7, { topics });
    assert.deepEqual(
      new Set(reply.topics.map(({ name, errorCode }) => [name, errorCode])),
      new Set([
        [t.name('twice'), 42],
        [t.name('once'), 0],
        [t.name('a b'), 17],
      ]),
    );
    await assertAbsent(t, t.name('twice'));
  }),

  scenario('validateOnly answers in full and creates nothing', async (t) => {
    const name = t.name('topic');
    const reply = await create(t, { name, numPartitions: 4 }, { validateOnly: true });
    assert.deepEqual([reply.errorCode, reply.numPartitions], [0, 4]);
    await assertAbsent(t, name);
  }),

  scenario('a request with no topics gets an empty reply', async (t) => {
    for (const version of [2, 7]) assert.deepEqual((await t.call(CreateTopics, version, {})).topics, []);
  }),
];
