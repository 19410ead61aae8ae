// `npm run schemas` generates this file from the OpenAPI file, which also describes the fields.

export interface Routes {
  'GET /api/broker': { input: {}; output: Broker };
  'GET /api/activity': {
    input: {
      topic?: string;
      group?: string;
      clientId?: string;
      errorsOnly?: boolean;
      limit?: number;
      afterId?: number;
      api?: string;
    };
    output: { entries: ActivityEntry[]; lastId: number };
  };
  'GET /api/activity/events': {
    input: {
      topic?: string;
      group?: string;
      clientId?: string;
      errorsOnly?: boolean;
      limit?: number;
      afterId?: number;
    };
    output: ActivityEntry;
  };
  'GET /api/connections': { input: {}; output: { connections: Connection[]; time: number } };
  'GET /api/topics/{topic}/partitions/{partition}/writer': {
    input: { topic: string; partition: number; offset: number };
    output: {
      writer: {
        source: 'client' | 'kit' | 'start' | 'broker';
        clientId: string | null;
        connectionId: number | null;
        principal: string | null;
        software: string | null;
        softwareVersion: string | null;
        address: string | null;
        firstOffset: number;
        lastOffset: number;
        time: number;
        lastTime: number;
      } | null;
    };
  };
  'GET /api/topics/{topic}/origin': {
    input: { topic: string };
    output: {
      origin: {
        how: 'auto-created' | 'CreateTopics' | 'start' | 'kit' | 'broker';
        clientId: string | null;
        principal: string | null;
        time: number;
      } | null;
    };
  };
  'GET /api/topics': { input: { internal?: boolean }; output: { topics: TopicSummary[] } };
  'POST /api/topics': {
    input: {
      body: {
        name: string;
        partitions?: number;
        replicas?: number;
        config?: Record<string, string | number | boolean>;
      };
    };
    output: Done;
  };
  'POST /api/topics/{topic}/purge': { input: { topic: string }; output: Done };
  'GET /api/topics/{topic}': { input: { topic: string; counts?: boolean }; output: TopicDetails };
  'DELETE /api/topics/{topic}': { input: { topic: string }; output: Done };
  'POST /api/topics/{topic}/partitions': { input: { topic: string; body: { count: number } }; output: Done };
  'GET /api/topics/{topic}/partitions/{partition}/segments': {
    input: { topic: string; partition: number };
    output: {
      segments: {
        baseOffset: number;
        sizeBytes: number;
        records: number | null;
        maxTimestamp: number | string | null;
        isActive: boolean;
        isCompacted: boolean;
      }[];
    };
  };
  'GET /api/topics/{topic}/settings': { input: { topic: string }; output: { settings: Setting[] } };
  'PATCH /api/topics/{topic}/settings': {
    input: { topic: string; body: { config: Record<string, string | number | boolean | null> } };
    output: { settings: Setting[] };
  };
  'GET /api/groups/settings': { input: { group: string }; output: { settings: Setting[] } };
  'PATCH /api/groups/settings': {
    input: { body: { group: string; config: Record<string, string | number | boolean | null> } };
    output: { settings: Setting[] };
  };
  'GET /api/settings': { input: { node?: number }; output: { node: number; settings: Setting[] } };
  'GET /api/topics/{topic}/page': {
    input: {
      topic: string;
      from?: 'earliest' | 'latest';
      offset?: number;
      time?: number | string;
      direction?: 'forward' | 'backward';
      partition?: number[];
      include?: ('aborted' | 'markers' | 'open')[];
      cursor?: string;
      limit?: number;
    };
    output: { records: ShownRecord[]; startCursor: string; cursor: string; hasMore: boolean };
  };
  'GET /api/topics/{topic}/partitions/{partition}/records/{offset}': {
    input: { topic: string; partition: number; offset: number };
    output: ShownRecord;
  };
  'GET /api/topics/{topic}/search': {
    input: {
      topic: string;
      key?: string;
      keyBase64?: string;
      header?: string[];
      text?: string;
      ignoreCase?: boolean;
      field?: string[];
      from?: 'earliest' | 'latest';
      offset?: number;
      time?: number | string;
      direction?: 'forward' | 'backward';
      partition?: number[];
      include?: ('aborted' | 'markers' | 'open')[];
      cursor?: string;
      limit?: number;
    };
    output:
      | {
          type: 'progress' | 'limit' | 'finished';
          records: ShownRecord[];
          scannedOffsets: number;
          totalOffsets: number;
          startCursor: string;
          cursor: string;
        }
      | { type: 'failed'; code: string; message: string };
  };
  'GET /api/topics/{topic}/tail': {
    input: {
      topic: string;
      key?: string;
      keyBase64?: string;
      header?: string[];
      text?: string;
      ignoreCase?: boolean;
      field?: string[];
      partition?: number[];
      include?: ('aborted' | 'markers' | 'open')[];
      cursor?: string;
      maxDelayMs?: number;
      limit?: number;
    };
    output:
      | { type: 'ready'; cursor: string }
      | { type: 'records'; records: ShownRecord[]; cursor: string }
      | {
          type: 'skipped';
          reason: 'behind' | 'deleted' | 'truncated';
          spans: { partition: number; from: number; to: number }[];
          records: number | null;
          cursor: string;
        }
      | { type: 'waiting'; message: string; cursor: string }
      | { type: 'failed'; code: string; message: string };
  };
  'GET /api/groups': { input: {}; output: { groups: GroupSummary[]; problem: string | null } };
  'DELETE /api/groups': { input: { group: string }; output: Done };
  'GET /api/groups/describe': { input: { group: string }; output: GroupDetails };
  'POST /api/groups/reset': {
    input: {
      body: {
        group: string;
        to: ('earliest' | 'latest') | { offset: number } | { time: number | string } | { shift: number };
        topics?: string[];
        partitions?: number[];
        preview?: boolean;
      };
    };
    output: {
      changes: {
        topic: string;
        partition: number;
        previous: number | null;
        offset: number;
        lag: number | null;
      }[];
      members: number;
    };
  };
  'GET /api/transactions': { input: {}; output: { transactions: Transaction[]; problem: string | null } };
  'GET /api/acls': { input: {}; output: { isEnforced: boolean; acls: Acl[] } };
  'POST /api/acls': { input: { body: { acls: Acl[] } }; output: Done };
  'POST /api/acls/delete': { input: { body: { acls: Acl[] } }; output: { deleted: Acl[] } };
  'GET /api/users': {
    input: {};
    output: { users: { name: string; credentials: { mechanism: string; iterations: number }[] }[] };
  };
  'POST /api/users': {
    input: {
      body: {
        name: string;
        password: string;
        mechanisms?: ('SCRAM-SHA-256' | 'SCRAM-SHA-512')[];
        iterations?: number;
      };
    };
    output: Done;
  };
  'DELETE /api/users': { input: { name: string }; output: Done };
  'GET /api/subjects/summary': {
    input: {};
    output: { compatibility: CompatibilityLevel; subjects: SubjectSummary[] };
  };
  'GET /api/subjects/describe': { input: { subject: string }; output: { subject: SubjectDetails | null } };
  'POST /api/topics/{topic}/records': {
    input: {
      topic: string;
      body: {
        records: NewRecord[];
        subject?: string;
        version?: number | 'latest';
        message?: string;
        keySubject?: string;
        keyVersion?: number | 'latest';
        keyMessage?: string;
        schema?: { schemaId: number; message?: string } | { schemaGuid: string; message?: string };
        keySchema?: { schemaId: number; message?: string } | { schemaGuid: string; message?: string };
        framing?: 'prefix' | 'header';
      };
    };
    output: { records: RecordPlace[] };
  };
  'GET /api/topics/{topic}/records': { input: { topic: string }; output: StoredRecords };
  'POST /api/seed': {
    input: { body?: { schemas?: unknown; topics?: unknown; groups?: unknown } };
    output: { seeded: string[]; skipped: string[] };
  };
  'GET /api/subjects': { input: {}; output: { subjects: string[] } };
  'GET /api/schema': {
    input: { subject?: string; version?: number; id?: number; guid?: string };
    output: { schema: Schema };
  };
  'POST /api/schemas': {
    input: {
      body: {
        subject: string;
        schema: string;
        type?: 'AVRO' | 'JSON' | 'PROTOBUF';
        references?: { name: string; subject: string; version?: number }[];
      };
    };
    output: Schema;
  };
  'POST /api/waits/records': {
    input: { body: { topic: string; count?: number; filter?: WaitFilter; timeoutMs?: number | null } };
    output: StoredRecords;
  };
  'POST /api/waits/group': {
    input: {
      body: {
        group: string;
        until?: 'consuming' | 'caught-up' | 'empty';
        members?: number;
        timeoutMs?: number | null;
      };
    };
    output: Done;
  };
  'POST /api/records/next': {
    input: { body: { topic: string; cursor?: RecordCursor; timeoutMs?: number | null } };
    output: {
      page: { records: StoredRecord[]; restarted: number[]; hasMore: boolean; cursor: RecordCursor } | null;
    };
  };
  'POST /api/records/explain': {
    input: { body: { topic: string; progress: string } };
    output: { explanation: string };
  };
  'GET /api/offsets': { input: { group: string }; output: { offsets: GroupOffset[] } };
  'POST /api/evict': { input: { body: { group: string } }; output: { members: string[] } };
  'POST /api/share-consumers': {
    input: {
      body: {
        group: string;
        topics: string[];
        config?: Record<string, string | number | boolean | null>;
        clientId?: string;
      };
    };
    output: { memberId: string };
  };
  'POST /api/share-consumers/{member}/take': {
    input: { member: string; body?: { count?: number; max?: number; timeoutMs?: number | null } };
    output: { records: StoredRecord[] };
  };
  'POST /api/share-consumers/{member}/accept': {
    input: { member: string; body: { records: { topic: string; partition: number; offset: number }[] } };
    output: Done;
  };
  'POST /api/share-consumers/{member}/release': {
    input: { member: string; body: { records: { topic: string; partition: number; offset: number }[] } };
    output: Done;
  };
  'POST /api/share-consumers/{member}/reject': {
    input: { member: string; body: { records: { topic: string; partition: number; offset: number }[] } };
    output: Done;
  };
  'POST /api/share-consumers/{member}/renew': {
    input: { member: string; body: { records: { topic: string; partition: number; offset: number }[] } };
    output: Done;
  };
  'DELETE /api/share-consumers/{member}': { input: { member: string }; output: Done };
  'GET /api/faults': { input: {}; output: Faults };
  'POST /api/faults': { input: { body: FaultOptions }; output: Fault };
  'DELETE /api/faults': { input: {}; output: Done };
  'GET /api/faults/choices': {
    input: {};
    output: { apis: { name: string; selectors: ('topic' | 'partition' | 'group')[] }[]; errors: string[] };
  };
  'GET /api/faults/events': { input: {}; output: Faults };
  'GET /api/faults/{id}': { input: { id: number }; output: Fault };
  'DELETE /api/faults/{id}': { input: { id: number }; output: Fault };
  'POST /api/clear': { input: {}; output: Done };
  'GET /api/time': { input: {}; output: Time };
  'POST /api/time/advance': { input: { body: { ms: number } }; output: Time };
  'POST /api/topics/{topic}/compact': { input: { topic: string }; output: Done };
  'POST /api/restart': { input: { body?: { crash?: boolean } }; output: Done };
  'POST /api/snapshots': { input: {}; output: Snapshot };
  'GET /api/snapshots': { input: {}; output: { snapshots: Snapshot[] } };
  'POST /api/snapshots/{id}/restore': { input: { id: string }; output: Done };
  'GET /api/snapshots/{id}/archive': { input: { id: string }; output: string };
  'DELETE /api/snapshots/{id}': { input: { id: string }; output: Done };
  'GET /api/topics/{topic}/partitions/{partition}/leader': {
    input: { topic: string; partition: number };
    output: { leader: number };
  };
  'GET /api/leaders': { input: {}; output: { topics: { topic: string; leaders: number[] }[] } };
  'POST /api/nodes/{id}/{action}': {
    input: { id: number; action: 'kill' | 'stop' | 'start' | 'isolate' | 'rejoin' };
    output: Done;
  };
  'GET /api/group-activity': { input: { group: string }; output: GroupActivity };
  'GET /api/flow': { input: {}; output: Flow };
  'GET /api/lag-history': { input: { group: string }; output: { samples: LagSample[] } };
  'GET /api/findings': { input: {}; output: { findings: Finding[] } };
  'GET /api/events': { input: {}; output: Change };
}

