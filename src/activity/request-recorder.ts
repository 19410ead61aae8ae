/**
 * Records the requests of one connection. A connection handles one request at a time, so this object is reused for each
 * of them, and collects what the handler reports until the outcome is known. It runs for every request, so a Produce or
 * a Fetch that succeeds takes a short path, which only adds up numbers and fills in a reused entry.
 */
import type { FetchInProgress } from '../api/events.ts';
import type { Node } from '../api/handler.ts';
import { ADMIN_CLIENT_ID } from '../client/client-ids.ts';
import type { Clock } from '../host/clock.ts';
import type { Topic } from '../metadata/image.ts';
import {
  type DecodedRequest,
  DISCONNECT,
  NO_REPLY,
  type Outcome,
  type RequestListener,
} from '../network/dispatch.ts';
import type { Peer } from '../network/peer.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ApiVersions, type ApiVersionsRequest } from '../protocol/messages/api-versions.ts';
import { Fetch, type FetchResponse } from '../protocol/messages/fetch.ts';
import { Produce, type ProduceResponse } from '../protocol/messages/produce.ts';
import { ShareFetch } from '../protocol/messages/share-fetch.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import type { LogAppendInfo } from '../storage/unified-log.ts';
import type { ConnectionRecord, Connections } from './connections.ts';
import { MAX_ENTRY_TOPICS, NO_TOPICS, StoredEntry } from './entry.ts';
import { type Failure, succeededTopics } from './failures.ts';
import type { Clues } from './findings/clues.ts';
import { type PlainBatch, SLOW_REPLY_MS } from './findings/produce-notes.ts';
import type { GroupActivity } from './groups/group-activity.ts';
import { IdleDetector, isQuestion } from './idle.ts';
import type { ActivityLog, EntryListener } from './log.ts';
import { type Fields, requestGroup, requestTopics } from './message-fields.ts';
import { RequestNotes } from './request-notes.ts';
import { acquiredTraffic } from './share-fetches.ts';

/** The parts of an `Activity` that its recorders share. */
export interface Recording {
  readonly clock: Clock;
  readonly log: ActivityLog;
  readonly connections: Connections;
  readonly groups: GroupActivity;
  readonly clues: Clues;
  /** Gets one entry for each request of a client, including the idle ones. */
  tracer: EntryListener | undefined;
}

const NONE: readonly never[] = [];

function hasProduceError({ responses }: Init<ProduceResponse>): boolean {
  for (const { partitionResponses } of responses ?? NONE)
    for (const { errorCode } of partitionResponses ?? NONE) if (errorCode) return true;
  return false;
}

function hasFetchError({ errorCode: topLevelCode, responses }: Init<FetchResponse>): boolean {
  for (const { partitions } of responses ?? NONE)
    for (const { errorCode } of partitions ?? NONE) if (errorCode) return true;
  return Boolean(topLevelCode);
}

export class RequestRecorder implements RequestListener {
  readonly connection: ConnectionRecord;
  /** The date at which the current request arrived. */
  arrivedAt = 0;
  readonly #recording: Recording;
  readonly #onEnd: (() => void) | undefined;

  #request: DecodedRequest<Node> | undefined;
  #startMs = 0;
  #durationMs = 0;
  #referralListener: RequestListener | undefined;
  #plainBatches: PlainBatch | undefined;
  /** What the handler returned. It is undefined until the handler has run. */
  #handled: unknown;
  #notes: RequestNotes | undefined;
  /** Whether an injected fault delayed the request, and caused no error. */
  #isDelayed = false;
  #fetch: FetchInProgress | undefined;
  /** The topics whose records the request has stored or sent, and the totals of those records. */
  #topics = NO_TOPICS;
  #records = 0;
  #bytes = 0;
  #duplicates = 0;
  /** Most requests have one topic, and the same one as the last, so their entries share this list. */
  #lastSingleTopic = NO_TOPICS;
  /** The entry of the last successful Produce or Fetch. The next request adds it again if only its numbers differ. */
  #lastTraffic: StoredEntry | undefined;

