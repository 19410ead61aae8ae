/** What the tests ask of the cluster, and look up on its disks. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Api, Init } from '../../src/protocol/codec/schema.ts';
import { errorNameOf } from '../../src/protocol/errors.ts';
import { AlterPartitionReassignments } from '../../src/protocol/messages/alter-partition-reassignments.ts';
import { AlterReplicaLogDirs } from '../../src/protocol/messages/alter-replica-log-dirs.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DescribeLogDirs } from '../../src/protocol/messages/describe-log-dirs.ts';
import { DescribeQuorum } from '../../src/protocol/messages/describe-quorum.ts';
import { ElectLeaders } from '../../src/protocol/messages/elect-leaders.ts';
import {
  Fetch,
  type FetchPartition,
  type FetchRequest,
  type PartitionData,
} from '../../src/protocol/messages/fetch.ts';
import { Metadata, type MetadataResponsePartition } from '../../src/protocol/messages/metadata.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { METADATA_TOPIC } from '../../src/protocol/topic-name.ts';
import { until } from '../harness/wait.ts';
import { withWire } from '../harness/wire.ts';
import { batch } from '../scenarios/support/batches.ts';
import type { QuorumCluster } from './cluster.ts';

const TIMEOUT_MS = 30_000;

/** The cluster as one broker shows it. */
export class View {
  readonly #cluster: QuorumCluster;
  readonly #brokerId: number;

  constructor(cluster: QuorumCluster, brokerId: number) {
    this.#cluster = cluster;
    this.#brokerId = brokerId;
  }

  call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version: number = api.request.maxVersion,
  ): Promise<Response> {
    const address = this.#cluster.address(this.#brokerId);
    return withWire(address, (wire) => wire.call(api, version, request));
  }

  /** Creates a topic from a list of replicas for each partition, with `min.insync.replicas=2` and no retention. */
  async createTopic(name: string, replicas: number[][]): Promise<void> {
    const assignments = replicas.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds }));
    const configs = [
      { name: 'min.insync.replicas', value: '2' },
      { name: 'retention.ms', value: '-1' },
    ];
    const topics = [{ name, numPartitions: -1, replicationFactor: -1, assignments, configs }];
    const [result] = (await this.call(CreateTopics, { topics, timeoutMs: TIMEOUT_MS })).topics;
    if (result?.errorCode) throw new Error(`${errorNameOf(result.errorCode)}: ${result.errorMessage}`);
  }

  async partitions(name: string): Promise<MetadataResponsePartition[]> {
    const { topics } = await this.call(Metadata, { topics: [{ name }], allowAutoTopicCreation: false });
    return topics[0]!.partitions.toSorted((one, other) => one.partitionIndex - other.partitionIndex);
  }

  untilInSync(name: string): Promise<unknown> {
    return until(
      `${name} to be in sync`,
      () => this.partitions(name),
      (all) => all.length > 0 && all.every((each) => each.isrNodes.length === each.replicaNodes.length),
    );
  }

  /** Moves the leadership with a reassignment that only reorders the replicas, followed by a preferred election. */
  async makeLeader(name: string, leaderId: number): Promise<void> {
    await this.untilInSync(name);
    const partitions = (await this.partitions(name)).map(({ partitionIndex, replicaNodes }) => ({
      partitionIndex,
      replicas: [...new Set([leaderId, ...replicaNodes])],
    }));
    await this.call(AlterPartitionReassignments, { topics: [{ name, partitions }], timeoutMs: TIMEOUT_MS });
    const topicPartitions = [
      { topic: name, partitions: partitions.map(({ partitionIndex }) => partitionIndex) },
    ];
    // On a busy machine the replica may drop out of the ISR for a moment.
    const elect = async (): Promise<number[]> => {
      await this.call(ElectLeaders, { topicPartitions, timeoutMs: TIMEOUT_MS });
      return (await this.partitions(name)).map((partition) => partition.leaderId);
    };
    await until(`${leaderId} to lead ${name}`, elect, (leaderIds) =>
      leaderIds.every((id) => id === leaderId),
    );
  }

  async featureLevels(): Promise<Record<string, number>> {
    const { finalizedFeatures } = await this.call(ApiVersions, {
      clientSoftwareName: 'a',
      clientSoftwareVersion: '1',
    });
    return Object.fromEntries(finalizedFeatures.map(({ name, maxVersionLevel }) => [name, maxVersionLevel]));
  }

  /** Writes one batch to the first partition, which this broker must lead or be about to. */
  async produce(name: string, ...values: string[]): Promise<void> {
    const topicData = [{ name, partitionData: [{ index: 0, records: batch(values) }] }];
    await until(
      `a write to ${name}`,
      () => this.call(Produce, { acks: -1, timeoutMs: TIMEOUT_MS, topicData }, 9),
      ({ responses }) => responses[0]?.partitionResponses[0]?.errorCode === 0,
    );
  }

  async fetch(
    topic: string,
    wanted: Init<FetchPartition> = {},
    request: Init<FetchRequest> = {},
    version = 12,
  ): Promise<PartitionData> {
    const topics = [{ topic, partitions: [{ partitionMaxBytes: 1000, ...wanted }] }];
    return (await this.call(Fetch, { ...request, topics }, version)).responses[0]!.partitions[0]!;
  }

  /** Moves this broker's replica of the first partition to a log directory, and waits until it is there. */
  async moveReplica(name: string, path: string): Promise<void> {
    await this.call(AlterReplicaLogDirs, { dirs: [{ path, topics: [{ name, partitions: [0] }] }] });
    await until(
      `${name} to be in ${path}`,
      () => this.call(DescribeLogDirs, { topics: [{ topic: name, partitions: [0] }] }),
      ({ results }) => results.every(({ logDir, topics }) => topics.length === Number(logDir === path)),
    );
  }

  async quorum(): Promise<{ leaderId: number; observerIds: number[] }> {
    const topics = [{ topicName: METADATA_TOPIC, partitions: [{ partitionIndex: 0 }] }];
    const { leaderId, observers } = (await this.call(DescribeQuorum, { topics })).topics[0]!.partitions[0]!;
    return { leaderId, observerIds: observers.map(({ replicaId }) => replicaId) };
  }
}

/** Returns the bytes of a partition's segments, concatenated. */
export function logBytes(dataDir: string, partition: string): Buffer {
  const directory = join(dataDir, partition);
  const names = readdirSync(directory).filter((name) => name.endsWith('.log'));
  return Buffer.concat(names.sort().map((name) => readFileSync(join(directory, name))));
}
