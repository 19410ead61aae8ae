import type { DynamicSettings } from '../config/broker-config.ts';
import type {
  ConfigRecord,
  PartitionChangeRecord,
  PartitionRecord,
  RegisterBrokerRecord,
} from '../protocol/messages/metadata-records.ts';
import type { LogRecord } from '../protocol/records/batch.ts';
import { ControlType, controlTypeOf } from '../protocol/records/control.ts';
import type { Uuid } from '../protocol/uuid.ts';
import { Acls } from './acls.ts';
import { ScramCredentials } from './credentials.ts';
import { DelegationTokens } from './delegation-tokens.ts';
import { ClientQuotas } from './quotas.ts';
import { MetadataVersion, type MetadataRecord, metadataRecord } from './records.ts';

/** This feature's level is kept in a control record of the log, and never in a FeatureLevelRecord (KIP-853). */
export const KRAFT_FEATURE = 'kraft.version';

export const NO_LEADER = -1;
/** The `leader` of a PartitionChangeRecord that does not change the leader. */
const NO_LEADER_CHANGE = -2;

export const NO_ELIGIBLE_LEADERS = { eligibleLeaderReplicas: [], lastKnownElr: [] } as const;

/** The directory id of a replica whose broker has not yet chosen a log directory for it (KIP-858). */
export const UNASSIGNED_DIRECTORY: Uuid = 'AAAAAAAAAAAAAAAAAAAAAQ';

export const ResourceType = { TOPIC: 2, BROKER: 4, BROKER_LOGGER: 8, CLIENT_METRICS: 16, GROUP: 32 } as const;

export type PartitionState = Readonly<PartitionRecord>;
export type BrokerState = Readonly<RegisterBrokerRecord>;

export interface Topic {
  readonly name: string;
  readonly id: Uuid;
  /** The topic's partitions, by partition index. */
  readonly partitions: readonly PartitionState[];
}

const NO_CONFIGS: ReadonlyMap<string, string> = new Map();

/**
 * The cluster's brokers, topics, configs, features, ACLs, credentials and quotas, as the metadata log
 * describes them. The image changes only by replaying that log's records. Unlike Kafka's immutable
 * MetadataImage, it is updated in place, and `apply` collects the changed topics in place of a MetadataDelta.
 */
export class MetadataImage {
  readonly acls = new Acls();
  readonly credentials = new ScramCredentials();
  readonly delegationTokens = new DelegationTokens();
  readonly quotas = new ClientQuotas();
  readonly #brokers = new Map<number, BrokerState>();
  readonly #topicsByName = new Map<string, Topic>();
  readonly #topicsById = new Map<Uuid, Topic & { partitions: PartitionState[] }>();
  /**
   * The configs of each resource, keyed by `type:name`. A change replaces the resource's map, so a caller may
   * keep a map that it has read.
   */
  readonly #configs = new Map<string, ReadonlyMap<string, string>>();
  readonly #features = new Map<string, number>();
  /** The features that a record has set to level 0. Snapshots keep those records, so a feature stays turned off. */
  readonly #disabledFeatures = new Set<string>();
  readonly #featureLimits = new Map<string, number>();
  /**
   * The records of features that Ottla does not implement. They are kept in log order, including removals, so
   * that Kafka reaches the same state when it replays a snapshot that Ottla wrote.
   */
  readonly #carried: MetadataRecord[] = [];
  #nextProducerId = 0n;
  /**
   * The records of an open metadata transaction (KIP-868). They are applied only when the transaction ends.
   */
  #pendingTransaction: MetadataRecord[] | undefined;

  get brokers(): ReadonlyMap<number, BrokerState> {
    return this.#brokers;
  }

  /** The finalized `metadata.version`, or undefined if the cluster has not written its first records yet. */
  get metadataVersion(): number | undefined {
    return this.#features.get('metadata.version');
  }

  /** The finalized features and their levels. */
  get features(): ReadonlyMap<string, number> {
    return this.#features;
  }

