/** The routes for topics, and for the settings of topics, groups and brokers. */
import {
  alterGroupSettings,
  alterTopicSettings,
  describeBrokerSettings,
  describeGroupSettings,
  describeTopicSettings,
} from '../../../admin/local/settings.ts';
import { deleteTopic, growTopic } from '../../../admin/local/topic-changes.ts';
import { describeSegments, describeTopic, listTopics } from '../../../admin/local/topic-details.ts';
import { SettingType } from '../../../config/definition.ts';
import { ConfigSource } from '../../../config/described-setting.ts';
import type { Router } from '../router.ts';
import { booleanParameter, Done, integerParameter, z } from '../schemas.ts';
import {
  type AdminContext,
  Int64,
  namesOf,
  PARTITION_OFFSETS,
  PARTITION_PATH,
  Problem,
  TOPIC_PATH,
} from './common.ts';

const RecordCount = z.int().nullable().describe('The records that a read_committed consumer would get.');
const SizeBytes = z.int().nullable().describe("The size of the leaders' segments, without their indexes.");

const TOPIC_FIELDS = {
  topic: z.string(),
  id: z.string(),
  isInternal: z.boolean(),
  isCompacted: z
    .boolean()
    .describe("Whether the topic's own `cleanup.policy`, or else the broker's, has `compact`."),
  replicas: z.int(),
  records: RecordCount,
  sizeBytes: SizeBytes,
  problem: Problem,
  underReplicatedPartitions: z.int(),
  config: z.record(z.string(), z.string()).describe('The settings that are set on the topic itself.'),
};

const TopicSummary = z.object({ ...TOPIC_FIELDS, partitions: z.int() }).openapi('TopicSummary');

const Partition = z.object({
  partition: z.int(),
  leader: z.int().nullable(),
  replicas: z.array(z.int()),
  isr: z.array(z.int()),
  ...PARTITION_OFFSETS,
  records: RecordCount,
  sizeBytes: SizeBytes,
  segments: z.int().nullable(),
});

const TopicDetails = z.object({ ...TOPIC_FIELDS, partitions: z.array(Partition) }).openapi('TopicDetails');

const Segment = z.object({
  baseOffset: z.int(),
  sizeBytes: z.int(),
  records: RecordCount,
  maxTimestamp: Int64.nullable(),
  isActive: z.boolean(),
  isCompacted: z.boolean(),
});

const SOURCED_VALUE = {
  name: z.string(),
  value: z.string().nullable().describe('It is null for a secret.'),
  source: z.enum(namesOf(ConfigSource)),
};

const Settings = z.array(
  z
    .object({
      ...SOURCED_VALUE,
      type: z.enum(namesOf(SettingType)).nullable(),
      isReadOnly: z.boolean(),
      isSensitive: z.boolean(),
      documentation: z.string().nullable().describe('What the setting does in Ottla.'),
      synonyms: z
        .array(z.object(SOURCED_VALUE))
        .describe('Every value that could apply, in order of precedence.'),
    })
    .openapi('Setting'),
);

const NOT_A_VALUE = 'expected a string, a boolean, or a number up to 2^53; send a larger one as a string';
const ExactNumber = z
  .number()
  .min(Number.MIN_SAFE_INTEGER, NOT_A_VALUE)
  .max(Number.MAX_SAFE_INTEGER, NOT_A_VALUE);
const SettingValue = z.union([z.string(), ExactNumber, z.boolean()], { error: NOT_A_VALUE });

const SettingChanges = z
  .record(z.string(), SettingValue.nullable())
  .describe('A null value returns a setting to its default.');

