/** The open connections and the most recently closed ones, with what each has read and written. */
import { BoundedMap } from '../host/bounded-map.ts';
import { clipName } from './bounds.ts';
import { type Client, createClient } from './client.ts';
import { type IdleDetector, mergeQuestions } from './idle.ts';
import type { Peer } from '../network/peer.ts';
import type { ConnectionDescription, TopicTraffic } from './types.ts';

/** Further connections are served and their requests are recorded, but they are not listed and have no id. */
const MAX_OPEN_CONNECTIONS = 1000;
const MAX_CLOSED_CONNECTIONS = 100;
/** The limits for the rows of `reads` and `writes`: for one connection, and for all connections together. */
const MAX_TOPICS_PER_CONNECTION = 500;
const MAX_TOPIC_ROWS = 2500;
const MAX_SOFTWARE_BYTES = 64;
const MAX_POLLER_BYTES = 16 * 1024;
const POLLER_ROW_BYTES = 400;

const pollerKey = ({ nodeId, address, clientId }: Client): string => [nodeId, address, clientId].join();

type Direction = 'writes' | 'reads';

export class ConnectionRecord {
  client: Client;
  readonly listener: string;
  readonly openedAt: number;
  lastRequestAt = -1;
  closedAt = -1;
  error: string | null = null;
  reason: string | null = null;
  requests = 0;
  idleRequests = 0;
  failedRequests = 0;
  requestBytes = 0;
  responseBytes = 0;
  duplicates = 0;
  group: string | null = null;
  writes: Map<string, TopicTraffic> | undefined;
  reads: Map<string, TopicTraffic> | undefined;
  /** Whether a request other than a Produce, a Fetch or a question has come. */
  hasActed = false;
  idleDetector: IdleDetector | undefined;

  constructor(client: Client, listener: string, openedAt: number) {
    this.client = client;
    this.listener = listener;
    this.openedAt = openedAt;
  }

  get topicRowCount(): number {
    return (this.writes?.size ?? 0) + (this.reads?.size ?? 0);
  }

  /** Whether the connection has only asked questions, as a health check does. */
  get isPoll(): boolean {
    return !this.hasActed && this.topicRowCount === 0 && this.error === null;
  }

  /** Updates `client` if the request's client id or the connection's principal differs from it. */
  identify(givenClientId: string | null, givenPrincipal: string): void {
    const { client } = this;
    if (givenClientId === client.clientId && givenPrincipal === client.principal) return;
    const clientId = givenClientId && clipName(givenClientId);
    const principal = clipName(givenPrincipal);
    if (clientId !== client.clientId || principal !== client.principal)
      this.client = createClient(client.nodeId, { ...client, clientId, principal });
  }

  setSoftware(name: string, version: string): void {
    const software = clipName(name, MAX_SOFTWARE_BYTES);
    const softwareVersion = clipName(version, MAX_SOFTWARE_BYTES);
    if (software !== this.client.software || softwareVersion !== this.client.softwareVersion)
      this.client = createClient(this.client.nodeId, { ...this.client, software, softwareVersion });
  }

  describe(): ConnectionDescription {
    const { connectionId, nodeId, address, clientId, software, softwareVersion, principal } = this.client;
    const list = (direction: Direction): TopicTraffic[] =>
      Array.from(this[direction]?.values() ?? [], (traffic) => ({ ...traffic }));
    return {
      id: connectionId!,
      nodeId,
      listener: this.listener,
      address: address ?? '',
      clientId,
      software,
      softwareVersion,
      principal,
      openedAt: this.openedAt,
      lastRequestAt: this.lastRequestAt < 0 ? null : this.lastRequestAt,
      closedAt: this.closedAt < 0 ? null : this.closedAt,
      error: this.error,
      reason: this.reason,
      requests: this.requests,
      idleRequests: this.idleRequests,
      failedRequests: this.failedRequests,
      requestBytes: this.requestBytes,
      responseBytes: this.responseBytes,
      duplicates: this.duplicates,
      group: this.group,
      writes: list('writes'),
      reads: list('reads'),
    };
  }
}

export class Connections {
  readonly #open = new Set<ConnectionRecord>();
  /** Oldest first. */
  readonly #closed: ConnectionRecord[] = [];
  /** What each client has asked on the polls that it has closed, so that its next poll counts as idle. */
  readonly #polledQuestions = new BoundedMap<string, readonly number[]>(MAX_POLLER_BYTES);
  #topicRowCount = 0;
  #closedTopicRowCount = 0;
  #lastId = 0;

  get isFull(): boolean {
    return this.#open.size >= MAX_OPEN_CONNECTIONS;
  }

  /** Creates a connection's record. If `isListed` is false, the table does not keep it, and it gets no id. */
  open(nodeId: number, peer: Peer, nowMs: number, isListed: boolean): ConnectionRecord {
    const connectionId = isListed ? ++this.#lastId : null;
    const client = createClient(nodeId, { connectionId, address: peer.remoteAddress });
    const record = new ConnectionRecord(client, peer.listenerName, nowMs);
    if (isListed) this.#open.add(record);
    return record;
  }

  /** Moves a record to the closed ones. A connection that did nothing, such as a probe of the port, is forgotten. */
  close(record: ConnectionRecord, nowMs: number): void {
    record.closedAt = nowMs;
    if (record.isPoll && record.idleDetector) {
      const key = pollerKey(record.client);
      const questions = mergeQuestions(record.idleDetector.questions, this.polledQuestions(record.client));
      this.#polledQuestions.set(key, questions, POLLER_ROW_BYTES + 2 * key.length);
    }
    record.idleDetector = undefined;
    if (!this.#open.delete(record) || (record.requests === 0 && record.error === null)) return;
    this.#closed.push(record);
    this.#closedTopicRowCount += record.topicRowCount;
    if (this.#closed.length <= MAX_CLOSED_CONNECTIONS) return;
    // A poll has no rows of topics, and makes room before any other connection does.
    const oldestPoll = this.#closed.findIndex((each) => each.isPoll && each !== record);
    if (oldestPoll < 0) this.#forgetOldestClosed();
    else this.#closed.splice(oldestPoll, 1);
  }

  polledQuestions(client: Client): readonly number[] {
    return this.#polledQuestions.get(pollerKey(client)) ?? [];
  }

  /** Returns the totals of a connection's reads or writes of an existing topic, or undefined if there is no room. */
  traffic(record: ConnectionRecord, direction: Direction, topic: string): TopicTraffic | undefined {
    const known = record[direction]?.get(topic);
    if (known || !this.#open.has(record) || record.topicRowCount >= MAX_TOPICS_PER_CONNECTION) return known;
    while (this.#topicRowCount >= MAX_TOPIC_ROWS && this.#closedTopicRowCount > 0) this.#forgetOldestClosed();
    if (this.#topicRowCount >= MAX_TOPIC_ROWS) return undefined;
    const added = { topic, records: 0, bytes: 0 };
    (record[direction] ??= new Map()).set(topic, added);
    this.#topicRowCount++;
    return added;
  }

  /** Describes the connections in the order in which they were opened. */
  describe(): ConnectionDescription[] {
    return [...this.#closed, ...this.#open].map((record) => record.describe()).sort((a, b) => a.id - b.id);
  }

  forgetClosed(): void {
    this.#polledQuestions.clear();
    while (this.#closed.length > 0) this.#forgetOldestClosed();
  }

  #forgetOldestClosed(): void {
    const { topicRowCount } = this.#closed.shift()!;
    this.#topicRowCount -= topicRowCount;
    this.#closedTopicRowCount -= topicRowCount;
  }
}
