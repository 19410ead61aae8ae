/** The rights that requests about settings and the cluster need. */
import { ResourceType } from '../../../src/metadata/image.ts';
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { ErrorCode } from '../../../src/protocol/errors.ts';
import { AlterClientQuotas } from '../../../src/protocol/messages/alter-client-quotas.ts';
import { AlterConfigs, type AlterConfigsRequest } from '../../../src/protocol/messages/alter-configs.ts';
import { AlterPartitionReassignments } from '../../../src/protocol/messages/alter-partition-reassignments.ts';
import { AlterUserScramCredentials } from '../../../src/protocol/messages/alter-user-scram-credentials.ts';
import { ApiVersions } from '../../../src/protocol/messages/api-versions.ts';
import { CreateAcls } from '../../../src/protocol/messages/create-acls.ts';
import { DeleteAcls } from '../../../src/protocol/messages/delete-acls.ts';
import { DescribeAcls } from '../../../src/protocol/messages/describe-acls.ts';
import { DescribeClientQuotas } from '../../../src/protocol/messages/describe-client-quotas.ts';
import { DescribeCluster } from '../../../src/protocol/messages/describe-cluster.ts';
import { DescribeConfigs } from '../../../src/protocol/messages/describe-configs.ts';
import {
  DescribeLogDirs,
  type DescribeLogDirsRequest,
  type DescribeLogDirsResponse,
} from '../../../src/protocol/messages/describe-log-dirs.ts';
import { DescribeQuorum } from '../../../src/protocol/messages/describe-quorum.ts';
import { DescribeUserScramCredentials } from '../../../src/protocol/messages/describe-user-scram-credentials.ts';
import { ElectLeaders } from '../../../src/protocol/messages/elect-leaders.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import { ListConfigResources } from '../../../src/protocol/messages/list-config-resources.ts';
import { ListPartitionReassignments } from '../../../src/protocol/messages/list-partition-reassignments.ts';
import { SaslAuthenticate } from '../../../src/protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../../src/protocol/messages/sasl-handshake.ts';
import { UpdateFeatures } from '../../../src/protocol/messages/update-features.ts';
import { quotaEntry } from '../../scenarios/support/quotas.ts';
import { type Case, rights, type World } from './rights.ts';
import { ANY_RULE, codesIn, creationOf } from './setup.ts';

const { TOPIC, GROUP, BROKER, CLIENT_METRICS } = ResourceType;

interface Configurable {
  readonly label: string;
  readonly kind: 'TOPIC' | 'GROUP' | 'CLUSTER';
  readonly type: number;
  readonly namesOf: (world: World) => string[];
  readonly setting: { name: string; value: string };
}

const CONFIGURABLES: Configurable[] = [
  {
    label: 'of topics',
    kind: 'TOPIC',
    type: TOPIC,
    namesOf: ({ topics }) => topics.map(({ name }) => name),
    setting: { name: 'retention.ms', value: '-1' },
  },
  {
    label: 'of groups',
    kind: 'GROUP',
    type: GROUP,
    namesOf: ({ groupIds }) => groupIds,
    setting: { name: 'consumer.session.timeout.ms', value: '50000' },
  },
  {
    label: 'of brokers',
    kind: 'CLUSTER',
    type: BROKER,
    namesOf: ({ t }) => [String(t.target.nodeId)],
    setting: { name: 'message.max.bytes', value: '2000000' },
  },
  {
    label: 'of client metrics',
    kind: 'CLUSTER',
    type: CLIENT_METRICS,
    namesOf: ({ groupIds }) => groupIds,
    setting: { name: 'interval.ms', value: '5000' },
  },
];

function configCases({ label, kind, type, namesOf, setting }: Configurable): Case[] {
  const resourcesOf = (world: World): { resourceType: number; resourceName: string }[] =>
    namesOf(world).map((resourceName) => ({ resourceType: type, resourceName }));
  // A change to the broker would reach the other cases.
  const alteration = (world: World): Init<AlterConfigsRequest> => ({
    resources: resourcesOf(world).map((resource) => ({ ...resource, configs: [setting] })),
    validateOnly: kind === 'CLUSTER',
  });
  return [
    rights(
      DescribeConfigs,
      [`DESCRIBE_CONFIGS ${kind}`],
      (world) => ({
        resources: resourcesOf(world).map((resource) => ({ ...resource, configurationKeys: [setting.name] })),
      }),
      { label },
    ),
    rights(AlterConfigs, [`ALTER_CONFIGS ${kind}`], alteration, { label }),
    rights(IncrementalAlterConfigs, [`ALTER_CONFIGS ${kind}`], alteration, { label }),
  ];
}