export type Broker = {
  version: string;
  clusterId: string;
  startId: string;
  brokers: string[];
  ca: string;
  form: 'lone' | 'local' | 'quorum';
  profile: 'dev' | 'strict';
  kafkaVersion?: string;
  nodes: BrokerNode[];
  activeFaults: ActiveFault[];
  timeShiftMs: number;
};

export type BrokerNode = { id: number; state: 'up' | 'down' | 'isolated'; listeners: Listener[] };

export type Listener = {
  name: string;
  protocol: string;
  address: string;
  saslMechanisms: string[];
  hasGeneratedCertificate: boolean;
  requiresClientCertificate: boolean;
};

export type ActiveFault = {
  id: number;
  api: string;
  topic?: string;
  partition?: number;
  group?: string;
  clientId?: string;
  times?: number;
  error?: string;
  delayMs?: number;
  disconnect?: 'before' | 'after';
  hits: number;
};

export type Error = { code: string; message: string };

export type ActivityEntry = {
  id: number;
  time: number;
  kind: 'request' | 'connection' | 'topic' | 'rebalance' | 'share';
  message: string;
  clientId: string | null;
  connectionId: number | null;
  principal: string | null;
  nodeId: number;
  api: string | null;
  version: number | null;
  topics: string[];
  group: string | null;
  error: string | null;
  reason: string | null;
  isInjected: boolean;
  isRoutine: boolean;
  count: number;
  firstId: number;
  durationMs: number | null;
  records: number | null;
  bytes: number | null;
  duplicates: number;
};

