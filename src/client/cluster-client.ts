import { setTimeout as sleep } from 'node:timers/promises';
import { formatAddress } from '../config/listeners.ts';
import { closestName, quote } from '../host/wording.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { DeleteTopics } from '../protocol/messages/delete-topics.ts';
import { Fetch } from '../protocol/messages/fetch.ts';
import { FindCoordinator } from '../protocol/messages/find-coordinator.ts';
import {
  Metadata,
  type MetadataResponse,
  type MetadataResponseTopic,
} from '../protocol/messages/metadata.ts';
import { OffsetCommit } from '../protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../protocol/messages/offset-fetch.ts';
import { Produce } from '../protocol/messages/produce.ts';
import { CLIENT_ID } from './client-ids.ts';
import { type Address, Connection } from './connection.ts';
import { throwIfError, ClientError, ConnectionError, ResponseError, onlyEntry } from './errors.ts';
import type { ClientSecurity } from './security.ts';

/**
 * The highest versions that the client sends. Later versions name topics by id, or take a list of groups. Up
 * to these versions, one request shape works for Kafka 2.8 and later.
 */
const MAX_VERSIONS: ReadonlyMap<number, number> = new Map([
  [Produce.key, 12],
  [Fetch.key, 12],
  [DeleteTopics.key, 5],
  [FindCoordinator.key, 3],
  [OffsetFetch.key, 7],
  [OffsetCommit.key, 9],
]);

/**
 * How long each kind of failure is retried. An address that has never answered is more likely to be wrong
 * than to be restarting, so it gets the shortest time.
 */
const RETRY_TIMEOUT_MS = { retriableError: 20_000, lostBroker: 10_000, neverReachedBroker: 1000 };
const INITIAL_BACKOFF_MS = 20;
const MAX_BACKOFF_MS = 500;

/**
 * Routes each request to the right broker: any broker, the controller, a group's coordinator or a partition's
 * leader. Topic metadata is cached until a request fails. Kafka's matching classes are `NetworkClient` and
 * `Metadata`.
 */
export class ClusterClient {
  readonly #bootstrapServers: readonly Address[];
  readonly #security: ClientSecurity;
  readonly #clientId: string;
  /** The connections, by `host:port`. */
  readonly #connections = new Map<string, Connection>();
  /** The addresses to which a connection has been opened at least once. */
  readonly #reachedAddresses = new Set<string>();
  readonly #topics = new Map<string, MetadataResponseTopic>();
  #brokers: ReadonlyMap<number, Address> = new Map();
  #metadataConnection: Connection | undefined;
  #isClosed = false;

  private constructor(bootstrapServers: readonly Address[], security: ClientSecurity, clientId: string) {
    this.#clientId = clientId;
    this.#security = security;
    this.#bootstrapServers = bootstrapServers;
  }

