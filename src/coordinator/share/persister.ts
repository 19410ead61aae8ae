import type { Clock } from '../../host/clock.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import { type ChannelLookup, ignoreUnreachable } from '../../network/channel.ts';
import { MAX_STRING_BYTES } from '../../protocol/codec/reader.ts';
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { DeleteShareGroupState } from '../../protocol/messages/delete-share-group-state.ts';
import { FindCoordinator } from '../../protocol/messages/find-coordinator.ts';
import { InitializeShareGroupState } from '../../protocol/messages/initialize-share-group-state.ts';
import { ReadShareGroupStateSummary } from '../../protocol/messages/read-share-group-state-summary.ts';
import { ReadShareGroupState } from '../../protocol/messages/read-share-group-state.ts';
import { WriteShareGroupState } from '../../protocol/messages/write-share-group-state.ts';
import { SHARE_STATE_TOPIC } from '../../protocol/topic-name.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import { coordinatorPartitionFor } from '../runtime/partition-for.ts';
import type { StateBatch } from './batches.ts';
import { SHARE_KEY_TYPE, type SharePartitionKey, shareKeyText } from './key.ts';

export interface Outcome {
  readonly errorCode: number;
  readonly errorMessage: string | null;
}

export interface StoredState {
  readonly stateEpoch: number;
  /** The start offset is -1 until the share-partition is first written, or its offset is altered. */
  readonly startOffset: number;
  readonly stateBatches: StateBatch[];
}

export interface StateSummary {
  readonly stateEpoch: number;
  /** A client may have altered it to any int64. */
  readonly startOffset: bigint;
  readonly leaderEpoch: number;
  /** The number of records from the start offset on that are accepted or archived. It is -1 if that is unknown. */
  readonly deliveryCompleteCount: number;
}

export interface StateWrite extends Omit<StateSummary, 'startOffset'> {
  readonly startOffset: number;
  readonly stateBatches: readonly StateBatch[];
}

/** The shape that all five requests have. */
export interface StateRequest<Data> {
  groupId: string;
  topics: { topicId: Uuid; partitions: Data[] }[];
}

export interface StateResponse<Result> {
  results: { topicId: Uuid; partitions: Result[] }[];
}

type PartitionOutcome = Outcome & { partition: number };
type AnyApi = Api<StateRequest<object>, StateResponse<PartitionOutcome>>;

/** A request that is still collecting share-partitions. Each is in it at most once. */
interface OpenRequest {
  readonly partitions: Map<Uuid, Map<number, object>>;
  /** The results by `shareKeyText`. There are none if the coordinator could not be reached. */
  readonly results: Promise<Map<string, PartitionOutcome>>;
}

interface PersisterOptions {
  readonly nodeId: number;
  readonly clock: Clock;
  readonly image: MetadataImage;
  readonly channelTo: ChannelLookup;
}

/** The waits before each retry. Together they outlast the failover of a coordinator whose session must expire. */
const RETRY_DELAYS_MS = [10, 40, 100, 250, 500, ...Array<number>(14).fill(1000)];

const COORDINATOR_MOVED: readonly number[] = [
  ErrorCode.NOT_COORDINATOR,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
];

const UNREACHABLE: Outcome = {
  errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE,
  errorMessage: 'The share coordinator could not be reached.',
};
/** An id that fitted into a client's request grows when its invalid UTF-8 is replaced. */
const ID_TOO_LONG: Outcome = {
  errorCode: ErrorCode.INVALID_GROUP_ID,
  errorMessage: `The group id is longer than ${MAX_STRING_BYTES} bytes. Use a shorter one.`,
};

/**
 * A broker's client of the share coordinators, like Kafka's `DefaultStatePersister`. Each call is about one
 * share-partition, and resolves with an error code once its retries are spent. The calls that are made in one step for
 * the same group and coordinator travel in one request. Overlapping calls take effect in any order.
 */
export class Persister {
  readonly #options: PersisterOptions;
  readonly #open = new Map<string, OpenRequest>();
  /** Each function ends the wait before one retry. */
  readonly #wakers = new Set<() => void>();
  /** For each group whose state is being changed, a promise that resolves when its last change has ended. */
  readonly #changes = new Map<string, Promise<void>>();
  #creatingTopic: Promise<unknown> | undefined;
  #isStopped = false;

  constructor(options: PersisterOptions) {
    this.#options = options;
  }

  /** Replaces the share-partition's state with an empty one. */
  initialize(key: SharePartitionKey, stateEpoch: number, startOffset: number | bigint): Promise<Outcome> {
    return this.#call(InitializeShareGroupState, key, { stateEpoch, startOffset });
  }

  /** Reads the state as the partition's leader, which fences the leaders of earlier epochs. */
  async read(key: SharePartitionKey, leaderEpoch: number): Promise<Outcome & StoredState> {
    const result = await this.#call(ReadShareGroupState, key, { leaderEpoch });
    const { errorCode, errorMessage, stateEpoch = 0, startOffset = -1n } = result;
    const stateBatches = (result.stateBatches ?? []).map((batch) => ({
      ...batch,
      firstOffset: Number(batch.firstOffset),
      lastOffset: Number(batch.lastOffset),
    }));
    return { errorCode, errorMessage, stateEpoch, startOffset: Number(startOffset), stateBatches };
  }