export type Connection = {
  id: number;
  nodeId: number;
  listener: string;
  address: string;
  clientId: string | null;
  software: string | null;
  softwareVersion: string | null;
  principal: string | null;
  openedAt: number;
  lastRequestAt: number | null;
  closedAt: number | null;
  error: string | null;
  reason: string | null;
  requests: number;
  idleRequests: number;
  failedRequests: number;
  requestBytes: number;
  responseBytes: number;
  duplicates: number;
  group: string | null;
  writes: TopicTraffic[];
  reads: TopicTraffic[];
};

export type TopicTraffic = { topic: string; records: number; bytes: number };

export type TopicSummary = {
  topic: string;
  id: string;
  isInternal: boolean;
  isCompacted: boolean;
  replicas: number;
  records: number | null;
  sizeBytes: number | null;
  problem: string | null;
  underReplicatedPartitions: number;
  config: Record<string, string>;
  partitions: number;
};

export type Done = {};

export type TopicDetails = {
  topic: string;
  id: string;
  isInternal: boolean;
  isCompacted: boolean;
  replicas: number;
  records: number | null;
  sizeBytes: number | null;
  problem: string | null;
  underReplicatedPartitions: number;
  config: Record<string, string>;
  partitions: {
    partition: number;
    leader: number | null;
    replicas: number[];
    isr: number[];
    start: number | null;
    end: number | null;
    lastStableOffset: number | null;
    problem: string | null;
    records: number | null;
    sizeBytes: number | null;
    segments: number | null;
  }[];
};

