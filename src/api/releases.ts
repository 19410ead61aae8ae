/**
 * What each older release of Kafka advertises to clients, with its default settings. The facts are the ApiVersions
 * responses of one real broker of each line: with ZooKeeper up to 3.5, and with KRaft from 3.6, when KRaft had gained
 * the last of the requests for clients. Telemetry is counted from 3.7, although a broker offers it only with a plugin.
 */
import { KAFKA_VERSIONS, type OlderKafkaVersion } from '../config/kafka-version.ts';
import { ELIGIBLE_LEADERS_FEATURE, type LevelRange } from '../metadata/features.ts';

export interface ReleaseFeature extends LevelRange {
  /** The level that a new cluster finalizes. 0 means that the feature is off. */
  readonly level: number;
}

export interface Release {
  /** The highest version of each request that differs from the newest release's, by the request's name. */
  readonly requests: Readonly<Record<string, number>>;
  /** The features that differ from the newest release's. Null means that the release has no such feature. */
  readonly features: Readonly<Record<string, ReleaseFeature | null>>;
}

/** The highest version of a request that the release does not have. */
export const ABSENT = -1;

/** Each row holds only what differs from the row above it. The first row differs from 4.4. */
// prettier-ignore
const CHANGES: Readonly<Record<OlderKafkaVersion, Partial<Release>>> = {
  '4.3': {
    requests: {
      ApiVersions: 4, TxnOffsetCommit: 5, DeleteGroups: 2, StreamsGroupHeartbeat: 0, StreamsGroupDescribe: 0,
      StreamsGroupTopologyDescriptionUpdate: ABSENT, UnregisterController: ABSENT,
    },
    features: {
      'metadata.version': { min: 7, max: 30, level: 30 }, 'share.version': { min: 0, max: 1, level: 1 },
    },
  },
  '4.2': {
    requests: { DescribeLogDirs: 4 },
    features: { 'metadata.version': { min: 7, max: 29, level: 29 } },
  },
  '4.1': {
    requests: {
      ListOffsets: 10, OffsetCommit: 9, OffsetFetch: 9, WriteTxnMarkers: 1, ShareFetch: 1, ShareAcknowledge: 1,
      AddRaftVoter: 0, WriteShareGroupState: 0, ReadShareGroupStateSummary: 0, StreamsGroupHeartbeat: ABSENT,
      StreamsGroupDescribe: ABSENT, DescribeShareGroupOffsets: 0,
    },
    features: {
      'metadata.version': { min: 7, max: 27, level: 27 }, 'share.version': { min: 0, max: 1, level: 0 },
      'streams.version': null,
    },
  },
  '4.0': {
    requests: {
      Produce: 12, Fetch: 17, AlterPartitionReassignments: 0, ListTransactions: 1, ListConfigResources: 0,
      ShareGroupHeartbeat: ABSENT, ShareGroupDescribe: ABSENT, ShareFetch: ABSENT, ShareAcknowledge: ABSENT,
      InitializeShareGroupState: ABSENT, ReadShareGroupState: ABSENT, WriteShareGroupState: ABSENT,
      DeleteShareGroupState: ABSENT, ReadShareGroupStateSummary: ABSENT, DescribeShareGroupOffsets: ABSENT,
      AlterShareGroupOffsets: ABSENT, DeleteShareGroupOffsets: ABSENT,
    },
    features: {
      'metadata.version': { min: 7, max: 25, level: 25 }, 'share.version': null,
      [ELIGIBLE_LEADERS_FEATURE]: { min: 0, max: 1, level: 0 },
    },
  },
  '3.9': {
    requests: {
      Produce: 11, ListOffsets: 9, Metadata: 12, DescribeGroups: 5, EndTxn: 4, TxnOffsetCommit: 4,
      UpdateFeatures: 1, DescribeCluster: 1, ConsumerGroupHeartbeat: 0, ConsumerGroupDescribe: 0,
    },
    features: {
      'group.version': null, 'metadata.version': { min: 1, max: 21, level: 21 }, 'transaction.version': null,
      [ELIGIBLE_LEADERS_FEATURE]: null,
    },
  },
  '3.8': {
    requests: {
      Fetch: 16, ListOffsets: 8, FindCoordinator: 5, ApiVersions: 3, DescribeQuorum: 1, AddRaftVoter: ABSENT,
      RemoveRaftVoter: ABSENT,
    },
    features: { 'kraft.version': null, 'metadata.version': { min: 1, max: 20, level: 20 } },
  },
  '3.7': {
    requests: {
      Produce: 10, FindCoordinator: 4, ListGroups: 4, InitProducerId: 4, AddPartitionsToTxn: 4, AddOffsetsToTxn: 3,
      EndTxn: 3, TxnOffsetCommit: 3, ListTransactions: 0, ConsumerGroupDescribe: ABSENT,
      DescribeTopicPartitions: ABSENT,
    },
    features: { 'metadata.version': { min: 1, max: 19, level: 19 } },
  },
  '3.6': {
    requests: {
      Produce: 9, Fetch: 15, OffsetCommit: 8, OffsetFetch: 8, DescribeCluster: 0, ConsumerGroupHeartbeat: ABSENT,
      GetTelemetrySubscriptions: ABSENT, PushTelemetry: ABSENT, ListConfigResources: ABSENT,
    },
    features: { 'metadata.version': { min: 1, max: 14, level: 14 } },
  },
  '3.5': {
    requests: { AddPartitionsToTxn: 3, DescribeQuorum: ABSENT, UnregisterBroker: ABSENT },
    features: { 'metadata.version': null },
  },
  '3.4': {
    requests: { Fetch: 13, ListOffsets: 7 },
  },
  '3.3': {},
  '3.2': {
    requests: {
      DescribeAcls: 2, CreateAcls: 2, DeleteAcls: 2, DescribeLogDirs: 3, CreateDelegationToken: 2,
      DescribeDelegationToken: 2, UpdateFeatures: 0,
    },
  },
  '3.1': {
    requests: { JoinGroup: 7, LeaveGroup: 4, DescribeLogDirs: 2 },
  },
  '3.0': {
    requests: { Fetch: 12, Metadata: 11 },
  },
  '2.8': {
    requests: {
      ListOffsets: 6, OffsetFetch: 7, FindCoordinator: 3, DescribeTransactions: ABSENT, ListTransactions: ABSENT,
    },
  },
};

export function releaseOf(version: OlderKafkaVersion): Release {
  const [, ...older] = KAFKA_VERSIONS;
  const rows = older.slice(0, older.indexOf(version) + 1).map((each) => CHANGES[each]);
  return {
    requests: Object.fromEntries(rows.flatMap(({ requests = {} }) => Object.entries(requests))),
    features: Object.fromEntries(rows.flatMap(({ features = {} }) => Object.entries(features))),
  };
}
