/**
 * State that Kafka keeps in its directory and that Ottla never writes in these tests. Ottla must preserve it, although
 * it uses little of it.
 */
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { DescribeConfigs } from '../../../src/protocol/messages/describe-configs.ts';
import { ApiVersions } from '../../../src/protocol/messages/api-versions.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { until } from '../../harness/wait.ts';
import { jarApis } from '../../kafka/jar-apis.ts';
import { commit } from '../../scenarios/group/offsets.ts';

const Resource = { broker: 4, group: 32 };
const MEMBER_ID = 'Y29tcGF0LW1lbWJlci0wMQ';

const apiNamed = jarApis();

function show(reply: unknown): string {
  return inspect(reply, { depth: null, breakLength: Infinity, compact: true, sorted: true });
}

async function succeed<Response>(
  t: Context,
  name: string,
  version: number,
  request: object,
): Promise<Response> {
  const reply = await t.call(apiNamed<Response>(name), version, request);
  assert.doesNotMatch(show(reply), /errorCode: [^0]/, `${name} failed: ${show(reply)}`);
  return reply;
}

/** Joins a consumer group, sends heartbeats until the member has partitions, and leaves. */
async function join(t: Context, groupId: string, topic: Topic): Promise<void> {
  const member = {
    groupId,
    memberId: MEMBER_ID,
    memberEpoch: 0,
    subscribedTopicNames: [topic.name],
    rebalanceTimeoutMs: 60_000,
    topicPartitions: [],
  };
  type Reply = { memberEpoch: number; assignment: { topicPartitions: unknown[] } | null };
  const heartbeat = async (): Promise<Reply> => {
    const reply = await succeed<Reply>(t, 'ConsumerGroupHeartbeat', 1, member);
    member.memberEpoch = reply.memberEpoch;
    return reply;
  };
  await until(`partitions in ${groupId}`, heartbeat, ({ assignment }) =>
    Boolean(assignment?.topicPartitions.length),
  );
  await succeed(t, 'ConsumerGroupHeartbeat', 1, { ...member, memberEpoch: -1 });
}

export async function addKafkaOnly(t: Context, topic: Topic): Promise<void> {
  await succeed(t, 'IncrementalAlterConfigs', 1, {
    resources: [
      {
        resourceType: Resource.broker,
        resourceName: '',
        configs: [{ name: 'max.connections', value: '4321' }],
      },
      {
        resourceType: Resource.group,
        resourceName: 'modern',
        configs: [{ name: 'consumer.session.timeout.ms', value: '54321' }],
      },
    ],
  });
  await join(t, 'modern', topic);
  assert.deepEqual(await commit(t, 'modern', [[topic, [{ committedOffset: 23 }]]]), [0]);
}

/** Returns Kafka's own description of that state, and fails if a part is missing. */
export async function describeKafkaOnly(t: Context): Promise<Record<string, string>> {
  const ask = (name: string, version: number, request: object) => (): Promise<unknown> =>
    t.call(apiNamed(name), version, request);
  const config = (resourceType: number, resourceName: string, key: string) => (): Promise<unknown> =>
    t.call(DescribeConfigs, 4, { resources: [{ resourceType, resourceName, configurationKeys: [key] }] });
  const features = async (): Promise<string[]> => {
    const reply = await t.call(ApiVersions, 3, { clientSoftwareName: 'compat', clientSoftwareVersion: '1' });
    return reply.finalizedFeatures.map(({ name, maxVersionLevel }) => `${name}=${maxVersionLevel}`).sort();
  };
  const questions: Record<string, [() => Promise<unknown>, string]> = {
    features: [features, 'metadata.version=33'],
    'cluster config': [config(Resource.broker, '', 'max.connections'), "'4321'"],
    'group config': [config(Resource.group, 'modern', 'consumer.session.timeout.ms'), "'54321'"],
    'consumer group': [ask('ConsumerGroupDescribe', 0, { groupIds: ['modern'] }), "groupState: 'Empty'"],
  };
  const answers: Record<string, string> = {};
  for (const [what, [question, sign]] of Object.entries(questions)) {
    answers[what] = await until(
      `Kafka's ${what}`,
      async () => show(await question()),
      (text) => text.includes(sign),
    );
  }
  return answers;
}