  /** Returns a feature's finalized level, or 0 if the feature is not finalized. */
  featureLevel(name: string): number {
    return Math.min(this.#features.get(name) ?? 0, this.#featureLimits.get(name) ?? Infinity);
  }

  /** Makes `featureLevel` return at most this level, for `kafkaVersion`. The image's records keep the stored level. */
  limitFeature(name: string, maxLevel: number): void {
    this.#featureLimits.set(name, maxLevel);
  }

  /** Whether a feature has been given any level, including 0, or is held at 0 by `limitFeature`. */
  hasFeatureRecord(name: string): boolean {
    return (
      this.#features.has(name) || this.#disabledFeatures.has(name) || this.#featureLimits.get(name) === 0
    );
  }

  get supportsDirectoryAssignment(): boolean {
    return (this.metadataVersion ?? 0) >= MetadataVersion.DIRECTORIES;
  }

  get nextProducerId(): bigint {
    return this.#nextProducerId;
  }

  get isInTransaction(): boolean {
    return this.#pendingTransaction !== undefined;
  }

  topics(): Iterable<Topic> {
    return this.#topicsByName.values();
  }

  topic(name: string): Topic | undefined {
    return this.#topicsByName.get(name);
  }

  topicById(id: Uuid): Topic | undefined {
    return this.#topicsById.get(id);
  }

  configs(resourceType: number, name: string): ReadonlyMap<string, string> {
    return this.#configs.get(`${resourceType}:${name}`) ?? NO_CONFIGS;
  }

  /** Returns the names of the resources of this type that have at least one stored config. */
  configuredResourceNames(resourceType: number): string[] {
    const prefix = `${resourceType}:`;
    return [...this.#configs.keys()].flatMap((key) =>
      key.startsWith(prefix) ? key.slice(prefix.length) : [],
    );
  }

  brokerSettings(nodeId: number): DynamicSettings {
    return {
      cluster: this.configs(ResourceType.BROKER, ''),
      own: this.configs(ResourceType.BROKER, String(nodeId)),
    };
  }

  /** Returns the unfenced brokers, which are the brokers that clients are told about. */
  liveBrokers(): BrokerState[] {
    return [...this.#brokers.values()].filter((broker) => !broker.fenced);
  }

  /** Yields the records that rebuild this image from an empty one. They are the content of a snapshot. */
  *records(): Iterable<MetadataRecord> {
    for (const [name, featureLevel] of this.#features)
      if (name !== KRAFT_FEATURE) yield { kind: 'FeatureLevelRecord', body: { name, featureLevel } };
    for (const name of this.#disabledFeatures)
      yield { kind: 'FeatureLevelRecord', body: { name, featureLevel: 0 } };
    for (const body of this.#brokers.values()) yield { kind: 'RegisterBrokerRecord', body };
    for (const { name, id, partitions } of this.topics()) {
      yield { kind: 'TopicRecord', body: { name, topicId: id } };
      for (const body of partitions) yield { kind: 'PartitionRecord', body };
    }
    for (const [key, configs] of this.#configs) {
      const resource = { resourceType: parseInt(key), resourceName: key.slice(key.indexOf(':') + 1) };
      for (const [name, value] of configs) yield { kind: 'ConfigRecord', body: { ...resource, name, value } };
    }
    if (this.#nextProducerId > 0n) {
      yield metadataRecord('ProducerIdsRecord', { brokerId: -1, nextProducerId: this.#nextProducerId });
    }
    for (const part of [this.acls, this.credentials, this.delegationTokens, this.quotas])
      yield* part.records();
    yield* this.#carried;
  }

  /** Empties the image before a snapshot is replayed into it, and adds every removed topic to `changed`. */
  clear(changed: Set<Topic>): void {
    for (const topic of this.topics()) changed.add(topic);
    for (const map of [this.#brokers, this.#topicsByName, this.#topicsById, this.#configs, this.#features])
      map.clear();
    for (const part of [this.acls, this.credentials, this.delegationTokens, this.quotas]) part.clear();
    this.#disabledFeatures.clear();
    this.#carried.length = 0;
    this.#nextProducerId = 0n;
    this.#pendingTransaction = undefined;
  }

  applyControlRecord(record: LogRecord): void {
    if (controlTypeOf(record) !== ControlType.KRAFT_VERSION) return;
    // The value of a KRaftVersionRecord begins | i16 version | i16 kraft.version |.
    const level = record.value && record.value.length >= 4 ? record.value.readInt16BE(2) : 0;
    if (level > 0) this.#features.set(KRAFT_FEATURE, level);
  }

  /** Replays one record, and adds each topic that the record creates, alters or removes to `changed`. */
  apply(record: MetadataRecord, changed?: Set<Topic>): void {
    if (record.kind === 'BeginTransactionRecord') {
      this.#pendingTransaction = [];
    } else if (record.kind === 'EndTransactionRecord' || record.kind === 'AbortTransactionRecord') {
      const pending = record.kind === 'EndTransactionRecord' ? this.#pendingTransaction : undefined;
      this.#pendingTransaction = undefined;
      for (const each of pending ?? []) this.apply(each, changed);
    } else if (this.#pendingTransaction) {
      this.#pendingTransaction.push(record);
    } else {
      const topic = this.#replay(record, changed);
      if (topic) changed?.add(topic);
    }
  }

  #replay({ kind, body }: MetadataRecord, changed?: Set<Topic>): Topic | undefined {
    switch (kind) {
      case 'TopicRecord': {
        const topic = { name: body.name, id: body.topicId, partitions: [] };
        this.#topicsByName.set(topic.name, topic);
        this.#topicsById.set(topic.id, topic);
        return topic;
      }
      case 'RemoveTopicRecord':
        return this.#removeTopic(body.topicId);
      case 'PartitionRecord': {
        const topic = this.#topicsById.get(body.topicId);
        if (topic) topic.partitions[body.partitionId] = body;
        return topic;
      }
      case 'PartitionChangeRecord':
        return this.#changePartition(body);
      case 'ConfigRecord':
        return this.#setConfig(body);
      case 'RegisterBrokerRecord':
        this.#brokers.set(body.brokerId, body);
        break;
      case 'UnregisterBrokerRecord':
        this.#brokers.delete(body.brokerId);
        break;
      case 'BrokerRegistrationChangeRecord':
        if (body.fenced !== 0) this.#changeBroker(body.brokerId, { fenced: body.fenced > 0 });
        if (body.inControlledShutdown > 0) this.#changeBroker(body.brokerId, { inControlledShutdown: true });
        if (body.logDirs.length > 0) this.#changeBroker(body.brokerId, { logDirs: body.logDirs });
        if (body.cordonedLogDirs)
          this.#changeBroker(body.brokerId, { cordonedLogDirs: body.cordonedLogDirs });
        break;
      case 'FenceBrokerRecord':
      case 'UnfenceBrokerRecord':
        this.#changeBroker(body.id, { fenced: kind === 'FenceBrokerRecord' });
        break;
      case 'FeatureLevelRecord':
        if (body.featureLevel === 0) {
          this.#features.delete(body.name);
          this.#disabledFeatures.add(body.name);
        } else {
          this.#features.set(body.name, body.featureLevel);
          this.#disabledFeatures.delete(body.name);
        }
        break;
      case 'ProducerIdsRecord':
        this.#nextProducerId = body.nextProducerId;
        break;
      case 'ClearElrRecord':
        this.#clearEligibleLeaders(body.topicName, changed);
        break;
      case 'AccessControlEntryRecord':
        this.acls.add(body);
        break;
      case 'RemoveAccessControlEntryRecord':
        this.acls.remove(body.id);
        break;
      case 'UserScramCredentialRecord':
        this.credentials.set(body);
        break;
      case 'RemoveUserScramCredentialRecord':
        this.credentials.remove(body.name, body.mechanism);
        break;
      case 'DelegationTokenRecord':
        this.delegationTokens.set(body);
        break;
      case 'RemoveDelegationTokenRecord':
        this.delegationTokens.remove(body.tokenId);
        break;
      case 'ClientQuotaRecord':
        this.quotas.apply(body);
        break;
      case 'carried':
        this.#carried.push({ kind, body });
        break;
    }
    return undefined;
  }

  #removeTopic(id: Uuid): Topic | undefined {
    const topic = this.#topicsById.get(id);
    if (!topic) return undefined;
    this.#topicsById.delete(id);
    this.#topicsByName.delete(topic.name);
    this.#configs.delete(`${ResourceType.TOPIC}:${topic.name}`);
    return topic;
  }

  #changePartition(change: PartitionChangeRecord): Topic | undefined {
    const topic = this.#topicsById.get(change.topicId);
    const before = topic?.partitions[change.partitionId];
    if (!topic || !before) return undefined;
    const bumpsLeaderEpoch = change.leader !== NO_LEADER_CHANGE;
    topic.partitions[change.partitionId] = {
      ...before,
      replicas: change.replicas ?? before.replicas,
      isr: change.isr ?? before.isr,
      removingReplicas: change.removingReplicas ?? before.removingReplicas,
      addingReplicas: change.addingReplicas ?? before.addingReplicas,
      directories: change.directories ?? before.directories,
      eligibleLeaderReplicas: change.eligibleLeaderReplicas ?? before.eligibleLeaderReplicas,
      lastKnownElr: change.lastKnownElr ?? before.lastKnownElr,
      leaderRecoveryState:
        change.leaderRecoveryState < 0 ? before.leaderRecoveryState : change.leaderRecoveryState,
      leader: bumpsLeaderEpoch ? change.leader : before.leader,
      // A PartitionChangeRecord holds no epochs. Every reader of the log increments them itself, and they
      // wrap around like a Java int.
      leaderEpoch: (before.leaderEpoch + (bumpsLeaderEpoch ? 1 : 0)) | 0,
      partitionEpoch: (before.partitionEpoch + 1) | 0,
    };
    return topic;
  }

  /** Replays a ClearElrRecord. An empty topic name means all topics. */
  #clearEligibleLeaders(topicName: string, changed: Set<Topic> | undefined): void {
    const topics = topicName === '' ? this.topics() : [this.topic(topicName)];
    for (const topic of topics) {
      for (const { topicId, partitionId, eligibleLeaderReplicas, lastKnownElr } of topic?.partitions ?? []) {
        if (!eligibleLeaderReplicas?.length && !lastKnownElr?.length) continue;
        this.apply(
          metadataRecord('PartitionChangeRecord', { topicId, partitionId, ...NO_ELIGIBLE_LEADERS }),
          changed,
        );
      }
    }
  }

  #setConfig({ resourceType, resourceName, name, value }: ConfigRecord): Topic | undefined {
    const configs = new Map(this.configs(resourceType, resourceName));
    if (value === null) configs.delete(name);
    else configs.set(name, value);
    if (configs.size === 0) this.#configs.delete(`${resourceType}:${resourceName}`);
    else this.#configs.set(`${resourceType}:${resourceName}`, configs);
    return resourceType === ResourceType.TOPIC ? this.topic(resourceName) : undefined;
  }

  #changeBroker(id: number, change: Partial<BrokerState>): void {
    const before = this.#brokers.get(id);
    if (before) this.#brokers.set(id, { ...before, ...change });
  }
}