  /** Adds batches to the state. A start offset below the stored one, such as -1, leaves that as it is. */
  write(key: SharePartitionKey, change: StateWrite): Promise<Outcome> {
    return this.#call(WriteShareGroupState, key, change);
  }

  async readSummary(key: SharePartitionKey): Promise<Outcome & StateSummary> {
    const result = await this.#call(ReadShareGroupStateSummary, key, {});
    return { stateEpoch: 0, leaderEpoch: 0, startOffset: -1n, deliveryCompleteCount: -1, ...result };
  }

  delete(key: SharePartitionKey): Promise<Outcome> {
    return this.#call(DeleteShareGroupState, key, {});
  }

  /** Runs a change that takes several calls, once the group's earlier changes on this broker have ended. */
  exclusively<Result>(groupId: string, change: () => Promise<Result>): Promise<Result> {
    const result = (this.pendingChanges(groupId) ?? Promise.resolve()).then(change);
    const end = (): void => {
      if (this.#changes.get(groupId) === ended) this.#changes.delete(groupId);
    };
    const ended = result.then(end, end);
    this.#changes.set(groupId, ended);
    return result;
  }

  /** Returns a promise for the end of the group's changes so far, or undefined if there are none. */
  pendingChanges(groupId: string): Promise<void> | undefined {
    return this.#changes.get(groupId);
  }

  /** Makes every call resolve without further retries. */
  stop(): void {
    this.#isStopped = true;
    for (const wake of this.#wakers) wake();
  }

  async #call<Data, Result>(
    api: Api<StateRequest<Data>, StateResponse<Result>>,
    key: SharePartitionKey,
    data: Init<NoInfer<Data>> & object,
  ): Promise<Outcome & Partial<Result>> {
    for (let attempt = 0; ; attempt++) {
      const outcome = this.#isStopped ? UNREACHABLE : await this.#attempt(api as AnyApi, key, data);
      const delayMs = RETRY_DELAYS_MS[attempt];
      if (delayMs === undefined || this.#isStopped || !this.#isRetriable(outcome, key))
        return outcome as Outcome & Partial<Result>;
      await this.#wait(delayMs);
    }
  }

  #isRetriable({ errorCode }: Outcome, { topicId, partition }: SharePartitionKey): boolean {
    if (COORDINATOR_MOVED.includes(errorCode)) return true;
    // The coordinator may not have replayed the creation of a partition that this broker already knows.
    const isKnownHere = this.#options.image.topicById(topicId)?.partitions[partition] !== undefined;
    return errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION && isKnownHere;
  }

  async #attempt(api: AnyApi, key: SharePartitionKey, data: object): Promise<Outcome> {
    const { image } = this.#options;
    if (Buffer.byteLength(key.groupId) > MAX_STRING_BYTES) return ID_TOO_LONG;
    const text = shareKeyText(key);
    if (!image.topic(SHARE_STATE_TOPIC)) await this.#createTopic(key);
    const states = image.topic(SHARE_STATE_TOPIC)?.partitions;
    const leader = states?.[coordinatorPartitionFor(text, states.length)]?.leader;
    if (leader === undefined) return UNREACHABLE;

    const { groupId, topicId, partition } = key;
    const requestId = `${api.key} ${leader} ${groupId}`;
    let request = this.#open.get(requestId);
    if (!request || request.partitions.get(topicId)?.has(partition)) {
      const partitions: OpenRequest['partitions'] = new Map();
      const results = Promise.resolve().then(() => {
        this.#open.delete(requestId);
        return this.#send(api, leader, groupId, partitions);
      });
      this.#open.set(requestId, (request = { partitions, results }));
    }
    const ofTopic = request.partitions.get(topicId) ?? new Map<number, object>();
    request.partitions.set(topicId, ofTopic.set(partition, { ...data, partition }));
    return (await request.results).get(text) ?? UNREACHABLE;
  }

  async #send(
    api: AnyApi,
    nodeId: number,
    groupId: string,
    partitions: OpenRequest['partitions'],
  ): Promise<Map<string, PartitionOutcome>> {
    const topics = [...partitions].map(([topicId, data]) => ({ topicId, partitions: [...data.values()] }));
    const response = await this.#options
      .channelTo(nodeId)
      ?.call(api, { groupId, topics })
      .catch(ignoreUnreachable);
    const results = new Map<string, PartitionOutcome>();
    for (const { topicId, partitions: outcomes } of response?.results ?? [])
      for (const outcome of outcomes)
        results.set(shareKeyText({ groupId, topicId, partition: outcome.partition }), outcome);
    return results;
  }

  /** Asks this broker for a coordinator, which makes it create the topic. Not every group id fits into that request. */
  #createTopic(key: SharePartitionKey): Promise<unknown> | undefined {
    const keyText = shareKeyText({ ...key, groupId: 'any' });
    const { nodeId, channelTo } = this.#options;
    return (this.#creatingTopic ??= channelTo(nodeId)
      ?.call(FindCoordinator, { keyType: SHARE_KEY_TYPE, coordinatorKeys: [keyText] })
      .catch(ignoreUnreachable)
      .finally(() => (this.#creatingTopic = undefined)));
  }

  #wait(delayMs: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        timer.cancel();
        this.#wakers.delete(wake);
        resolve();
      };
      const timer = this.#options.clock.after(delayMs, wake);
      this.#wakers.add(wake);
    });
  }
}
