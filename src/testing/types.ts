// These types are published, so this file may import only types that need nothing from Node.
import type { ActivityKit, Finding } from '../activity/types.ts';
import type { ApiName, KafkaErrorName } from './kafka-names.ts';
import type {
  Bytes,
  Content,
  DecodedRecord,
  DecodedValue,
  NewRecord,
  RecordPlace,
  RecordsWait,
  StoredRecord,
} from './record-types.ts';
import type { ProduceOptions, RegisteredSchema, SchemaOptions } from './schema-types.ts';
import type { GroupConfig, ShareConsumer, ShareConsumerOptions } from './share-types.ts';

export type * from '../activity/types.ts';
export type * from './record-types.ts';
export type * from './schema-types.ts';
export type * from './share-types.ts';

/** The options of `waitForGroup()`. */
export interface GroupWait {
  /**
   * The state to wait for.
   *
   * `'consuming'`, the default: every member has fetched each of its partitions, so the group will see every
   * record that is produced from now on.
   *
   * `'caught-up'`: the group has committed its offsets past all readable records, and does not seem to be
   * reading the wrong topic. A share group has accepted or archived them all.
   *
   * `'empty'`: the group exists, and all its members have left.
   */
  until?: 'consuming' | 'caught-up' | 'empty' | undefined;
  /** Also waits until the group has exactly this many members. Without `until`, 0 means `'empty'`. */
  members?: number | undefined;
  /** How long to wait before rejecting with an explanation. The default is 4,000 ms. */
  timeoutMs?: number | undefined;
}

/** A group's progress in one partition. */
export interface GroupOffset {
  topic: string;
  partition: number;
  /** The group's committed offset, or null before its first commit. For a share group, its start offset. */
  committed: number | null;
  /** The partition's high watermark. */
  end: number;
  /**
   * The number of offsets from the committed offset to `end`, or from the log start offset if that is higher
   * or nothing is committed. As in Kafka's tools, transaction markers count. For a share group, it is the offsets that
   * are neither accepted nor archived.
   */
  lag: number;
  /** The number of records that members have locked. Only a share group has this. */
  locked?: number;
}

/**
 * The requests that a fault applies to, and its effect. Give exactly one of `error`, `delayMs` and
 * `disconnect`.
 */
export interface FaultOptions {
  /** Kafka's name of the request, such as `'Produce'`, `'Fetch'` or `'OffsetCommit'`. */
  api: ApiName;
  /**
   * Applies only to requests that name this topic. With `error`, a request's other topics are handled as
   * usual.
   */
  topic?: string | undefined;
  /** Applies only to requests that name this partition. With `error`, the others are handled as usual. */
  partition?: number | undefined;
  /**
   * Applies only to this group's requests. A Fetch names no group, so it matches once its client id and its partitions
   * fit a member of this group and of no other.
   */
  group?: string | undefined;
  /** Applies only to requests with this client id. */
  clientId?: string | undefined;
  /** The number of requests to apply the fault to. By default it applies until it is removed. */
  times?: number | undefined;
  /**
   * Answers with this error instead of handling the request. Use Kafka's name, such as
   * `'NOT_LEADER_OR_FOLLOWER'`.
   */
  error?: KafkaErrorName | undefined;
  /**
   * Delays the handling of the request. The delay ends early if the fault is removed or the client
   * disconnects.
   */
  delayMs?: number | undefined;
  /**
   * Closes the connection. With `'before'` the request is not handled. With `'after'` it takes effect, and
   * only its response is lost.
   */
  disconnect?: 'before' | 'after' | undefined;
}

/** A fault that `inject()` has added. */
export interface Fault {
  /** The number of requests that the fault has been applied to. */
  readonly hits: number;
  /** Removes the fault. Requests that it is delaying are handled at once. */
  remove(): void;
}

/**
 * A copy of a broker's data at one moment: records, offsets, transactions, settings, and groups without their
 * members.
 */
export interface Snapshot {
  /**
   * Writes the snapshot as a data directory on which Ottla or Apache Kafka can start. The directory must be
   * new or empty.
   */
  save(directory: string): Promise<void>;
}

/** A new topic's partitions, replicas and settings. */
export interface TopicOptions {
  /** The default is the broker's `num.partitions`. */
  partitions?: number | undefined;
  /** The replication factor. The default is one replica on each broker, up to 3. */
  replicas?: number | undefined;
  /** Kafka's topic settings, by name: `{ 'cleanup.policy': 'compact' }`. */
  config?: Record<string, string | number | boolean | undefined> | undefined;
}

/** A key, a value or a header's value in a seed. An object or an array is stored as JSON, and a number as its digits. */
export type SeedContent = Content | number | bigint | boolean | object;

