/** A share group on one topic, and consumers that fetch from it with raw requests. */
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { errorNameOf } from '../../../src/protocol/errors.ts';
import { AlterShareGroupOffsets } from '../../../src/protocol/messages/alter-share-group-offsets.ts';
import {
  ShareAcknowledge,
  type ShareAcknowledgeRequest,
  type ShareAcknowledgeResponse,
} from '../../../src/protocol/messages/share-acknowledge.ts';
import {
  type AcknowledgementBatch,
  ShareFetch,
  type ShareFetchRequest,
  type ShareFetchResponse,
} from '../../../src/protocol/messages/share-fetch.ts';
import { assert } from '../../harness/assert.ts';
import type { CallOptions, Connection } from '../../harness/connection.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { type Scenario, scenario, type ScenarioOptions } from '../../harness/scenario.ts';
import { until } from '../../harness/wait.ts';
import { configure } from '../group/consumer/consumers.ts';
import { awaitShareCoordinators } from '../share/members.ts';
import { batch } from '../support/batches.ts';
import { append, createLog, only } from '../support/requests.ts';

export const UNRECORDED = { unrecorded: true };
export const [GAP, ACCEPT, RELEASE, REJECT, RENEW] = [0, 1, 2, 3, 4] as const;
export const RECORD_LIMIT = { shareAcquireMode: 1 };
/** The fields of a fetch that waits for a record. */
export const WAITING = { minBytes: 1 };
/** The fields of a fetch that expects nothing, and so must not wait. */
export const AT_ONCE = { maxWaitMs: 0 };
/** Kafka sometimes misses the wake-up of a share fetch, and then gives the same response when the wait is over. */
export const LONG_WAIT_MS = 15_000;

export interface Queue {
  readonly groupId: string;
  readonly topic: Topic;
}

export interface QueueOptions {
  readonly label?: string;
  readonly partitions?: number;
  /** The number of records in each batch of partition 0. */
  readonly batches?: readonly number[];
  readonly settings?: Readonly<Record<string, string>>;
}

export type Ack = Init<AcknowledgementBatch>;

export function ack(firstOffset: number, lastOffset: number, ...acknowledgeTypes: number[]): Ack {
  return { firstOffset, lastOffset, acknowledgeTypes };
}

/** A scenario whose sessions and partitions must all be on one broker. */
export function onOneNode(name: string, run: Scenario['run'], options: ScenarioOptions = {}): Scenario {
  return scenario(name, run, { needs: 'one node', ...options });
}

export function appendBatches(
  t: Context,
  topic: Topic,
  sizes: readonly number[],
  partition = 0,
): Promise<void> {
  const batches = sizes.map((size) => batch(Array<string>(size).fill('v')));
  return append(t, topic, batches, partition);
}

/** Gives an empty group its start offset in the first partitions of the topic, which creates the group if need be. */
export async function startAt(t: Context, queue: Queue, startOffset: number, count = 1): Promise<void> {
  const partitions = Array.from({ length: count }, (_, partitionIndex) => ({ partitionIndex, startOffset }));
  await t.main.callUntil(
    AlterShareGroupOffsets,
    0,
    { groupId: queue.groupId, topics: [{ topicName: queue.topic.name, partitions }] },
    ({ errorCode, responses }) => !errorCode && only(responses).partitions.every((each) => !each.errorCode),
    UNRECORDED,
  );
}

/** Creates a topic with records, and a group that starts at offset 0. Fetching needs no membership. */
export async function createQueue(t: Context, options: QueueOptions = {}): Promise<Queue> {
  const { label = 'jobs', partitions = 1, batches = [], settings } = options;
  const queue = { groupId: t.name(`${label}-group`), topic: await createLog(t, label, { partitions }) };
  if (settings) await configure(t, queue.groupId, settings);
  // In somebody else's cluster these requests may be forbidden, or belong to another node.
  if (!t.isOutside) await awaitShareCoordinators(t, queue.groupId, queue.topic, partitions);
  await startAt(t, queue, 0, partitions);
  await appendBatches(t, queue.topic, batches);
  return queue;
}

