/**
 * Records the requests of one connection. A connection handles one request at a time, so this object is reused for each
 * of them, and collects what the handler reports until the outcome is known. It runs for every request, so a Produce or
 * a Fetch that succeeds takes a short path, which only adds up numbers and fills in a reused entry.
 */
import type { FetchInProgress } from '../api/events.ts';
import type { Node } from '../api/handler.ts';
import type { Clock } from '../host/clock.ts';
import type { DecodedRequest, Outcome, RequestListener } from '../network/dispatch.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ApiVersions, type ApiVersionsRequest } from '../protocol/messages/api-versions.ts';
import { Fetch, type FetchResponse } from '../protocol/messages/fetch.ts';
import { Produce, type ProduceResponse } from '../protocol/messages/produce.ts';
import type { ConnectionRecord, Connections } from './connections.ts';
import { MAX_ENTRY_TOPICS, NO_TOPICS, StoredEntry } from './entry.ts';
import { type Failure, succeededTopics } from './failures.ts';
import type { GroupActivity } from './groups/group-activity.ts';
import { IdleDetector } from './idle.ts';
import type { ActivityLog, EntryListener } from './log.ts';
import { type Fields, requestGroup, requestTopics } from './message-fields.ts';
import { RequestNotes } from './request-notes.ts';

/** The parts of an `Activity` that its recorders share. */
export interface Recording {
  readonly clock: Clock;
  readonly log: ActivityLog;
  readonly connections: Connections;
  readonly groups: GroupActivity;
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
  #idleDetector: IdleDetector | undefined;

  #request: DecodedRequest<Node> | undefined;
  #startMs = 0;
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
    if (api.key !== ApiVersions.key || body === undefined) return;
    const { clientSoftwareName, clientSoftwareVersion } = body as ApiVersionsRequest;
    if (clientSoftwareName) connection.setSoftware(clientSoftwareName, clientSoftwareVersion);
  }

  onAppend(topic: string, records: number, bytes: number, isRetry: boolean): void {
    this.#addTopic(topic);
    if (!isRetry) return this.#addTraffic('writes', topic, records, bytes);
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
    const isPlainSuccess =
      !this.#notes &&
      (key === Produce.key ? !hasProduceError(response) : key === Fetch.key && !hasFetchError(response));
    if (isPlainSuccess) {
      if (response.responses) this.#countFetched(NONE);
      const isIdle = key === Fetch.key && this.#bytes === 0;
      if (isIdle) this.connection.idleRequests++;
      else this.#addSuccess(this.#topics, null);
      if (this.#recording.tracer) this.#trace(isIdle ? this.#allTopics() : this.#topics, null, undefined);
    } else {
      if (typeof outcome === 'object') this.#recording.groups.onResponse(request, response);
      this.#recordInFull(request, outcome, response);
    }
    this.#request = this.#handled = this.#notes = this.#fetch = undefined;
    this.#topics = NO_TOPICS;
    this.#onEnd?.();
  }

  #recordInFull(request: DecodedRequest<Node>, outcome: Outcome<unknown>, response: Fields): void {
    const { connection, notes } = this;
    const { api } = request;
    const body = (request.body ?? {}) as Fields;
    const failures = notes.failures(request, outcome, this.#fetch);
    const injected = failures.filter(({ isInjected }) => isInjected);
    this.#isDelayed = notes.isIntercepted && injected.length === 0;
    const group = requestGroup(body);
    const topics = this.#allTopics();
    if (group !== null && body.memberId !== undefined) connection.group = group;
    if (response.responses) this.#countFetched(injected.flatMap((failure) => failure.topics));

    for (const failure of failures) this.#addFailure(failure, topics, group);
    if (failures.some(({ isRoutine }) => !isRoutine)) connection.failedRequests++;
    const hasRecords = api.key === Produce.key || api.key === Fetch.key;
    const succeeded = hasRecords ? this.#topics : succeededTopics(topics, failures);
    if (failures.length === 0 || succeeded.length > 0) {
      this.#idleDetector ??= new IdleDetector();
      const isIdle = hasRecords
        ? succeeded.length === 0
        : this.#idleDetector.isIdle(api.name, body, response, succeeded, group);
      if (!isIdle || this.#isDelayed) this.#addSuccess(failures.length === 0 ? topics : succeeded, group);
      else if (failures.length === 0) connection.idleRequests++;
    }
    if (this.#recording.tracer) this.#trace(topics, group, failures[0]);
  }

  /** Returns the topics that the request names, and for a Fetch also those of its fetch session. */
  #allTopics(): readonly string[] {
    const { body = {}, context } = this.#request!;
    const found = new Set<string>();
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

  #addSuccess(topics: readonly string[], group: string | null): void {
    const { log } = this.#recording;
    log.addTraffic(this.#fill(log.takeTrafficSlot(this.connection.client), topics, group, undefined));
  }

  #addFailure(failure: Failure, allTopics: readonly string[], group: string | null): void {
    const { log } = this.#recording;
    const { client } = this.connection;
    const isForAll = failure.topics.length === 0 && failure.error !== 'UNKNOWN_TOPIC_ID';
    const topics = isForAll ? allTopics : failure.topics;
    const entry = failure.isRoutine ? log.takeTrafficSlot(client) : new StoredEntry(client);
    this.#fill(entry, topics, failure.group ?? group, failure);
    if (failure.isRoutine) return log.addTraffic(entry);
    entry.isLogged = failure.isLogged;
    log.addError(entry);
  }

  #trace(topics: readonly string[], group: string | null, failure: Failure | undefined): void {
    this.#recording.tracer?.(this.#fill(new StoredEntry(this.connection.client), topics, group, failure));
  }

  #fill(
    entry: StoredEntry,
    topics: readonly string[],
    group: string | null,
    failure: Failure | undefined,
  ): StoredEntry {
    const { api, context } = this.#request!;
    entry.durationMs = this.#recording.clock.monotonicMs() - this.#startMs;
    entry.time = entry.durationMs < 1 ? this.arrivedAt : this.#recording.clock.nowMs();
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
    } else if (api.key === Produce.key || api.key === Fetch.key) {
      entry.records = this.#records;
      entry.bytes = this.#bytes;
      entry.duplicates = this.#duplicates;
    }
    return entry;
  }
}