export function topicRoutes(router: Router, { kit, use, read }: AdminContext): void {
  router.json(
    {
      name: 'listTopics',
      method: 'get',
      path: '/api/topics',
      summary: 'List the topics, with their counts',
      query: { internal: booleanParameter().default(false).describe("Include Kafka's internal topics.") },
      response: z.object({ topics: z.array(TopicSummary) }),
    },
    async ({ query, signal }) => ({ topics: await listTopics(await read(signal), query.internal) }),
  );
  router.json(
    {
      name: 'createTopic',
      method: 'post',
      path: '/api/topics',
      summary: 'Create a topic',
      body: z.strictObject({
        name: z.string(),
        partitions: z.number().optional().describe("The default is the broker's `num.partitions`."),
        replicas: z.number().optional().describe('The default is one on each broker, up to 3.'),
        config: z.record(z.string(), SettingValue).optional(),
      }),
      response: Done,
    },
    async ({ body: { name, ...options } }) => (await kit.createTopic(name, options), {}),
  );
  router.json(
    {
      name: 'purgeTopic',
      method: 'post',
      path: '/api/topics/{topic}/purge',
      summary: "Delete all of a topic's records",
      params: TOPIC_PATH,
      response: Done,
    },
    async ({ params }) => (await kit.purge(params.topic), {}),
  );
  router.json(
    {
      name: 'describeTopic',
      method: 'get',
      path: '/api/topics/{topic}',
      summary: 'Describe a topic and its partitions',
      params: TOPIC_PATH,
      query: {
        counts: booleanParameter()
          .default(true)
          .describe('With false, `records` is null, and the answer waits for no count.'),
      },
      response: TopicDetails,
    },
    async ({ params, query, signal }) => describeTopic(await read(signal), params.topic, query.counts),
  );
  router.json(
    {
      name: 'deleteTopic',
      method: 'delete',
      path: '/api/topics/{topic}',
      summary: 'Delete a topic',
      params: TOPIC_PATH,
      response: Done,
    },
    ({ params }) => use(async (view) => (await deleteTopic(view, params.topic), {})),
  );
  router.json(
    {
      name: 'addPartitions',
      method: 'post',
      path: '/api/topics/{topic}/partitions',
      summary: 'Add partitions to a topic',
      params: TOPIC_PATH,
      body: z.strictObject({
        count: z.int32().describe('The number of partitions that the topic has afterwards.'),
      }),
      response: Done,
    },
    ({ params, body }) => use(async (view) => (await growTopic(view, params.topic, body.count), {})),
  );
  router.json(
    {
      name: 'describeSegments',
      method: 'get',
      path: '/api/topics/{topic}/partitions/{partition}/segments',
      summary: "List the segments of a partition's leader",
      params: PARTITION_PATH,
      response: z.object({ segments: z.array(Segment) }),
    },
    async ({ params, signal }) => ({
      segments: await describeSegments(await read(signal), params.topic, params.partition),
    }),
  );
  router.json(
    {
      name: 'describeTopicSettings',
      method: 'get',
      path: '/api/topics/{topic}/settings',
      summary: "List a topic's settings, with their sources",
      params: TOPIC_PATH,
      response: z.object({ settings: Settings }),
    },
    ({ params }) => use(async (view) => ({ settings: await describeTopicSettings(view, params.topic) })),
  );
  router.json(
    {
      name: 'alterTopicSettings',
      method: 'patch',
      path: '/api/topics/{topic}/settings',
      summary: "Change some of a topic's settings",
      params: TOPIC_PATH,
      body: z.strictObject({ config: SettingChanges }),
      response: z.object({ settings: Settings }),
    },
    ({ params, body }) =>
      use(async (view) => {
        await alterTopicSettings(view, params.topic, body.config);
        return { settings: await describeTopicSettings(view, params.topic) };
      }),
  );
  router.json(
    {
      name: 'describeGroupSettings',
      method: 'get',
      path: '/api/groups/settings',
      summary: "List a group's settings, with their sources",
      query: { group: z.string().min(1) },
      response: z.object({ settings: Settings }),
    },
    ({ query }) => use(async (view) => ({ settings: await describeGroupSettings(view, query.group) })),
  );
  router.json(
    {
      name: 'configureGroup',
      method: 'patch',
      path: '/api/groups/settings',
      summary: "Change some of a group's settings",
      description: 'The group need not exist yet.',
      body: z.strictObject({ group: z.string().min(1), config: SettingChanges }),
      response: z.object({ settings: Settings }),
    },
    ({ body }) =>
      use(async (view) => {
        await alterGroupSettings(view, body.group, body.config);
        return { settings: await describeGroupSettings(view, body.group) };
      }),
  );
  router.json(
    {
      name: 'describeBrokerSettings',
      method: 'get',
      path: '/api/settings',
      summary: "List a broker's settings, with their sources",
      query: { node: integerParameter().optional().describe('The default is any running node.') },
      response: z.object({ node: z.int(), settings: Settings }),
    },
    ({ query }) => use((view) => describeBrokerSettings(view, query.node)),
  );
}