  /** `onEnd` is called after each request. */
  constructor(recording: Recording, connection: ConnectionRecord, onEnd?: () => void) {
    this.#recording = recording;
    this.connection = connection;
    this.#onEnd = onEnd;
  }

  /** The name of the request in progress. */
  get api(): string | undefined {
    return this.#request?.api.name;
  }

  /** The connection, while a request is in progress. */
  get peer(): Peer | undefined {
    return this.#request?.context.peer;
  }

  /** The notes on the request in progress. */
  get notes(): RequestNotes {
    return (this.#notes ??= new RequestNotes());
  }

  begin(request: DecodedRequest<Node>): void {
    const { connection } = this;
    const { clock } = this.#recording;
    const { api, body, context } = request;
    this.#request = request;
    this.#startMs = clock.monotonicMs();
    this.#records = this.#bytes = this.#duplicates = 0;
    this.#isDelayed = false;
    connection.lastRequestAt = this.arrivedAt = clock.nowMs();
    connection.requests++;
    connection.requestBytes += context.sizeBytes;
    connection.identify(context.clientId, context.peer.principal);
    // A connection that has written or read records has arrived, and has named its software.
    if (api.key === Produce.key && this.#lastTraffic) return;
    if (api.key === ApiVersions.key && body !== undefined) {
      const { clientSoftwareName, clientSoftwareVersion } = body as ApiVersionsRequest;
      if (clientSoftwareName) connection.setSoftware(clientSoftwareName, clientSoftwareVersion);
    }
    this.#referralListener = this.#recording.clues.referrals.onRequest(connection.client, request);
  }

  onAppend({ id, name }: Topic, partition: number, batch: RecordBatch, result: LogAppendInfo): void {
    const { baseOffset, endOffset, isRetry } = result;
    const records = endOffset - baseOffset;
    if (!batch.hasProducerId)
      this.#plainBatches = { topicId: id, partition, baseOffset, previous: this.#plainBatches };
    else if (batch.isTransactional) {
      const { produces } = this.#recording.clues;
      produces.onTransactionalWrite(batch.producerId, this.connection.client, this.peer!, this.arrivedAt);
    }
    this.#addTopic(name);
    if (!isRetry) return this.#addTraffic('writes', name, records, batch.sizeBytes);
    this.#duplicates += records;
    this.connection.duplicates += records;
  }

  /** Lists the topics under the connection's reads at once, because the Fetch may wait a long time for records. */
  onFetch(fetch: FetchInProgress): void {
    this.#fetch = fetch;
    this.#recording.groups.consumers.onFetch(fetch.statuses, this.#request!.context);
    let previous;
    for (const { topic } of fetch.statuses) {
      if (topic && topic !== previous)
        this.#recording.connections.traffic(this.connection, 'reads', topic.name);
      previous = topic;
    }
  }

  onHandled(outcome: unknown): void {
    this.#handled = outcome;
    if (this.#notes?.isIntercepted) this.#notes.keepHandlerOutcome(outcome);
  }

  onIntercepted(): void {
    this.notes.isIntercepted = true;
    this.notes.keepHandlerOutcome(this.#handled);
    this.#recording.groups.onFault(this.connection.client.clientId);
  }

  onOutcome(outcome: Outcome<unknown>, responseBytes: number): void {
    const request = this.#request!;
    const { key } = request.api;
    const response = typeof outcome === 'object' ? (outcome as Fields) : {};
    this.connection.responseBytes += responseBytes;
    this.#durationMs = this.#recording.clock.monotonicMs() - this.#startMs;
    const isSuccess =
      key === Produce.key ? !hasProduceError(response) : key === Fetch.key && !hasFetchError(response);
    if (this.#plainBatches && outcome !== NO_REPLY) this.#noteReply(outcome === DISCONNECT, isSuccess);
    if (isSuccess && !this.#notes) {
      if (this.#fetch && response.responses) this.#countFetched(NONE);
      const isIdle =
        key === Fetch.key && (this.#bytes === 0 || this.connection.client.clientId === ADMIN_CLIENT_ID);
      if (isIdle) this.connection.idleRequests++;
      else this.#addPlainSuccess(request);
      if (this.#recording.tracer) this.#trace(isIdle ? this.#allTopics() : this.#topics, null, undefined);
    } else {
      if (typeof outcome === 'object') this.#recording.groups.onResponse(request, response);
      this.#recordInFull(request, outcome, response);
      this.#referralListener?.onOutcome?.(outcome, responseBytes);
    }
    this.#request = this.#handled = this.#notes = this.#fetch = undefined;
    this.#referralListener = this.#plainBatches = undefined;
    this.#topics = NO_TOPICS;
    this.#onEnd?.();
  }

  /** Notes the batches without a producer id, if the reply may make their producer send them again. */
  #noteReply(isDisconnected: boolean, isSuccess: boolean): void {
    const durationMs = this.#durationMs;
    const isLost = isDisconnected || this.peer!.isClosed;
    if (!isLost && isSuccess && durationMs < SLOW_REPLY_MS) return;
    const reply = isLost ? 'lost' : isSuccess ? 'slow' : 'failed';
    this.#recording.clues.produces.onUnanswered(this.#plainBatches!, { reply, durationMs });
  }

  #recordInFull(request: DecodedRequest<Node>, outcome: Outcome<unknown>, response: Fields): void {
    const { connection, notes } = this;
    const { api } = request;
    const body = (request.body ?? {}) as Fields;
    const failures = notes.failures(request, outcome, this.#fetch);
    const injected = failures.filter(({ isInjected }) => isInjected);
    this.#isDelayed = notes.isIntercepted && injected.length === 0;
    const group = requestGroup(body);
    if (api.key === ShareFetch.key) this.#countAcquired(response);
    const topics = this.#allTopics();
    if (group !== null && body.memberId !== undefined) connection.group = group;
    if (response.responses) this.#countFetched(injected.flatMap((failure) => failure.topics));

    const isOwnQuestion =
      connection.client.clientId === ADMIN_CLIENT_ID && isQuestion(api.name) && !notes.isIntercepted;
    if (isOwnQuestion && failures.every(({ isRoutine }) => isRoutine)) {
      connection.idleRequests++;
      if (this.#recording.tracer) this.#trace(topics, group, failures[0]);
      return;
    }
    connection.hasActed ||= !isQuestion(api.name);
    for (const failure of failures) this.#addFailure(failure, topics, group);
    if (failures.some(({ isRoutine }) => !isRoutine)) connection.failedRequests++;
    const hasRecords = api.key === Produce.key || api.key === Fetch.key;
    const succeeded = hasRecords ? this.#topics : succeededTopics(topics, failures);
    if (failures.length === 0 || succeeded.length > 0) {
      connection.idleDetector ??= new IdleDetector(
        this.#recording.connections.polledQuestions(connection.client),
      );
      const isIdle = hasRecords
        ? succeeded.length === 0
        : this.#records === 0 && connection.idleDetector.isIdle(api.name, body, response, succeeded, group);
      if (!isIdle || this.#isDelayed)
        this.#recording.log.addTraffic(
          this.#createEntry(failures.length === 0 ? topics : succeeded, group, undefined),
        );
      else if (failures.length === 0) connection.idleRequests++;
    }
    if (this.#recording.tracer) this.#trace(topics, group, failures[0]);
  }

  /** Returns the topics that the request names, and for a Fetch or a ShareFetch also those of its session. */
  #allTopics(): readonly string[] {
    const { api, body = {}, context } = this.#request!;
    const found = new Set(api.key === ShareFetch.key ? this.#topics : NONE);
    for (const { topic } of this.#fetch?.statuses ?? NONE)
      if (topic && found.size < MAX_ENTRY_TOPICS) found.add(topic.name);
    return requestTopics(body as Fields, context.node.image, found);
  }

  /** Counts the records of a Fetch response. An injected error has replaced the records of `withheldTopics`. */
  #countFetched(withheldTopics: readonly string[]): void {
    for (const partition of this.#fetch?.statuses ?? NONE) {
      if (partition.sentBytes === 0) continue;
      const { name } = partition.topic!;
      if (withheldTopics.includes(name)) continue;
      this.#addTopic(name);
      this.#addTraffic('reads', name, this.#fetch!.sentOffsetCount(partition), partition.sentBytes);
    }
  }

  #countAcquired(response: Fields): void {
    for (const { topic, records, bytes } of acquiredTraffic(response, this.#request!.context.node.image)) {
      if (records > 0) this.#addTopic(topic);
      this.#addTraffic('reads', topic, records, bytes);
    }
  }

  #addTopic(topic: string): void {
    const topics = this.#topics;
    if (topics.length === 0)
      this.#topics =
        this.#lastSingleTopic[0] === topic ? this.#lastSingleTopic : (this.#lastSingleTopic = [topic]);
    else if (topics.length < MAX_ENTRY_TOPICS && !topics.includes(topic)) this.#topics = [...topics, topic];
  }

  #addTraffic(direction: 'writes' | 'reads', topic: string, records: number, bytes: number): void {
    this.#records += records;
    this.#bytes += bytes;
    const traffic = this.#recording.connections.traffic(this.connection, direction, topic);
    if (!traffic) return;
    traffic.records += records;
    traffic.bytes += bytes;
  }

  #addPlainSuccess({ api, context }: DecodedRequest<Node>): void {
    let entry = this.#lastTraffic;
    const isAlike =
      entry?.topics === this.#topics &&
      entry.client === this.connection.client &&
      entry.api === api.name &&
      entry.version === context.version &&
      entry.duplicates === this.#duplicates;
    if (entry && isAlike) this.#setNumbers(entry, true);
    else entry = this.#lastTraffic = this.#createEntry(this.#topics, null, undefined);
    this.#recording.log.addTraffic(entry);
  }

  #addFailure(failure: Failure, allTopics: readonly string[], group: string | null): void {
    const { log } = this.#recording;
    const isForAll = failure.topics.length === 0 && failure.error !== 'UNKNOWN_TOPIC_ID';
    const topics = isForAll ? allTopics : failure.topics;
    const entry = this.#createEntry(topics, failure.group ?? group, failure);
    if (failure.isRoutine) return log.addTraffic(entry);
    entry.isLogged = failure.isLogged;
    log.addError(entry);
  }

  #trace(topics: readonly string[], group: string | null, failure: Failure | undefined): void {
    this.#recording.tracer?.(this.#createEntry(topics, group, failure));
  }

  #createEntry(topics: readonly string[], group: string | null, failure: Failure | undefined): StoredEntry {
    const { api, context } = this.#request!;
    const entry = new StoredEntry(this.connection.client);
    const hasRecords = api.key === Produce.key || api.key === Fetch.key || api.key === ShareFetch.key;
    this.#setNumbers(entry, !failure && hasRecords);
    entry.api = api.name;
    entry.version = context.version;
    entry.topics = topics;
    entry.group = group;
    entry.isInjected = this.#isDelayed;
    if (failure) {
      entry.error = failure.error;
      entry.reason = failure.reason;
      entry.isInjected = failure.isInjected;
      entry.isRoutine = failure.isRoutine;
    }
    return entry;
  }

  #setNumbers(entry: StoredEntry, hasRecords: boolean): void {
    entry.durationMs = this.#durationMs;
    entry.time = this.#durationMs < 1 ? this.arrivedAt : this.#recording.clock.nowMs();
    if (!hasRecords) return;
    entry.records = this.#records;
    entry.bytes = this.#bytes;
    entry.duplicates = this.#duplicates;
  }
}
