/**
 * Carries one scenario's requests to a broker or a cluster that the suite did not start. A scenario's connection becomes
 * a socket to each node that it needs. All of the scenario's writes pass through one queue, so that a login or the
 * look-up of a leader cannot change their order.
 */
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../src/host/errors.ts';
import { decode, encode } from '../../src/protocol/codec/codec.ts';
import type { Api, Init } from '../../src/protocol/codec/schema.ts';
import { decodeResponse, encodeRequest } from '../../src/protocol/frames.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { Metadata, type MetadataResponse } from '../../src/protocol/messages/metadata.ts';
import {
  advertises,
  CannotRunError,
  commonVersion,
  COORDINATOR_NOT_READY,
  NotAdvertisedError,
  rangeOf,
} from '../harness/target.ts';
import { until } from '../harness/wait.ts';
import { CLIENT_ID, correlationIdOf, type Wire } from '../harness/wire.ts';
import { type Cluster, dial } from './cluster.ts';
import { asOneNode } from './one-node.ts';
import { concatenated, coordinatorKeys, merged, partitionsIn, TO_EVERY_NODE, TO_LEADER } from './routes.ts';

type AnyApi = Api<unknown, unknown>;

interface Route {
  readonly nodeIds: readonly number[];
  /** Makes one response of the nodes' responses. */
  readonly join?: (replies: unknown[]) => unknown;
}

export class Router {
  readonly cluster: Cluster;
  /** The versions that the scenario asked for and the broker lacks, as in `Fetch v13`. */
  readonly missing = new Set<string>();
  /**
   * The partition counts that the scenario asked for, for topics that a broker without CreateTopics made with a count of
   * its own. The further partitions are hidden from the scenario.
   */
  readonly oversized = new Map<string, { wanted: number; actual: number }>();
  /**
   * The node that last got a request for a leader, and at first the home node. It also gets raw bytes, and requests that
   * name no known partition, such as those of a fetch session.
   */
  lastLeader: number;
  readonly #signal: AbortSignal;
  /** The router's own connections, for look-ups. */
  readonly #wires = new Map<number, Promise<Wire>>();
  readonly #coordinators = new Map<string, number>();
  #queue: Promise<unknown> = Promise.resolve();

  /** When `signal` aborts, all connections close and no more open. */
  constructor(cluster: Cluster, signal: AbortSignal) {
    this.cluster = cluster;
    this.lastLeader = cluster.target.nodeId;
    this.#signal = signal;
  }

