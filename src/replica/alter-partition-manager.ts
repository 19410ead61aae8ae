import type { Clock, Timer } from '../host/clock.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode, asKafkaError } from '../protocol/errors.ts';
import type { AlterPartitionResponse, TopicData } from '../protocol/messages/alter-partition.ts';
import type { PendingIsrChange } from './isr-tracker.ts';

const RETRY_MS = 50;

/**
 * After one of these AlterPartition error codes, either the ISR change was made or the partition state has changed in
 * another way. The leader waits for the metadata image to show the outcome.
 */
const SETTLED_CODES: readonly number[] = [
  ErrorCode.NONE,
  ErrorCode.FENCED_LEADER_EPOCH,
  ErrorCode.INVALID_UPDATE_VERSION,
  ErrorCode.NEW_LEADER_ELECTED,
  ErrorCode.UNKNOWN_TOPIC_ID,
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
];
/** After one of these AlterPartition error codes, the ISR change was not made, and the leader may ask for another. */
const REJECTED_CODES: readonly number[] = [ErrorCode.INELIGIBLE_REPLICA, ErrorCode.OPERATION_NOT_ATTEMPTED];

/** Sends an AlterPartition request. Rejects with KafkaError if no response arrives. */
export type AlterPartitions = (topics: Init<TopicData>[]) => Promise<AlterPartitionResponse>;

interface QueuedChange {
  readonly change: PendingIsrChange;
  readonly isPending: () => boolean;
  readonly onRejected: () => void;
}

/**
 * Sends the ISR changes of all leaders on this broker to the controller, batched into AlterPartition requests. A change
 * whose outcome is unknown is sent again, because the controller may have made it.
 */
export class AlterPartitionManager {
  readonly #send: AlterPartitions;
  readonly #clock: Clock;
  readonly #fail: (error: unknown) => void;
  #queue: QueuedChange[] = [];
  #isSending = false;
  #timer: Timer | undefined;
  #isClosed = false;

  constructor(send: AlterPartitions, clock: Clock, fail: (error: unknown) => void) {
    this.#send = send;
    this.#clock = clock;
    this.#fail = fail;
  }

  add(entry: QueuedChange): void {
    this.#queue.push(entry);
    if (!this.#isSending) this.#sendAfter(0);
  }

  close(): void {
    this.#isClosed = true;
    this.#timer?.cancel();
  }

  #sendAfter(delayMs: number): void {
    this.#isSending = true;
    if (!this.#isClosed)
      this.#timer = this.#clock.after(delayMs, () => void this.#sendQueued().catch(this.#fail));
  }

  async #sendQueued(): Promise<void> {
    const entries = this.#queue.splice(0).filter(({ isPending }) => isPending());
    const codes =
      entries.length > 0 ? await this.#sendRequest(entries.map(({ change }) => change)) : undefined;
    let needsBackoff = false;
    for (const entry of entries) {
      const { topicId, partitionId } = entry.change.base;
      const errorCode = codes?.get(`${topicId} ${partitionId}`) ?? ErrorCode.NETWORK_EXCEPTION;
      if (SETTLED_CODES.includes(errorCode)) continue;
      needsBackoff = true;
      if (REJECTED_CODES.includes(errorCode)) entry.onRejected();
      else this.#queue.push(entry);
    }
    if (needsBackoff || this.#queue.length > 0) this.#sendAfter(needsBackoff ? RETRY_MS : 0);
    else this.#isSending = false;
  }

  /** Resolves to the error codes by topic id and partition, or to undefined if no response arrived. */
  async #sendRequest(changes: readonly PendingIsrChange[]): Promise<Map<string, number> | undefined> {
    const topics = new Map<
      string,
      { topicId: string; partitions: Init<TopicData['partitions'][number]>[] }
    >();
    for (const { base, members } of changes) {
      const { topicId, partitionId: partitionIndex, leaderEpoch, partitionEpoch } = base;
      const topic = topics.get(topicId) ?? { topicId, partitions: [] };
      const newIsr = members.map(({ brokerId }) => brokerId);
      topic.partitions.push({
        partitionIndex,
        leaderEpoch,
        partitionEpoch,
        newIsr,
        newIsrWithEpochs: members,
      });
      topics.set(topicId, topic);
    }
    try {
      const response = await this.#send([...topics.values()]);
      return new Map(
        response.topics.flatMap(({ topicId, partitions }) =>
          partitions.map(({ partitionIndex, errorCode }) => [`${topicId} ${partitionIndex}`, errorCode]),
        ),
      );
    } catch (error) {
      asKafkaError(error);
      return undefined;
    }
  }
}
