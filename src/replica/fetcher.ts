import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock, Timer } from '../host/clock.ts';
import type { Channel } from '../network/channel.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { errorNameOf, KafkaError, refusal } from '../protocol/errors.ts';
import {
  Fetch,
  type FetchPartition,
  type FetchRequest,
  type FetchResponse,
} from '../protocol/messages/fetch.ts';
import { ListOffsets } from '../protocol/messages/list-offsets.ts';
import { type Following, lastEpochOf, type RepairContext, takeAnswer } from './copying.ts';
import type { Partition } from './partition.ts';

/** A leader often learns of its role a moment after its followers, so the first retries come soon. */
const FIRST_BACKOFF_MS = 5;
const [LATEST, EARLIEST] = [-1, -2];

export interface FetcherContext extends Omit<RepairContext, 'leaderRange'> {
  readonly nodeId: number;
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly fail: (error: unknown) => void;
  brokerEpoch(): bigint;
  channelTo(nodeId: number): Channel | undefined;
}

interface Entry extends Following {
  /** On the monotonic clock. Infinity while its log is being repaired. */
  readyAtMs: number;
  backoffMs: number;
}

/** Copies, from one leader, all the partitions that this node follows there. One fetch is under way at a time. */
export class Fetcher {
  readonly #leaderId: number;
  readonly #context: FetcherContext;
  readonly #repairContext: RepairContext;
  /** In the order of the next request. One that got records goes to the back, so that none starves. */
  readonly #entries = new Map<Partition, Entry>();
  readonly #repairs = new Set<Promise<void>>();
  /** Counts the fetches. Only the answer to the latest is used. */
  #round = 0;
  #timer: Timer | undefined;