/** A record in a seed. The fields that choose a schema outrank those of its topic. */
export interface SeedRecord extends ProduceOptions {
  key?: SeedContent | undefined;
  value?: SeedContent | undefined;
  /** The headers, by name. An array gives one header of that name for each of its values. */
  headers?: Record<string, SeedContent | undefined> | undefined;
  partition?: number | undefined;
  /** Milliseconds since 1970, a Date, or a time with its zone, such as `'2025-01-31T09:30:00Z'`. */
  timestamp?: number | string | Date | undefined;
}

/** A topic in a seed. The seed's subjects `<topic>-key` and `<topic>-value` encode its records by default. */
export interface SeedTopic extends TopicOptions, ProduceOptions {
  /** The topic's records. A string stands for a record that has only that value. */
  records?: readonly (SeedRecord | string)[] | undefined;
}

/** One version of a subject in a seed. It has either `file` or `schema`. */
export interface SeedSchema extends Pick<SchemaOptions, 'type'> {
  /** The path of the schema, from the working directory. */
  file?: string | undefined;
  /** The schema as text, or as an object for Avro and JSON Schema. */
  schema?: string | object | undefined;
  /** The subjects that the schema refers to, by the names under which it does so, or as a list. */
  references?:
    | Record<string, string>
    | readonly (string | { name?: string; subject: string; version?: number | 'latest' })[]
    | undefined;
}

/** A subject in a seed. It has `versions`, oldest first, or else the fields of its one version. */
export interface SeedSubject extends SeedSchema {
  versions?: readonly (string | SeedSchema)[] | undefined;
  /** The subject's compatibility level, such as `'FULL'`. */
  compatibility?: string | undefined;
}

/** The content of a seed file, as an object. */
export interface Seed {
  /** The subjects by name, each with the path of its schema, its description, or a list of its versions. */
  schemas?: Record<string, string | SeedSubject | readonly (string | SeedSchema)[]> | undefined;
  /** The topics by name, each with its number of partitions or its description, or a list of them. */
  topics?:
    | Record<string, number | SeedTopic | null>
    | readonly (string | (SeedTopic & { name: string }))[]
    | undefined;
  /** The settings of groups, by group id. A setting that the group already has is kept. */
  groups?: Record<string, { config: GroupConfig }> | undefined;
}

/** What `seed()` has done. */
export interface SeedResult {
  /** The topics that were missing or empty, and now hold the seed's records. */
  seeded: string[];
  /** The topics that were left as they are, because they hold records. */
  skipped: string[];
}

/** Methods for tests. They read the broker's own state, so the app under test can use any Kafka client. */
export interface TestKit extends ActivityKit {
  /** Returns the mistakes of clients that the broker has seen, each with its evidence and fix. A healthy app has none. */
  findings(): Promise<Finding[]>;

  /**
   * Stores the records, and returns where each was stored, in the same order. A missing topic is
   * auto-created, as it would be for a client.
   */
  produce(topic: string, records: readonly (NewRecord | DecodedRecord)[]): Promise<RecordPlace[]>;
  /** Encodes the keys or the values by a schema from the registry, and stores the records. If one does not fit, none is stored. */
  produce(
    topic: string,
    records: readonly NewRecord<unknown, unknown>[],
    options: ProduceOptions,
  ): Promise<RecordPlace[]>;
  /**
   * Registers a schema as the subject's next version, unless the subject has it already. Give its text, or an Avro or
   * JSON schema as an object. It rejects if the schema is broken or incompatible.
   */
  registerSchema(
    subject: string,
    schema: string | object,
    options?: SchemaOptions,
  ): Promise<RegisteredSchema>;
  /**
   * Returns the records that a `read_committed` consumer would see, sorted by partition and offset. It
   * rejects if the topic does not exist.
   */
  records(topic: string, options?: { encoding?: 'utf8' | undefined }): Promise<StoredRecord[]>;
  /** Returns the topic's committed records, with keys, values and headers as Buffers. */
  records(topic: string, options: { encoding: 'buffer' }): Promise<StoredRecord<Bytes>[]>;
  /** Returns the topic's committed records, decoded by the registry, else as JSON, else as text, else as Buffers. */
  records<Value = DecodedValue, Key = DecodedValue>(
    topic: string,
    options: { encoding: 'decoded' },
  ): Promise<DecodedRecord<Value, Key>[]>;
  /**
   * Waits until the topic has `count` matching records, and returns all that match. Records that were stored
   * before the call count too. If the topic does not exist yet, it waits for the topic.
   */
  waitForRecords(
    topic: string,
    options?: RecordsWait & { encoding?: 'utf8' | undefined },
  ): Promise<StoredRecord[]>;
  /** Waits for matching records, and returns their keys, values and headers as Buffers. */
  waitForRecords(
    topic: string,
    options: RecordsWait<Bytes> & { encoding: 'buffer' },
  ): Promise<StoredRecord<Bytes>[]>;
  /** Waits for matching records, which `where` gets decoded too. */
  waitForRecords<Value = DecodedValue, Key = DecodedValue>(
    topic: string,
    options: RecordsWait<Value, DecodedRecord<Value, Key>> & { encoding: 'decoded' },
  ): Promise<DecodedRecord<Value, Key>[]>;
  /**
   * Waits until a group of any type is consuming, has caught up, or is empty. On a timeout, the error says what is
   * missing.
   */
  waitForGroup(groupId: string, options?: GroupWait): Promise<void>;
  /**
   * Returns the group's committed offset and lag in each partition of the topics that it reads or has
   * committed in. The list is empty for an unknown group.
   */
  offsets(groupId: string): Promise<GroupOffset[]>;
  /**
   * Removes the group's members that have no connection to their coordinator, and returns their ids. Call it
   * when you know that a consumer has died. As in Kafka, a consumer that died while it processed records
   * otherwise keeps its partitions until its session times out.
   */
  evict(groupId: string): Promise<string[]>;
  /** Changes settings of a group, which need not exist yet: `{ 'share.auto.offset.reset': 'earliest' }`. */
  configureGroup(groupId: string, config: GroupConfig): Promise<void>;
  /**
   * Adds a member to a share group, with which a test takes and acknowledges records. It resolves once the group will see
   * every record that is produced from now on. As in Kafka, a new group skips the earlier ones, unless its
   * `share.auto.offset.reset` is `'earliest'`.
   */
  shareConsumer(groupId: string, options: ShareConsumerOptions): Promise<ShareConsumer>;
  /**
   * Hides all existing records from the test kit's methods, and removes all faults. Call it between tests. Nothing is
   * deleted from the logs, and clients stay connected.
   */
  clear(): Promise<void>;