/** Lists the acquired ranges of a response as `first-last#deliveryCount`. */
export function acquiredIn({ responses }: ShareFetchResponse): string[] {
  return responses
    .flatMap(({ partitions }) => partitions.flatMap(({ acquiredRecords }) => acquiredRecords))
    .map(({ firstOffset, lastOffset, deliveryCount }) => `${firstOffset}-${lastOffset}#${deliveryCount}`);
}

/** Returns the name of a response's own error, or else of its only partition's. */
export function errorIn({ errorCode, responses }: ShareAcknowledgeResponse): string {
  return errorNameOf(errorCode || (responses[0]?.partitions[0]?.errorCode ?? 0));
}

/** One member's share session, on a connection of its own. */
export class Consumer {
  readonly connection: Connection;
  /** The epoch of the next request. */
  epoch = 0;
  readonly #t: Context;
  readonly #queue: Queue;
  readonly #memberId: string;
  readonly #version: number;

  constructor(t: Context, queue: Queue, memberId = 'a', version = 2) {
    this.connection = t.connect(memberId);
    this.#t = t;
    this.#queue = queue;
    this.#memberId = memberId;
    this.#version = version;
  }

  /** The `topics` of a request that names partition 0. */
  topics(...acknowledgementBatches: Ack[]): Init<ShareAcknowledgeRequest>['topics'] {
    // The name is not sent. `ottla-compat` finds the leader by it.
    const topic = { name: this.#queue.topic.name, topicId: this.#queue.topic.id };
    return [{ ...topic, partitions: [{ partitionIndex: 0, acknowledgementBatches }] }];
  }

  /** By default, the response comes as soon as the share partition is loaded and below its limit of locks. */
  fetch(
    fields: Init<ShareFetchRequest> = {},
    options?: CallOptions<ShareFetchResponse>,
  ): Promise<ShareFetchResponse> {
    const defaults = {
      maxWaitMs: LONG_WAIT_MS,
      minBytes: 0,
      maxBytes: 2 ** 20,
      maxRecords: 500,
      batchSize: 500,
    };
    const request = { ...defaults, topics: this.topics(), ...this.#session(fields), ...fields };
    return this.connection.call(ShareFetch, this.#version, request, options);
  }

  async take(fields: Init<ShareFetchRequest> = {}): Promise<string[]> {
    const response = await this.fetch(fields);
    assert.equal(errorIn(response), 'NONE');
    return acquiredIn(response);
  }

  /** Fetches until it gets records, and records only those. A release does not wake a fetch that waits on Kafka. */
  async takeSoon(fields: Init<ShareFetchRequest> = {}): Promise<string[]> {
    const poll = async (): Promise<string[]> => acquiredIn(await this.fetch(fields, UNRECORDED));
    return this.#t.note(
      `${this.#memberId} acquires`,
      await until('records', poll, (ranges) => ranges.length > 0),
    );
  }

  send(fields: Init<ShareAcknowledgeRequest>): Promise<ShareAcknowledgeResponse> {
    return this.connection.call(ShareAcknowledge, this.#version, { ...this.#session(fields), ...fields });
  }

  /** Returns the name of the error. */
  async acknowledge(...batches: Ack[]): Promise<string> {
    const isRenewAck = batches.some(({ acknowledgeTypes }) => acknowledgeTypes?.includes(RENEW));
    return errorIn(await this.send({ topics: this.topics(...batches), isRenewAck }));
  }

  async settle(...batches: Ack[]): Promise<void> {
    assert.equal(await this.acknowledge(...batches), 'NONE');
  }

  /** A request with an epoch of its own does not count in the session. */
  #session({ shareSessionEpoch }: { readonly shareSessionEpoch?: number }): object {
    const { groupId } = this.#queue;
    return { groupId, memberId: this.#memberId, shareSessionEpoch: shareSessionEpoch ?? this.epoch++ };
  }
}
