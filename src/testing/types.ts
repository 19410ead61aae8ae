// The published types are made from this file and index.ts, so it imports nothing.

/** Node's `Buffer`, also for a project without Node's types. */
export type Bytes = typeof globalThis extends { Buffer: { alloc(size: number): infer Type } }
  ? Type
  : Uint8Array;

export type Content = string | Uint8Array | null;

export interface NewRecord {
  key?: Content | undefined;
  /** Null is a tombstone. */
  value: Content;
  /** An array repeats the name. */
  headers?: Record<string, Content | readonly Content[] | undefined> | undefined;
  /**
   * By default the key's, as Kafka hashes it. One call's records without a key stay together. It is ignored for a record
   * with a key that `records()` gave for another topic.
   */
  partition?: number | undefined;
  /** In milliseconds since 1970. By default, the broker's time. */
  timestamp?: number | undefined;
}

export interface RecordPlace {
  topic: string;
  partition: number;
  offset: number;
  timestamp: number;
}

/**
 * A key, value or header that is not UTF-8 is a Buffer even without `encoding: 'buffer'`, so `Buffer.from(record.value)`
 * always gives the stored bytes. For binary data, pass that option to get the right type too.
 */
export interface StoredRecord<Value = string> extends RecordPlace {
  key: Value | null;
  value: Value | null;
  /** A repeated name has an array. */
  headers: Record<string, Value | null | (Value | null)[]>;
}

export interface RecordsWait<Value = string> {
  /** By default, 1. */
  count?: number | undefined;
  where?: ((record: StoredRecord<Value>) => unknown) | undefined;
  /** By default, 4,000. */
  timeoutMs?: number | undefined;
}

export interface GroupWait {
  /**
   * `consuming`, the default: every member has fetched each of its partitions, so their start offsets are fixed.
   * `caught-up`: the group has committed all that there is to read, and does not seem to read the wrong topic.
   */
  until?: 'consuming' | 'caught-up' | undefined;
  /** Exactly so many. By default, any number. */
  members?: number | undefined;
  /** By default, 4,000. */
  timeoutMs?: number | undefined;
}

export interface GroupOffset {
  topic: string;
  partition: number;
  committed: number | null;
  end: number;
  /** From the commit, or else the log's start, to its end. As in Kafka's tools, transaction markers count. */
  lag: number;
}

/** Give one of `error`, `delayMs` and `disconnect`. */
export interface FaultOptions {
  /** Kafka's name for the request: `'Produce'`, `'Fetch'`, `'OffsetCommit'`. */
  api: string;
  /** Only requests that name this topic. With `error`, their other topics are served as usual. */
  topic?: string | undefined;
  clientId?: string | undefined;
  /** By default, until it is removed. */
  times?: number | undefined;
  /** Kafka's name for the error that is answered in place of handling: `'NOT_LEADER_OR_FOLLOWER'`. */
  error?: string | undefined;
  /** The request is handled this much later, or once the fault is removed or the client has hung up. */
  delayMs?: number | undefined;
  /** With `after`, the request takes effect and its reply is lost. */
  disconnect?: 'before' | 'after' | undefined;
}

export interface Fault {
  /** The requests that it has struck. */
  readonly hits: number;
  remove(): void;
}

/** A broker's data at one moment: records, offsets, groups without their members, transactions and settings. */
export interface Snapshot {
  /** Writes a data directory that Ottla and Apache Kafka boot on. The directory must be new or empty. */
  save(directory: string): Promise<void>;
}

/** It answers from the broker's own state, so the app under test may use any client. */
export interface TestKit {
  /** Stores the records, and gives their places in the same order. A missing topic is created as for a client. */
  produce(topic: string, records: readonly NewRecord[]): Promise<RecordPlace[]>;
  /** The committed records, by partition and offset. It rejects if the topic does not exist. */
  records(topic: string, options?: { encoding?: 'utf8' | undefined }): Promise<StoredRecord[]>;
  records(topic: string, options: { encoding: 'buffer' }): Promise<StoredRecord<Bytes>[]>;
  /** All the matches, once there are `count`. Records that are there already match, and a missing topic is awaited. */
  waitForRecords(
    topic: string,
    options?: RecordsWait & { encoding?: 'utf8' | undefined },
  ): Promise<StoredRecord[]>;
  waitForRecords(
    topic: string,
    options: RecordsWait<Bytes> & { encoding: 'buffer' },
  ): Promise<StoredRecord<Bytes>[]>;
  waitForGroup(groupId: string, options?: GroupWait): Promise<void>;
  /** For each partition of the topics that the group reads or has committed in. Empty for an unknown group. */
  offsets(groupId: string): Promise<GroupOffset[]>;
  /**
   * Ends the sessions of the group's members that have no connection to their coordinator, and gives their ids. Call it
   * when you know that a consumer has died: one that had records in hand otherwise keeps its partitions, as in Kafka.
   */
  evict(groupId: string): Promise<string[]>;
  /** The kit forgets earlier records and faults. Logs and clients stay. */
  clear(): Promise<void>;

  /** A fork of it, `startBroker({ from: snapshot })`, also takes this broker's `config` and `strict`. */
  snapshot(): Promise<Snapshot>;
  /**
   * Replaces all data, also in a `dataDir`, and removes faults. The port stays, and clients are disconnected. An
   * idempotent or transactional producer that has written since the snapshot may be refused until it is made anew.
   */
  restore(snapshot: Snapshot): Promise<void>;

  /** Of the faults that match a request, the oldest strikes. The kit's own calls are never struck. */
  inject(fault: FaultOptions): Fault;

  /**
   * Moves the broker's date on for good, and applies retention, transaction timeouts and expiry. Live members stay.
   * A broker that started `from` a directory keeps all its records.
   */
  advanceTime(ms: number): Promise<void>;
  /** Rolls and cleans a compacted topic now. */
  compact(topic: string): Promise<void>;
  /** On the same port and data. With `crash`, nothing is written at the stop, and the logs are recovered. */
  restart(options?: { crash?: boolean | undefined }): Promise<void>;
}

/**
 * One broker of a cluster. Each call resolves once the connected nodes all show its outcome, so a test needs no sleep.
 * With `strict`, `kill` and `isolate` resolve at once, and the failover follows after `broker.session.timeout.ms`.
 * A call that finds its work done already does nothing.
 */
export interface ClusterNode {
  /** As by SIGKILL: nothing is handed over or written, and its port refuses connections. */
  kill(): Promise<void>;
  /** A controlled shutdown. */
  stop(): Promise<void>;
  /** On the same port and data. It resolves once the node is back in every ISR that has a leader. */
  start(): Promise<void>;
  /** Cuts it off from the other nodes and the controller, until it rejoins or goes down. Clients still reach it. */
  isolate(): Promise<void>;
  /** Ends the isolation. It resolves once the node is back in every ISR that has a leader. */
  rejoin(): Promise<void>;
}