  /**
   * Connects to the first bootstrap server that answers. All are tried at the same time, and none is retried.
   */
  static async connect(
    bootstrapServers: readonly Address[],
    security: ClientSecurity,
    clientId = CLIENT_ID,
  ): Promise<ClusterClient> {
    const cluster = new ClusterClient(bootstrapServers, security, clientId);
    try {
      await cluster.metadata([]);
      return cluster;
    } catch (error) {
      cluster.close();
      throw error;
    }
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  close(): void {
    this.#isClosed = true;
    for (const connection of this.#connections.values()) connection.close();
  }

  /**
   * Repeats `work`, with exponential backoff, while it fails with a retriable error. `work` must be safe to
   * repeat.
   */
  async withRetries<T>(work: () => Promise<T>): Promise<T> {
    let firstFailureMs: number | undefined;
    for (let backoffMs = INITIAL_BACKOFF_MS; ; backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)) {
      try {
        return await work();
      } catch (error) {
        const nowMs = performance.now();
        firstFailureMs ??= nowMs;
        if (nowMs - firstFailureMs >= this.#retryTimeoutMs(error)) throw error;
      }
      this.#topics.clear();
      await sleep(backoffMs);
    }
  }

  /**
   * Sends a Metadata request, and updates the cache from its response. If `names` is null, it asks for all
   * topics.
   */
  async metadata(names: readonly string[] | null, allowAutoTopicCreation = false): Promise<MetadataResponse> {
    const topics = names && names.map((name) => ({ name }));
    const response = await (await this.anyBroker()).call(Metadata, { topics, allowAutoTopicCreation });
    this.#brokers = new Map(response.brokers.map((broker) => [broker.nodeId, broker]));
    for (const topic of response.topics) {
      topic.partitions.sort((a, b) => a.partitionIndex - b.partitionIndex);
      if (topic.errorCode === ErrorCode.NONE) this.#topics.set(topic.name ?? '', topic);
      else this.#topics.delete(topic.name ?? '');
    }
    return response;
  }

  /** Returns a topic's metadata, from the cache if possible. The partitions are sorted by index. */
  async topic(name: string): Promise<MetadataResponseTopic> {
    const topic = this.#topics.get(name) ?? onlyEntry((await this.metadata([name])).topics);
    if (topic.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) throw await this.unknownTopicError(name);
    throwIfError(`look up topic ${name}`, topic);
    return topic;
  }

  async unknownTopicError(name: string): Promise<ClientError> {
    const names = (await this.metadata(null)).topics.map((topic) => topic.name ?? '');
    return new ClientError('unknown-topic', `No topic is named ${quote(name)}`, closestName(name, names));
  }

  async anyBroker(): Promise<Connection> {
    if (this.#metadataConnection && !this.#metadataConnection.isClosed) return this.#metadataConnection;
    const candidates = [
      ...this.#bootstrapServers.map((server) => this.#connectionTo(server, { isAdvertised: false })),
      ...this.brokers(),
    ];
    try {
      this.#metadataConnection = await Promise.any(candidates.map((each) => each.opened.then(() => each)));
      return this.#metadataConnection;
    } catch (error) {
      const errors = (error as AggregateError).errors as unknown[];
      // An error from a broker that answered, such as a failed login, is more useful than an unreachable
      // address.
      const first = errors.find((each) => !(each instanceof ConnectionError)) ?? errors[0];
      if (this.#bootstrapServers.length === 1 || !(first instanceof ConnectionError)) throw first;
      throw new ConnectionError(
        first.kind,
        first.address,
        `${first.problem}, and the other addresses failed too`,
      );
    }
  }

  /** Returns a connection to each broker that the latest Metadata response listed. */
  brokers(): Connection[] {
    return [...this.#brokers.values()].map((address) => this.#connectionTo(address));
  }

  /**
   * Returns a connection to the controller. In a ZooKeeper cluster, only that broker creates and deletes
   * topics.
   */
  async controller(): Promise<Connection> {
    const { controllerId } = await this.metadata([]);
    const address = this.#brokers.get(controllerId);
    if (!address) throw new ResponseError('find the controller', ErrorCode.NOT_CONTROLLER);
    return this.#connectionTo(address);
  }

  async coordinator(groupId: string): Promise<Connection> {
    const found = await (await this.anyBroker()).call(FindCoordinator, { key: groupId });
    throwIfError(`find the coordinator of group ${quote(groupId)}`, found);
    return this.#connectionTo(found);
  }

  /** Returns a connection to the partition's leader, if the cached metadata names one. */
  knownLeader(topic: string, index: number): Connection | undefined {
    const address = this.#brokers.get(this.#topics.get(topic)?.partitions[index]?.leaderId ?? -1);
    return address && this.#connectionTo(address);
  }

  /**
   * Calls `send` once for each leader, with the partitions that it leads. If a call fails, this waits for the
   * others before it rejects, so that a retry does not overlap them.
   */
  async forEachLeader(
    name: string,
    indexes: Iterable<number>,
    send: (leader: Connection, indexes: number[]) => Promise<void>,
  ): Promise<void> {
    const { partitions } = await this.topic(name);
    const byLeader = new Map<Address, number[]>();
    for (const index of indexes) {
      const leader = this.#brokers.get(partitions[index]?.leaderId ?? -1);
      if (!leader)
        throw new ResponseError(`find the leader of ${name}-${index}`, ErrorCode.LEADER_NOT_AVAILABLE);
      if (!byLeader.get(leader)?.push(index)) byLeader.set(leader, [index]);
    }
    const sends = [...byLeader].map(([leader, leaderIndexes]) =>
      send(this.#connectionTo(leader), leaderIndexes),
    );
    await Promise.allSettled(sends);
    await Promise.all(sends);
  }

  #connectionTo(address: Address, { isAdvertised } = { isAdvertised: true }): Connection {
    const key = formatAddress(address.host, address.port);
    const known = this.#connections.get(key);
    if (known && !known.isClosed) return known;
    const connection = new Connection(address, {
      maxVersions: MAX_VERSIONS,
      isAdvertised,
      security: this.#security,
      clientId: this.#clientId,
    });
    this.#connections.set(key, connection);
    connection.opened.then(
      () => this.#reachedAddresses.add(key),
      () => {},
    );
    return connection;
  }

  #retryTimeoutMs(error: unknown): number {
    if (error instanceof ConnectionError)
      return this.#reachedAddresses.has(error.address)
        ? RETRY_TIMEOUT_MS.lostBroker
        : RETRY_TIMEOUT_MS.neverReachedBroker;
    return error instanceof ResponseError && error.isRetriable ? RETRY_TIMEOUT_MS.retriableError : 0;
  }
}