  /** Creates a topic. A number stands for `{ partitions }`. It rejects if the topic exists. */
  createTopic(topic: string, options?: TopicOptions | number): Promise<void>;
  /**
   * Deletes all of a topic's records, for consumers too. The topic keeps its settings, and its offsets go on counting,
   * so running clients carry on. Committed offsets below the new start are moved up to it.
   */
  purge(topic: string): Promise<void>;
  /**
   * Applies a seed file, or the same as an object. It creates the missing topics, and fills those and the empty ones. A
   * topic that holds records is left as it is, so a second call adds nothing.
   */
  seed(seed: string | Seed): Promise<SeedResult>;

  /**
   * Takes a snapshot, for `restore()` or for `startBroker({ from: snapshot })`. A broker that starts from the
   * snapshot also inherits this broker's `config`, `strict` and `kafkaVersion`.
   */
  snapshot(): Promise<Snapshot>;
  /**
   * Replaces all data with the snapshot's, even in a `dataDir`, and removes all faults. The port stays the
   * same, and clients are disconnected. An idempotent or transactional producer that has written since the
   * snapshot may be refused until you create a new one.
   */
  restore(snapshot: Snapshot): Promise<void>;

  /**
   * Makes matching requests fail, wait or lose their connection. If several faults match a request, the one that was
   * added first applies. Faults never apply to the test kit's own methods.
   */
  inject(fault: FaultOptions): Fault;

  /**
   * Moves the broker's clock forward permanently, and at once applies retention, transaction timeouts and
   * expiry, also that of share groups' record locks. Group members do not time out because of it. A broker that
   * started `from` a directory keeps all its records.
   */
  advanceTime(ms: number): Promise<void>;
  /**
   * Compacts a topic now, including its active segments. The topic's `cleanup.policy` must include `compact`.
   */
  compact(topic: string): Promise<void>;
  /**
   * Restarts the broker with the same port and data. With `crash: true`, the broker writes nothing as it
   * stops, and recovers its logs as it starts.
   */
  restart(options?: { crash?: boolean | undefined }): Promise<void>;
}

/**
 * One broker of a cluster. Each method resolves once all connected nodes show its result, so a test needs no
 * sleep. With `strict`, `kill()` and `isolate()` resolve at once, and the failover follows after
 * `broker.session.timeout.ms`. A method does nothing if the node is already in that state.
 */
export interface ClusterNode {
  /**
   * Stops the node as SIGKILL would: it hands over no leadership and writes nothing, and its port refuses
   * connections.
   */
  kill(): Promise<void>;
  /** Stops the node with a controlled shutdown, which first moves its leaderships to other nodes. */
  stop(): Promise<void>;
  /**
   * Starts the node with the same port and data. It resolves once the node is back in every ISR that has a
   * leader.
   */
  start(): Promise<void>;
  /**
   * Cuts the node off from the other nodes and the controller, until it rejoins or stops. Clients can still
   * reach it.
   */
  isolate(): Promise<void>;
  /** Reconnects an isolated node. It resolves once the node is back in every ISR that has a leader. */
  rejoin(): Promise<void>;
}