export type Setting = {
  name: string;
  value: string | null;
  source: 'TOPIC' | 'BROKER' | 'CLUSTER_DEFAULT' | 'STATIC_BROKER' | 'DEFAULT' | 'CLIENT_METRICS' | 'GROUP';
  type: 'BOOLEAN' | 'STRING' | 'INT' | 'SHORT' | 'LONG' | 'DOUBLE' | 'LIST' | 'CLASS' | 'PASSWORD' | null;
  isReadOnly: boolean;
  isSensitive: boolean;
  documentation: string | null;
  synonyms: {
    name: string;
    value: string | null;
    source: 'TOPIC' | 'BROKER' | 'CLUSTER_DEFAULT' | 'STATIC_BROKER' | 'DEFAULT' | 'CLIENT_METRICS' | 'GROUP';
  }[];
};

export type ShownRecord = {
  partition: number;
  offset: number;
  kind: 'record' | 'aborted' | 'open' | 'commit-marker' | 'abort-marker' | 'damaged';
  timestamp: number | string;
  timestampType: 'CreateTime' | 'LogAppendTime';
  producerId: number | string | null;
  key: Bytes;
  value: Bytes;
  headers: { name: string; value: Bytes }[];
  decodedKey?: Decoding;
  decodedValue?: Decoding;
  keyBytes: number | null;
  valueBytes: number | null;
  headerCount: number;
  isTruncated: boolean;
};

export type Bytes = string | { base64: string } | null;

export type Decoding = {
  type: 'avro' | 'protobuf' | 'json-schema' | 'json' | 'text' | 'bytes';
  schemaId?: number;
  schemaGuid?: string;
  message?: string;
  json: string | null;
  isTruncated: boolean;
  reason?: string;
};