  inOrder<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(step);
    this.#queue = result.catch(() => {});
    return result;
  }

  /** Returns the connection to a node that `wires` has, and opens it at first use. */
  wireTo(nodeId: number, wires = this.#wires): Promise<Wire> {
    const wire =
      wires.get(nodeId) ??
      dial(this.cluster, nodeId, this.#signal).catch((cause: unknown) => {
        throw new CannotRunError(`Could not connect to node ${nodeId}: ${messageOf(cause)}`, { cause });
      });
    wires.set(nodeId, wire);
    return wire;
  }

  /**
   * If the broker lacks a version, the nearest one that it has stands in, provided that it carries the same request.
   * The response of a stand-in is compared only if Kafka answers both versions alike. If not, the stand-in still lets
   * the scenario reach the requests that can be compared.
   */
  versionFor(api: AnyApi, version: number, request: unknown): number {
    const { apis } = this.cluster.target;
    if (this.#meetsHiddenPartitions(api, request)) throw new NotAdvertisedError(CreateTopics);
    if (advertises(apis, api, version)) return version;
    const range = rangeOf(apis, api);
    if (!range) throw new NotAdvertisedError(api);
    const standIn = version > range.maxVersion ? range.maxVersion : range.minVersion;
    const carried = (at: number): unknown => decode(api.request, at, encode(api.request, at, request));
    const isKnown = standIn >= api.request.minVersion && standIn <= api.request.maxVersion;
    const refusal = new NotAdvertisedError(api, version);
    if (!isKnown || !isDeepStrictEqual(carried(version), carried(standIn))) throw refusal;
    this.missing.add(refusal.missing);
    return standIn;
  }

  #meetsHiddenPartitions({ name }: AnyApi, request: unknown): boolean {
    if (this.oversized.size === 0) return false;
    if (/^(ConsumerGroupHeartbeat|CreatePartitions|Describe(TopicPartitions|LogDirs))$/.test(name))
      return true;
    return partitionsIn(request).some(({ topic, index }) => {
      const counts = this.oversized.get(topic);
      return counts !== undefined && index >= counts.wanted && index < counts.actual;
    });
  }

  /** Asks one node directly. The response is as the node gave it. */
  async ask<Request, Response>(
    nodeId: number,
    api: Api<Request, Response>,
    version: number,
    request: Init<NoInfer<Request>>,
  ): Promise<Response> {
    const wire = await this.wireTo(nodeId);
    const correlationId = wire.nextCorrelationId();
    wire.write(encodeRequest(api, { version, correlationId, clientId: CLIENT_ID }, request));
    return decodeResponse(api, version, await wire.read()).response;
  }

  async describeTopics(nodeId: number, names: readonly string[]): Promise<MetadataResponse['topics']> {
    const version = commonVersion(this.cluster.target.apis, Metadata);
    // Before v4, a request that names a topic also creates it.
    const topics = version >= 4 ? names.map((name) => ({ name })) : version === 0 ? [] : null;
    return (await this.ask(nodeId, Metadata, version, { topics, allowAutoTopicCreation: false })).topics;
  }

  async route({ name }: AnyApi, request: unknown): Promise<Route> {
    const { nodes, target } = this.cluster;
    if (nodes.length === 1) return { nodeIds: [target.nodeId] };
    const list = TO_EVERY_NODE[name];
    if (list)
      return { nodeIds: nodes.map(({ nodeId }) => nodeId), join: (replies) => concatenated(list, replies) };
    try {
      if (TO_LEADER.test(name)) {
        this.lastLeader = (await this.#leaderOf(request)) ?? this.lastLeader;
        return { nodeIds: [this.lastLeader] };
      }
      const { keyType, keys } = coordinatorKeys(name, request);
      const owners = new Map<unknown, number>();
      for (const key of keys) owners.set(key, await this.#coordinatorOf(keyType, key));
      const nodeIds = keys.length > 0 ? [...new Set(owners.values())] : [target.nodeId];
      return {
        nodeIds,
        join: (replies) =>
          merged(name, keyType, replies[0], (key) => replies[nodeIds.indexOf(owners.get(key)!)]),
      };
    } catch (cause) {
      throw new CannotRunError(`Could not route ${name}: ${messageOf(cause)}`, { cause });
    }
  }

  #known(nodeId: number | undefined): number | undefined {
    return this.cluster.nodes.find((node) => node.nodeId === nodeId)?.nodeId;
  }

  async #leaderOf(request: unknown): Promise<number | undefined> {
    const asked = partitionsIn(request);
    if (asked.length === 0) return undefined;
    const topics = await this.describeTopics(this.cluster.target.nodeId, [
      ...new Set(asked.map(({ topic }) => topic)),
    ]);
    const leaders = asked.flatMap(({ topic, index }) => {
      const partitions = topics.find(({ name }) => name === topic)?.partitions;
      return this.#known(partitions?.find(({ partitionIndex }) => partitionIndex === index)?.leaderId) ?? [];
    });
    if (new Set(leaders).size > 1) throw new Error('its partitions have different leaders');
    return leaders[0];
  }

  async #coordinatorOf(keyType: number, key: string): Promise<number> {
    const { nodeId: home, apis } = this.cluster.target;
    const cached = this.#coordinators.get(`${keyType} ${key}`);
    if (cached !== undefined) return cached;
    const version = commonVersion(apis, FindCoordinator);
    const find = async (): Promise<{ errorCode: number; nodeId: number }> => {
      const reply = await this.ask(home, FindCoordinator, version, { keyType, key, coordinatorKeys: [key] });
      return reply.coordinators[0] ?? reply;
    };
    const found = await until(
      'a coordinator',
      find,
      ({ errorCode }) => !COORDINATOR_NOT_READY.includes(errorCode),
    );
    const nodeId = this.#known(found.nodeId) ?? home;
    this.#coordinators.set(`${keyType} ${key}`, nodeId);
    return nodeId;
  }

  /**
   * Unlike the suite's own decoding, this accepts unknown tagged fields, as every client does. Bytes after the last
   * field become a field of the response, so that they show as a difference and do not end the scenario.
   */
  decode<Response>(api: Api<unknown, Response>, version: number, request: Buffer, bytes: Buffer): Response {
    const { correlationId, response, unreadBytes } = decodeResponse(api, version, bytes);
    if (correlationId !== correlationIdOf(request))
      throw new Error("It has another request's correlation id");
    for (const topic of api.key === Metadata.key ? (response as MetadataResponse).topics : []) {
      const { wanted = Infinity } = this.oversized.get(topic.name ?? '') ?? {};
      topic.partitions = topic.partitions.filter(({ partitionIndex }) => partitionIndex < wanted);
    }
    return asOneNode(
      unreadBytes > 0 ? { ...response, bytesAfterLastField: unreadBytes } : response,
      this.cluster,
    );
  }
}