const logDirs = ({ topics }: World): Init<DescribeLogDirsRequest> => ({
  topics: topics.map(({ name }) => ({ topic: name, partitions: [0] })),
});

const namesInDirs = ({ results }: DescribeLogDirsResponse): string[] =>
  results.flatMap(({ topics }) => topics.map(({ name }) => name)).sort();

const CREDENTIAL = {
  mechanism: 1,
  iterations: 4096,
  salt: Buffer.alloc(16, 1),
  saltedPassword: Buffer.alloc(32, 2),
};

export const ADMIN_CASES: Case[] = [
  ...CONFIGURABLES.flatMap(configCases),
  rights(ApiVersions, [], () => ({ clientSoftwareName: 'compat', clientSoftwareVersion: '1' }), {
    view: codesIn,
  }),
  rights(SaslHandshake, [], () => ({ mechanism: 'PLAIN' }), { tolerates: [34], versions: [0, 1] }),
  rights(SaslAuthenticate, [], () => ({}), { tolerates: [34] }),
  rights(DescribeCluster, [], () => ({ includeClusterAuthorizedOperations: true })),
  rights(ListConfigResources, ['DESCRIBE_CONFIGS CLUSTER'], ({ version }) =>
    version > 0 ? { resourceTypes: [BROKER] } : {},
  ),
  rights(DescribeLogDirs, ['DESCRIBE CLUSTER'], logDirs, { versions: [3, Infinity], view: namesInDirs }),
  rights(DescribeLogDirs, ['DESCRIBE CLUSTER'], logDirs, {
    label: 'without a code',
    versions: [1, 2],
    omits: 'CLUSTER',
    view: namesInDirs,
  }),
  rights(
    DescribeQuorum,
    ['DESCRIBE CLUSTER'],
    () => ({ topics: [{ topicName: '__cluster_metadata', partitions: [{ partitionIndex: 0 }] }] }),
    { view: codesIn },
  ),
  rights(UpdateFeatures, ['ALTER CLUSTER'], () => ({
    timeoutMs: 30_000,
    featureUpdates: [{ feature: 'group.version', maxVersionLevel: 1 }],
  })),
  rights(AlterPartitionReassignments, ['ALTER CLUSTER'], ({ t, topics }) => ({
    topics: topics.map(({ name }) => ({
      name,
      partitions: [{ partitionIndex: 0, replicas: [t.target.nodeId] }],
    })),
  })),
  rights(ListPartitionReassignments, ['DESCRIBE CLUSTER'], ({ topics }) => ({
    topics: topics.map(({ name }) => ({ name, partitionIndexes: [0] })),
  })),
  rights(
    ElectLeaders,
    ['ALTER CLUSTER'],
    ({ topics }) => ({ topicPartitions: topics.map(({ name }) => ({ topic: name, partitions: [0] })) }),
    { tolerates: [ErrorCode.ELECTION_NOT_NEEDED] },
  ),
  rights(CreateAcls, ['ALTER CLUSTER'], ({ topics }) => ({
    creations: topics.map(({ name }) => creationOf('User:nobody', ['READ', 'TOPIC', name])),
  })),
  rights(DescribeAcls, ['DESCRIBE CLUSTER'], ({ topic }) => ({
    ...ANY_RULE,
    resourceNameFilter: topic.name,
  })),
  rights(DeleteAcls, ['ALTER CLUSTER'], ({ topics }) => ({
    filters: topics.map(({ name }) => ({ ...ANY_RULE, resourceNameFilter: name })),
  })),
  rights(DescribeClientQuotas, ['DESCRIBE_CONFIGS CLUSTER'], ({ t }) => ({
    components: [{ entityType: 'user', matchType: 0, match: t.name('user') }],
  })),
  rights(AlterClientQuotas, ['ALTER_CONFIGS CLUSTER'], ({ t }) => ({
    entries: [quotaEntry({ user: t.name('user') }, { producer_byte_rate: 1000 })],
  })),
  rights(
    DescribeUserScramCredentials,
    ['DESCRIBE CLUSTER'],
    ({ t }) => ({ users: [{ name: t.name('user') }] }),
    { tolerates: [91] },
  ),
  rights(AlterUserScramCredentials, ['ALTER CLUSTER'], ({ t }) => ({
    upsertions: [{ name: t.name('user'), ...CREDENTIAL }],
  })),
];
