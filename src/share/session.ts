import type { Peer } from '../network/peer.ts';
import type { Uuid } from '../protocol/uuid.ts';

/** A request with one of these epochs opens or closes a share session. Any other must be the session's next. */
export const SessionEpoch = { INITIAL: 0, FINAL: -1 } as const;

const MAX_EPOCH = 2 ** 31 - 1;

export interface TopicIdPartition {
  readonly topicId: Uuid;
  readonly partition: number;
}

export interface SessionPartition extends TopicIdPartition {
  /** The topic's last known name. It tells a deleted topic from an id that never existed, as their errors differ. */
  topicName: string | undefined;
  /** Whether the next response lists the partition even without records: it is new, or its last result was an error. */
  mustBeListed: boolean;
}

export function partitionId({ topicId, partition }: TopicIdPartition): string {
  return `${topicId} ${partition}`;
}

/** The partitions that one member fetches from this broker (KIP-932). A request names only the changes to them. */
export class ShareSession {
  readonly groupId: string;
  readonly memberId: string;
  /** The connection that opened the session. The session ends when it closes. */
  readonly peer: Peer;
  /** The partitions by `partitionId`, in the order in which they are served. */
  readonly partitions = new Map<string, SessionPartition>();
  /** The epoch that the next request must have. */
  epoch = 1;
  isClosed = false;

  constructor(groupId: string, memberId: string, peer: Peer) {
    this.groupId = groupId;
    this.memberId = memberId;
    this.peer = peer;
  }

  advance(): void {
    this.epoch = this.epoch === MAX_EPOCH ? 1 : this.epoch + 1;
  }

  update(added: readonly TopicIdPartition[], forgotten: readonly TopicIdPartition[]): void {
    for (const { topicId, partition } of added) {
      const id = partitionId({ topicId, partition });
      if (!this.partitions.has(id))
        this.partitions.set(id, { topicId, partition, topicName: undefined, mustBeListed: true });
    }
    for (const each of forgotten) this.partitions.delete(partitionId(each));
  }

  /** Moves a partition that has just given records behind the others, so that none of them starves. */
  moveToBack(partition: SessionPartition): void {
    const id = partitionId(partition);
    if (this.partitions.delete(id)) this.partitions.set(id, partition);
  }
}
