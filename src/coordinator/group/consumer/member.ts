/** A member's two records: what it asks for, and how far it has come. */
import type { TopicPartitions } from '../../../protocol/messages/consumer-group-records.ts';
import { assignmentOf, hold, type Holdings, listOf, NO_HOLDINGS, type OpenHoldings } from './partitions.ts';
import type { PartValues } from './records.ts';

/** Its topics are sorted and distinct. A member on the classic protocol has `classicMemberMetadata`. */
export type Subscription = Readonly<PartValues['member']>;

export const MemberState = {
  STABLE: 0,
  /** It must give partitions up, and keeps its epoch until it has. */
  REVOKING: 1,
  /** It has the new epoch, and waits for partitions that others still hold. */
  AWAITING: 2,
} as const;

export const JOIN_EPOCH = 0;
export const LEAVE_EPOCH = -1;
/** Of a static member that has left, and whose place is kept. */
export const AWAY_EPOCH = -2;

export interface Progress {
  readonly epoch: number;
  readonly previousEpoch: number;
  readonly state: number;
  readonly assigned: Holdings;
  readonly revoking: Holdings;
}

export const NO_SUBSCRIPTION: Subscription = {
  instanceId: null,
  rackId: null,
  clientId: '',
  clientHost: '',
  subscribedTopicNames: [],
  subscribedTopicRegex: '',
  rebalanceTimeoutMs: -1,
  serverAssignor: null,
  classicMemberMetadata: null,
};

export const NO_PROGRESS: Progress = {
  epoch: JOIN_EPOCH,
  previousEpoch: -1,
  state: MemberState.STABLE,
  assigned: NO_HOLDINGS,
  revoking: NO_HOLDINGS,
};

export function sortedNames(names: readonly string[]): string[] {
  return [...new Set(names)].sort();
}

/** Older releases stored no epoch with each partition. */
function readHoldings(topics: readonly TopicPartitions[], memberEpoch: number): Holdings {
  const holdings: OpenHoldings = new Map();
  for (const { topicId, partitions, assignmentEpochs } of topics) {
    const epochs = assignmentEpochs?.length === partitions.length ? assignmentEpochs : [];
    for (const [i, partition] of partitions.entries())
      hold(holdings, topicId, partition, epochs[i] ?? Math.max(memberEpoch, 0));
  }
  return holdings;
}

function storedHoldings(holdings: Holdings): TopicPartitions[] {
  return listOf(assignmentOf(holdings)).map(({ topicId, partitions }) => ({
    topicId,
    partitions,
    assignmentEpochs: partitions.map((partition) => holdings.get(topicId)?.get(partition) ?? 0),
  }));
}

export function readProgress(value: PartValues['current']): Progress {
  return {
    epoch: value.memberEpoch,
    previousEpoch: value.previousMemberEpoch,
    state: value.state,
    assigned: readHoldings(value.assignedPartitions, value.memberEpoch),
    revoking: readHoldings(value.partitionsPendingRevocation, value.memberEpoch),
  };
}

export function storedProgress(progress: Progress): PartValues['current'] {
  return {
    memberEpoch: progress.epoch,
    previousMemberEpoch: progress.previousEpoch,
    state: progress.state,
    assignedPartitions: storedHoldings(progress.assigned),
    partitionsPendingRevocation: storedHoldings(progress.revoking),
  };
}