export type GroupSummary = {
  group: string;
  type: string;
  state: string;
  protocolType: string;
  topics: string[];
  lag: number | null;
  problem: string | null;
  members: number;
};

export type GroupDetails = {
  group: string;
  type: string;
  state: string;
  protocolType: string;
  topics: string[];
  lag: number | null;
  problem: string | null;
  coordinator: number;
  members: {
    memberId: string;
    clientId: string;
    host: string | null;
    instanceId: string | null;
    isConnected: boolean;
    partitions: { topic: string; partition: number }[];
    tasks: { processId: string; active: string[]; standby: string[]; warmup: string[] } | null;
  }[];
  partitions: {
    topic: string;
    partition: number;
    committed: number | string | null;
    committedAt: number | string | null;
    start: number | null;
    end: number | null;
    lastStableOffset: number | null;
    problem: string | null;
    lag: number | null;
    offsetLag: number | null;
    memberId: string | null;
    inFlight: InFlightRange[];
  }[];
  share: {
    autoOffsetReset: string;
    isolationLevel: 'read_committed' | 'read_uncommitted';
    lockDurationMs: number;
    deliveryCountLimit: number;
    deadLetterTopic: string | null;
  } | null;
  streams: {
    notReady: string | null;
    topology: {
      id: string;
      sourceTopics: string[];
      repartitionSourceTopics: string[];
      repartitionSinkTopics: string[];
      changelogTopics: string[];
    }[];
  } | null;
};

export type InFlightRange = {
  firstOffset: number;
  lastOffset: number;
  state: 'available' | 'acquired' | 'acknowledged' | 'archiving' | 'archived';
  deliveryCount: number;
  memberId: string | null;
  lockExpiresInMs: number | null;
};

export type Transaction = {
  producerId: number | string;
  transactionalId: string | null;
  client: { clientId: string | null; isConnected: boolean; lastWriteAt: number } | null;
  state: string | null;
  startedAt: number | null;
  timeoutMs: number | null;
  partitions: {
    topic: string;
    partition: number;
    firstOffset: number | null;
    heldOffsets: number | null;
    groups: string[];
  }[];
};

export type Acl = {
  principal: string;
  resourceType: 'TOPIC' | 'GROUP' | 'CLUSTER' | 'TRANSACTIONAL_ID' | 'DELEGATION_TOKEN' | 'USER';
  resourceName: string;
  patternType?: 'LITERAL' | 'PREFIXED';
  operation:
    | 'ALL'
    | 'READ'
    | 'WRITE'
    | 'CREATE'
    | 'DELETE'
    | 'ALTER'
    | 'DESCRIBE'
    | 'CLUSTER_ACTION'
    | 'DESCRIBE_CONFIGS'
    | 'ALTER_CONFIGS'
    | 'IDEMPOTENT_WRITE'
    | 'CREATE_TOKENS'
    | 'DESCRIBE_TOKENS'
    | 'TWO_PHASE_COMMIT';
  permission?: 'DENY' | 'ALLOW';
  host?: string;
};

export type CompatibilityLevel =
  | 'NONE'
  | 'BACKWARD'
  | 'BACKWARD_TRANSITIVE'
  | 'FORWARD'
  | 'FORWARD_TRANSITIVE'
  | 'FULL'
  | 'FULL_TRANSITIVE';

export type SubjectSummary = {
  subject: string;
  topic: string | null;
  compatibility: CompatibilityLevel;
  hasOwnConfig: boolean;
  isDeleted: boolean;
  version: number;
  id: number;
  type: 'AVRO' | 'JSON' | 'PROTOBUF';
  time: number;
};

export type SubjectDetails = {
  subject: string;
  topic: string | null;
  compatibility: CompatibilityLevel;
  hasOwnConfig: boolean;
  isDeleted: boolean;
  mode: 'READWRITE' | 'READONLY' | 'READONLY_OVERRIDE' | 'IMPORT';
  versions: SubjectVersion[];
};

export type SubjectVersion = {
  version: number;
  id: number;
  type: 'AVRO' | 'JSON' | 'PROTOBUF';
  time: number;
  guid: string;
  isDeleted: boolean;
  referrers: { subject: string; version: number; isDeleted: boolean }[];
};

export type RecordPlace = { topic: string; partition: number; offset: number; timestamp: number };

