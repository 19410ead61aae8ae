import { setTimeout as sleep } from 'node:timers/promises';
import { formatAddress } from '../config/listeners.ts';
import { closestName, quote } from '../host/wording.ts';
import { UserError } from '../host/errors.ts';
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
import { type Address, Connection } from './connection.ts';
import { check, ConnectionError, Refusal, sole } from './errors.ts';
import type { ClientSecurity } from './security.ts';

/** Later versions name topics by id, or take a list of groups. These have one shape from Kafka 2.8 on. */
const NEWEST_VERSIONS: ReadonlyMap<number, number> = new Map([
  [Produce.key, 12],
  [Fetch.key, 12],
  [DeleteTopics.key, 5],
  [FindCoordinator.key, 3],
  [OffsetFetch.key, 7],
  [OffsetCommit.key, 9],
]);

/** How long a failure is retried. An address that has never answered is more likely wrong than restarting. */
const PATIENCE_MS = { refusal: 20_000, lostBroker: 10_000, unseenBroker: 1000 };
const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 500;

const SEED_FIX = 'start one, or name another with -b host:port';
const ADVERTISED_FIX = 'the cluster gave that address, so check the broker and its advertised.listeners';

/** Finds the broker for a request. What it knows of leaders is kept until a request fails. */
export class Cluster {
  readonly #seeds: readonly Address[];
  readonly #security: ClientSecurity;
  /** By `host:port`. */
  readonly #connections = new Map<string, Connection>();
  /** The addresses that have answered at some time. */
  readonly #seen = new Set<string>();
  readonly #topics = new Map<string, MetadataResponseTopic>();
  #brokers: ReadonlyMap<number, Address> = new Map();
  #home: Connection | undefined;

  private constructor(seeds: readonly Address[], security: ClientSecurity) {
    this.#security = security;
    this.#seeds = seeds;
  }

  /** Tries each seed once, all at the same time. */
  static async connect(seeds: readonly Address[], security: ClientSecurity): Promise<Cluster> {
    const cluster = new Cluster(seeds, security);
    try {
      await cluster.metadata([]);
      return cluster;
    } catch (error) {
      cluster.close();
      throw error;
    }
  }

  close(): void {
    for (const connection of this.#connections.values()) connection.close();
  }

  /** Repeats the work while it fails in a way that may pass. It must be safe to repeat. */
  async retrying<T>(work: () => Promise<T>): Promise<T> {
    let firstFailureMs: number | undefined;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      try {
        return await work();
      } catch (error) {
        const nowMs = performance.now();
        firstFailureMs ??= nowMs;
        if (nowMs - firstFailureMs >= this.#patienceMs(error)) throw error;
      }
      this.#topics.clear();
      await sleep(pauseMs);
    }
  }

  /** Asks afresh. Null means all topics. */
  async metadata(names: readonly string[] | null, allowAutoTopicCreation = false): Promise<MetadataResponse> {
    const topics = names && names.map((name) => ({ name }));
    const reply = await (await this.anyBroker()).call(Metadata, { topics, allowAutoTopicCreation });
    this.#brokers = new Map(reply.brokers.map((broker) => [broker.nodeId, broker]));
    for (const topic of reply.topics) {
      topic.partitions.sort((a, b) => a.partitionIndex - b.partitionIndex);
      if (topic.errorCode === ErrorCode.NONE) this.#topics.set(topic.name ?? '', topic);
    }
    return reply;
  }

  /** Its partitions are in order. */
  async topic(name: string): Promise<MetadataResponseTopic> {
    const topic = this.#topics.get(name) ?? sole((await this.metadata([name])).topics);
    if (topic.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) throw await this.noSuchTopic(name);
    check(`look up topic ${name}`, topic);
    return topic;
  }

  async noSuchTopic(name: string): Promise<UserError> {
    const names = (await this.metadata(null)).topics.map((topic) => topic.name ?? '');
    const meant = closestName(name, names);
    const fix = meant ? `did you mean ${meant}?` : 'see ottla topics, or make it with ottla topics create.';
    return new UserError('OTTLA_UNKNOWN_TOPIC', `No topic is named ${quote(name)}; ${fix}`);
  }

  async anyBroker(): Promise<Connection> {
    if (this.#home && !this.#home.isClosed) return this.#home;
    const candidates = [...this.#seeds.map((seed) => this.#to(seed, SEED_FIX)), ...this.brokers()];
    try {
      this.#home = await Promise.any(candidates.map((each) => each.opened.then(() => each)));
      return this.#home;
    } catch (error) {
      const errors = (error as AggregateError).errors as unknown[];
      // A broker that refuses us says more than one that is down.
      const first = errors.find((each) => !(each instanceof ConnectionError)) ?? errors[0];
      if (this.#seeds.length === 1 || !(first instanceof ConnectionError)) throw first;
      throw new ConnectionError(first.address, `${first.message} The other addresses failed too.`);
    }
  }

  /** Those of the latest metadata. */
  brokers(): Connection[] {
    return [...this.#brokers.values()].map((address) => this.#to(address, ADVERTISED_FIX));
  }

  /** With ZooKeeper only this broker makes and deletes topics. */
  async controller(): Promise<Connection> {
    const { controllerId } = await this.metadata([]);
    const address = this.#brokers.get(controllerId);
    if (!address) throw new Refusal('find the controller', ErrorCode.NOT_CONTROLLER);
    return this.#to(address, ADVERTISED_FIX);
  }

  async coordinator(groupId: string): Promise<Connection> {
    const found = await (await this.anyBroker()).call(FindCoordinator, { key: groupId });
    check(`find the coordinator of group ${quote(groupId)}`, found);
    return this.#to(found, ADVERTISED_FIX);
  }

  /** Calls `send` once for each leader, with its partitions. It fails only after all have ended, so a retry overlaps none. */
  async onLeaders(
    name: string,
    indexes: Iterable<number>,
    send: (leader: Connection, indexes: number[]) => Promise<void>,
  ): Promise<void> {
    const { partitions } = await this.topic(name);
    const byLeader = new Map<Address, number[]>();
    for (const index of indexes) {
      const leader = this.#brokers.get(partitions[index]?.leaderId ?? -1);
      if (!leader) throw new Refusal(`find the leader of ${name}-${index}`, ErrorCode.LEADER_NOT_AVAILABLE);
      if (!byLeader.get(leader)?.push(index)) byLeader.set(leader, [index]);
    }
    const sends = [...byLeader].map(([leader, own]) => send(this.#to(leader, ADVERTISED_FIX), own));
    await Promise.allSettled(sends);
    await Promise.all(sends);
  }

  #to(address: Address, fix: string): Connection {
    const key = formatAddress(address.host, address.port);
    const known = this.#connections.get(key);
    if (known && !known.isClosed) return known;
    const connection = new Connection(address, {
      newestVersions: NEWEST_VERSIONS,
      fix,
      security: this.#security,
    });
    this.#connections.set(key, connection);
    connection.opened.then(
      () => this.#seen.add(key),
      () => {},
    );
    return connection;
  }

  #patienceMs(error: unknown): number {
    if (error instanceof ConnectionError)
      return this.#seen.has(error.address) ? PATIENCE_MS.lostBroker : PATIENCE_MS.unseenBroker;
    return error instanceof Refusal && error.isPassing ? PATIENCE_MS.refusal : 0;
  }
}
