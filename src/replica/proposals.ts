import type { Clock, Timer } from '../host/clock.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode, refusal } from '../protocol/errors.ts';
import type { AlterPartitionResponse, TopicData } from '../protocol/messages/alter-partition.ts';
import type { Proposal } from './followers.ts';

const RETRY_MS = 50;

/** The change has been made, or the controller's state has moved on. Either way the image will follow. */
const SUPERSEDED: readonly number[] = [
  ErrorCode.NONE,
  ErrorCode.FENCED_LEADER_EPOCH,
  ErrorCode.INVALID_UPDATE_VERSION,
  ErrorCode.NEW_LEADER_ELECTED,
  ErrorCode.UNKNOWN_TOPIC_ID,
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
];
const REFUSED: readonly number[] = [ErrorCode.INELIGIBLE_REPLICA, ErrorCode.OPERATION_NOT_ATTEMPTED];

/** Rejects with KafkaError if no answer came. */
export type AlterPartitions = (topics: Init<TopicData>[]) => Promise<AlterPartitionResponse>;

interface Entry {
  readonly proposal: Proposal;
  readonly isCurrent: () => boolean;
  readonly refused: () => void;
}

/** Takes the leaders' changes of ISR to the controller, many to a request, and repeats each until it has an answer. */
export class Proposals {
  readonly #send: AlterPartitions;
  readonly #clock: Clock;
  readonly #fail: (error: unknown) => void;
  #queue: Entry[] = [];
  #isSending = false;
  #timer: Timer | undefined;
  #isClosed = false;

  constructor(send: AlterPartitions, clock: Clock, fail: (error: unknown) => void) {
    this.#send = send;
    this.#clock = clock;
    this.#fail = fail;
  }

  add(entry: Entry): void {
    this.#queue.push(entry);
    if (!this.#isSending) this.#sendAfter(0);
  }

  close(): void {
    this.#isClosed = true;
    this.#timer?.cancel();
  }

  #sendAfter(delayMs: number): void {
    this.#isSending = true;
    if (!this.#isClosed) this.#timer = this.#clock.after(delayMs, () => void this.#round().catch(this.#fail));
  }

  async #round(): Promise<void> {
    const entries = this.#queue.splice(0).filter(({ isCurrent }) => isCurrent());
    const codes = entries.length > 0 ? await this.#ask(entries.map(({ proposal }) => proposal)) : undefined;
    let mustWait = false;
    for (const entry of entries) {
      const { topicId, partitionId } = entry.proposal.base;
      const errorCode = codes?.get(`${topicId} ${partitionId}`) ?? ErrorCode.NETWORK_EXCEPTION;
      if (SUPERSEDED.includes(errorCode)) continue;
      mustWait = true;
      if (REFUSED.includes(errorCode)) entry.refused();
      else this.#queue.push(entry);
    }
    if (mustWait || this.#queue.length > 0) this.#sendAfter(mustWait ? RETRY_MS : 0);
    else this.#isSending = false;
  }

  async #ask(proposals: readonly Proposal[]): Promise<Map<string, number> | undefined> {
    const topics = new Map<
      string,
      { topicId: string; partitions: Init<TopicData['partitions'][number]>[] }
    >();
    for (const { base, members } of proposals) {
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
      refusal(error);
      return undefined;
    }
  }
}