export type NewRecord = {
  key?: unknown;
  value?: unknown;
  headers?: Record<string, string | { base64: string } | null | (string | { base64: string } | null)[]>;
  headerOrder?: string[];
  partition?: number;
  timestamp?: number;
  topic?: string;
  offset?: number;
  decodedKey?: unknown;
  decodedValue?: unknown;
};

export type StoredRecords = { records: StoredRecord[] };

export type StoredRecord = {
  topic: string;
  partition: number;
  offset: number;
  timestamp: number;
  key: string | { base64: string } | null;
  value: string | { base64: string } | null;
  headers: Record<string, string | { base64: string } | null | (string | { base64: string } | null)[]>;
  decodedKey?: Decoding;
  decodedValue?: Decoding;
};

export type Schema = {
  type: 'AVRO' | 'JSON' | 'PROTOBUF';
  text: string;
  references: { name: string; subject: string; version: number }[];
  subject?: string;
  version?: number;
  id?: number;
  guid?: string;
} | null;

export type WaitFilter = {
  key?: Bytes;
  value?: string | { base64: string } | null;
  text?: string;
  headers?: Record<string, Bytes>;
  fields?: Record<string, string | number | boolean | null>;
  partition?: number;
};

export type RecordCursor = {
  version: string;
  partitions: ({ nextOffset: number; lastEpoch: number; endOffset: number } | null)[];
};

export type GroupOffset = {
  topic: string;
  partition: number;
  committed: number | null;
  end: number;
  lag: number;
  locked?: number;
};

export type Faults = { faults: Fault[] };

export type Fault = {
  id: number;
  api: string;
  topic?: string;
  partition?: number;
  group?: string;
  clientId?: string;
  times?: number;
  error?: string;
  delayMs?: number;
  disconnect?: 'before' | 'after';
  hits: number;
  active: boolean;
};

export type FaultOptions = {
  api: string;
  topic?: string;
  partition?: number;
  group?: string;
  clientId?: string;
  times?: number;
  error?: string;
  delayMs?: number;
  disconnect?: 'before' | 'after';
};

export type Time = { time: number; advancedMs: number };

export type Snapshot = { id: string; time: number; sizeBytes: number };

export type GroupActivity = {
  group: string;
  state: string;
  rebalances: Rebalance[];
  awaited: AwaitedMember[];
  positions: FetchPosition[];
};

export type Rebalance = {
  message: string;
  nodeId: number;
  startedAt: number;
  endedAt: number | null;
  durationMs: number | null;
  outcome: 'in-progress' | 'stable' | 'empty' | 'interrupted';
  generation: number | null;
  memberCount: number | null;
  causes: RebalanceCause[];
  moreCauses: number;
};

export type RebalanceCause = {
  kind:
    | 'joined'
    | 'restarted'
    | 'rejoined'
    | 'subscription-changed'
    | 'left'
    | 'session-timeout'
    | 'rebalance-timeout'
    | 'lost-connection'
    | 'evicted'
    | 'topics-changed'
    | 'coordinator';
  message: string;
  time: number;
  memberId: string | null;
  clientId: string | null;
  groupInstanceId: string | null;
  reason: string | null;
  timeoutMs: number | null;
  wasConnected: boolean | null;
};

export type AwaitedMember = {
  memberId: string;
  clientId: string;
  groupInstanceId: string | null;
  step: 'join' | 'sync' | 'revoke' | 'heartbeat';
  isConnected: boolean;
};

export type FetchPosition = {
  topic: string;
  partition: number;
  memberId: string;
  clientId: string;
  committed: number | null;
  fetchOffset: number | null;
  firstFetchOffset: number | null;
  end: number | null;
};

export type Flow = {
  windowMs: number;
  topics: { topic: string; partitions: number; records: number }[];
  writers: {
    source: 'client' | 'kit' | 'start' | 'broker';
    clientId: string | null;
    topic: string;
    isConnected: boolean;
    records: number;
  }[];
  groups: {
    group: string;
    type: string;
    state: string;
    clientIds: string[];
    lag: number | null;
    topics: { topic: string; lag: number | null; records: number }[];
  }[];
  readers: { clientId: string | null; topic: string; isConnected: boolean; records: number }[];
};

export type LagSample = { time: number; lag: number | null };

export type Finding = {
  code: string;
  message: string;
  fix: string;
  topics: string[];
  group: string | null;
  clientId: string | null;
  time: number;
};

export type Change = { changed: ('topics' | 'groups' | 'faults' | 'nodes')[] };
