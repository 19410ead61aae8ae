// These types are published, so this file must import nothing. All of them are plain JSON.

/** Something that happened on the broker. It never holds a record's content or a secret. */
export interface ActivityEntry {
  /** Ids rise with time. Pass the last one as `afterId` to get only newer entries. */
  id: number;
  /** The broker's date, in milliseconds since 1970. */
  time: number;
  kind: 'request' | 'connection' | 'topic' | 'rebalance' | 'share';
  /** One sentence for a person. Names that clients chose are quoted, and their control characters are escaped. */
  message: string;
  clientId: string | null;
  connectionId: number | null;
  /** The client's principal, such as `User:alice`. For a refused login, it is the one that the client claimed, if that user exists. */
  principal: string | null;
  nodeId: number;
  /** The name of the request, such as `Produce`. */
  api: string | null;
  version: number | null;
  topics: string[];
  group: string | null;
  /** Kafka's name for the error, such as `MESSAGE_TOO_LARGE`. */
  error: string | null;
  /** Why the broker refused, in plain words: the size and the limit, the missing ACL, the unknown user. */
  reason: string | null;
  /** Whether an injected fault caused the error or the delay. */
  isInjected: boolean;
  /** Whether the error is a normal step of the protocol, such as `MEMBER_ID_REQUIRED`. `errorsOnly` leaves these out. */
  isRoutine: boolean;
  /** How often this happened. An error that repeats is one entry, which gets a new id and time at each repeat. */
  count: number;
  /** The id that the entry had when `count` was 1. */
  firstId: number;
  /** The time from the request's arrival to its response. */
  durationMs: number | null;
  /** The records that a Produce stored or a Fetch or a ShareFetch sent, and the size of their batches. */
  records: number | null;
  bytes: number | null;
  /** The records of a Produce that were not stored, because they were a retry of records that the log already has. */
  duplicates: number;
}

/** An entry must match all the fields that are given. */
export interface ActivityFilter {
  topic?: string | undefined;
  group?: string | undefined;
  clientId?: string | undefined;
  /** Returns only errors, without those that are a normal step of the protocol. */
  errorsOnly?: boolean | undefined;
  /** Returns only the newest entries, up to this many. */
  limit?: number | undefined;
  /** Returns only the entries with a higher id. */
  afterId?: number | undefined;
}

/** What a connection has written to a topic or read from it. Two readings of these totals give a rate. */
export interface TopicTraffic {
  topic: string;
  /** For reads, this counts offsets, so it includes transaction markers and records that compaction has removed. */
  records: number;
  /** The size of the batches, as they are stored. */
  bytes: number;
}

export interface ConnectionDescription {
  id: number;
  nodeId: number;
  listener: string;
  /** The client's IP address. */
  address: string;
  /** The client id of the connection's last request. */
  clientId: string | null;
  /** The client library's name and version, if the client sent them in ApiVersions (KIP-511). */
  software: string | null;
  softwareVersion: string | null;
  principal: string | null;
  openedAt: number;
  lastRequestAt: number | null;
  /** It is null while the connection is open. */
  closedAt: number | null;
  /** The error for which the broker refused or closed the connection, and its reason. */
  error: string | null;
  reason: string | null;
  requests: number;
  /** The requests that are left out of the activity, because they changed nothing, such as empty fetches. */
  idleRequests: number;
  failedRequests: number;
  requestBytes: number;
  responseBytes: number;
  /** The records that were not stored, because they were a retry of records that the log already has. */
  duplicates: number;
  /** The group of the connection's last group request. */
  group: string | null;
  writes: TopicTraffic[];
  /** The topics that the connection fetches, including those that have had no records for it. */
  reads: TopicTraffic[];
}

/** The client that wrote a run of consecutive offsets in a partition. */
export interface RecordWriter {
  /** `kit` stands for the test kit and the HTTP API, and `start` for a seed at the start, and `broker` for dead letters. */
  source: 'client' | 'kit' | 'start' | 'broker';
  clientId: string | null;
  connectionId: number | null;
  principal: string | null;
  software: string | null;
  softwareVersion: string | null;
  address: string | null;
  firstOffset: number;
  lastOffset: number;
  /** When the broker stored the run's first batch, and its last. */
  time: number;
  lastTime: number;
}

export type FindingCode =
  | 'write-refused'
  | 'not-authorized'
  | 'login-refused'
  | 'unreachable-address'
  | 'near-named-topic'
  | 'key-in-two-partitions'
  | 'retry-stored-twice'
  | 'undecodable-record'
  | 'open-transaction'
  | 'group-started-late'
  | 'different-subscriptions'
  | 'more-members-than-partitions'
  | 'slow-consumer'
  | 'rebalance-loop'
  | 'member-refused'
  | 'locks-expiring'
  | 'delivery-limit-reached'
  | 'dead-letter-failed'
  | 'streams-not-ready';

/** A mistake of a client that the broker has seen. */
export interface Finding {
  /** A stable name for the kind of mistake, such as `rebalance-loop`. */
  code: FindingCode;
  /** The evidence and then the fix, for a person. */
  message: string;
  fix: string;
  topics: string[];
  group: string | null;
  clientId: string | null;
  /** The broker's date when it last saw the mistake. */
  time: number;
}

/** How a topic came to exist. */
export interface TopicOrigin {
  /** `kit` stands for the test kit and the HTTP API, and `broker` for an internal topic. */
  how: 'auto-created' | 'CreateTopics' | 'start' | 'kit' | 'broker';
  clientId: string | null;
  principal: string | null;
  time: number;
}

/** The part of the test kit that shows what clients have done. */
export interface ActivityKit {
  /**
   * Returns the recent requests, refusals, new and deleted topics and rebalances, oldest first. Idle polling is left
   * out. `clear()` and `restore()` empty the list.
   */
  activity(filter?: ActivityFilter): Promise<ActivityEntry[]>;
  /** Returns the open connections and the most recently closed ones, with what each has read and written. */
  connections(): Promise<ConnectionDescription[]>;
  /** Returns the client that wrote the record at an offset, or null if the broker does not know. */
  writerOf(topic: string, partition: number, offset: number): Promise<RecordWriter | null>;
}