  constructor(leaderId: number, context: FetcherContext) {
    this.#leaderId = leaderId;
    this.#context = context;
    const { logger } = context;
    this.#repairContext = {
      logger,
      checkpoint: () => context.checkpoint(),
      leaderRange: async (following) => ({
        startOffset: await this.#leaderOffset(following, EARLIEST),
        endOffset: await this.#leaderOffset(following, LATEST),
      }),
    };
  }

  follow(partition: Partition, topic: string, topicId: string, leaderEpoch: number): void {
    if (this.#entries.get(partition)?.leaderEpoch === leaderEpoch) return;
    this.drop(partition);
    const entry = { partition, topic, topicId, leaderEpoch, isCurrent: true, readyAtMs: 0, backoffMs: 0 };
    this.#entries.set(partition, entry);
    this.#fetchAfter(0);
  }

  drop(partition: Partition): void {
    const entry = this.#entries.get(partition);
    if (entry) entry.isCurrent = false;
    this.#entries.delete(partition);
  }

  /** For when the way to the leader has just opened. */
  retryNow(): void {
    const waiting = [...this.#entries.values()].filter(
      ({ readyAtMs, backoffMs }) => backoffMs > 0 && readyAtMs < Infinity,
    );
    for (const entry of waiting) entry.readyAtMs = entry.backoffMs = 0;
    if (waiting.length > 0) this.#fetchAfter(0);
  }

  /** Ends once no repair is at a log. */
  async close(): Promise<void> {
    for (const partition of this.#entries.keys()) this.drop(partition);
    this.#round++;
    this.#timer?.cancel();
    await Promise.all(this.#repairs);
  }

  /** A fetch that is still parked at the leader then is left to run out. */
  #fetchAfter(delayMs: number): void {
    this.#timer?.cancel();
    this.#timer = this.#context.clock.after(delayMs, () => this.#fetch());
  }

  #fetch(): void {
    const { clock, fail } = this.#context;
    const round = ++this.#round;
    const nowMs = clock.monotonicMs();
    const asked: Entry[] = [];
    let nextMs = Infinity;
    for (const entry of this.#entries.values()) {
      if (entry.readyAtMs <= nowMs) asked.push(entry);
      else nextMs = Math.min(nextMs, entry.readyAtMs);
    }
    this.#timer?.cancel();
    if (nextMs < Infinity) this.#fetchAfter(nextMs - nowMs);
    if (asked.length === 0 || this.#awaitsSyncs(asked)) return;
    this.#call(this.#requestFor(asked))
      .then((response) => {
        if (round !== this.#round) return;
        this.#take(asked, response);
        // Calls within the process are promises alone. Without this turn of the event loop, in which the other
        // connections are read, each write would cost a fetch of every partition.
        this.#fetchAfter(0);
      })
      .catch(fail);
  }

  /** A fetch tells the leader that we have all before its offset, which under `flush.messages` means on disk. */
  #awaitsSyncs(asked: readonly Entry[]): boolean {
    const syncing = asked.filter(({ partition }) => partition.isSyncing);
    if (syncing.length === 0) return false;
    const flushed = Promise.all(syncing.map(({ partition }) => partition.log.flush()));
    for (const entry of syncing) {
      const { partition } = entry;
      const check = (): void => {
        if (partition.isSyncing) throw partition.log.failure ?? new KafkaError('KAFKA_STORAGE_ERROR');
      };
      this.#await(entry, flushed.then(check));
    }
    return true;
  }

  #requestFor(asked: readonly Entry[]): Init<FetchRequest> {
    const { config, nodeId } = this.#context;
    const partitionMaxBytes = config.get('replica.fetch.max.bytes');
    const topics: { topicId: string; partitions: Init<FetchPartition>[] }[] = [];
    for (const { partition, topicId, leaderEpoch } of asked) {
      if (topics.at(-1)?.topicId !== topicId) topics.push({ topicId, partitions: [] });
      topics.at(-1)?.partitions.push({
        partition: partition.index,
        currentLeaderEpoch: leaderEpoch,
        fetchOffset: partition.log.endOffset,
        lastFetchedEpoch: lastEpochOf(partition),
        logStartOffset: partition.log.startOffset,
        partitionMaxBytes,
      });
    }
    return {
      replicaId: nodeId,
      replicaState: { replicaId: nodeId, replicaEpoch: this.#context.brokerEpoch() },
      maxWaitMs: config.get('replica.fetch.wait.max.ms'),
      minBytes: config.get('replica.fetch.min.bytes'),
      maxBytes: config.get('replica.fetch.response.max.bytes'),
      topics,
    };
  }

  async #call(request: Init<FetchRequest>): Promise<FetchResponse | KafkaError> {
    try {
      const response = await this.#channel().call(Fetch, request);
      return response.errorCode ? new KafkaError(errorNameOf(response.errorCode)) : response;
    } catch (error) {
      return refusal(error);
    }
  }

  #take(asked: readonly Entry[], response: FetchResponse | KafkaError): void {
    if (response instanceof KafkaError) {
      for (const entry of asked) this.#backOff(entry, response);
      return;
    }
    const byTopic = new Map<string, Entry[]>();
    for (const entry of asked) {
      const entries = byTopic.get(entry.topicId) ?? [];
      byTopic.set(entry.topicId, entries);
      entries[entry.partition.index] = entry;
    }
    for (const { topicId, partitions } of response.responses) {
      for (const answer of partitions) {
        const entry = byTopic.get(topicId)?.[answer.partitionIndex];
        if (!entry?.isCurrent) continue;
        try {
          const repair = takeAnswer(entry, answer, this.#repairContext);
          if (repair) this.#await(entry, repair);
          else entry.backoffMs = 0;
        } catch (error) {
          this.#backOff(entry, refusal(error));
        }
        if (answer.records?.length && this.#entries.delete(entry.partition))
          this.#entries.set(entry.partition, entry);
      }
    }
  }

  #await(entry: Entry, repair: Promise<void>): void {
    entry.readyAtMs = Infinity;
    const ended: Promise<void> = repair
      .then(
        () => void (entry.readyAtMs = 0),
        (error: unknown) => this.#backOff(entry, refusal(error)),
      )
      .then(() => (this.#entries.size > 0 ? this.#fetchAfter(0) : undefined))
      .catch(this.#context.fail)
      .finally(() => this.#repairs.delete(ended));
    this.#repairs.add(ended);
  }

  #backOff(entry: Entry, error: KafkaError): void {
    const { config, clock, logger } = this.#context;
    const longestMs = Math.max(FIRST_BACKOFF_MS, config.get('replica.fetch.backoff.ms'));
    const before = entry.backoffMs;
    entry.backoffMs = Math.min(longestMs, Math.max(FIRST_BACKOFF_MS, 2 * before));
    entry.readyAtMs = clock.monotonicMs() + entry.backoffMs;
    if (!entry.isCurrent || before === longestMs || entry.backoffMs < longestMs) return;
    const { topic, partition } = entry;
    logger.warn(
      { topic, partition: partition.index, leader: this.#leaderId, problem: error.message },
      'Cannot copy a partition from its leader, and will keep trying',
    );
  }

  async #leaderOffset({ topic, partition, leaderEpoch }: Following, timestamp: number): Promise<number> {
    const partitions = [{ partitionIndex: partition.index, currentLeaderEpoch: leaderEpoch, timestamp }];
    const request = { replicaId: this.#context.nodeId, topics: [{ name: topic, partitions }] };
    const answer = (await this.#channel().call(ListOffsets, request)).topics[0]?.partitions[0];
    if (!answer || answer.errorCode) throw new KafkaError(errorNameOf(answer?.errorCode ?? -1));
    return Number(answer.offset);
  }

  #channel(): Channel {
    const channel = this.#context.channelTo(this.#leaderId);
    if (channel) return channel;
    throw new KafkaError('BROKER_NOT_AVAILABLE');
  }
}
