import assert from 'node:assert/strict';
import { coordinatorPartitionFor } from '../../../src/coordinator/runtime/partition-for.ts';
import type { PartitionState } from '../../../src/metadata/image.ts';
import { ignoreUnreachable } from '../../../src/network/channel.ts';
import type { Api, Init } from '../../../src/protocol/codec/schema.ts';
import { errorNameOf } from '../../../src/protocol/errors.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import type { Place, SimulatedCluster } from './cluster.ts';

export const REQUEST_TIMEOUT_MS = 900;
const PRODUCE_TIMEOUT_MS = 500;
const LONGEST_BACKOFF_MS = 200;

/** The errors that Kafka's clients retry. */
const RETRIABLE = new Set([
  'no reply',
  'CONCURRENT_TRANSACTIONS',
  'COORDINATOR_LOAD_IN_PROGRESS',
  'COORDINATOR_NOT_AVAILABLE',
  'FENCED_LEADER_EPOCH',
  // A new leader gives this while it syncs a truncation that it made as a follower. So does a replica that was
  // reassigned back while its old directory is still being removed.
  'KAFKA_STORAGE_ERROR',
  'NETWORK_EXCEPTION',
  'NOT_COORDINATOR',
  'NOT_ENOUGH_REPLICAS',
  'NOT_ENOUGH_REPLICAS_AFTER_APPEND',
  'NOT_LEADER_OR_FOLLOWER',
  'OFFSET_NOT_AVAILABLE',
  'REQUEST_TIMED_OUT',
  'UNKNOWN_LEADER_EPOCH',
  'UNKNOWN_TOPIC_OR_PARTITION',
  'UNSTABLE_OFFSET_COMMIT',
]);

export type Answered<Answer> = Answer & { readonly error: string };

/**
 * The routing and retries that all simulated clients share. After a failure, a client takes any broker's metadata that
 * is not older than its own.
 */
export class Client {
  readonly cluster: SimulatedCluster;
  readonly name: string;
  /** Counts the requests that were repeated. */
  retryCount = 0;
  readonly #id: number;
  readonly #routes = new Map<string, PartitionState>();

  /** `id` is the client's address in the simulated network. It must be above all node ids. */
  constructor(cluster: SimulatedCluster, id: number, name = `client ${id}`) {
    this.cluster = cluster;
    this.#id = id;
    this.name = name;
  }

  /** Sends a request on a new connection. Resolves to undefined if no response comes in time. */
  async call<Request, Response>(
    nodeId: number,
    api: Api<Request, Response>,
    version: number,
    request: Init<NoInfer<Request>>,
  ): Promise<Response | undefined> {
    // A starting broker is on the switchboard before its listeners serve, and a client must not reach it yet.
    if (!this.cluster.machine(nodeId)?.node) return undefined;
    const channel = this.cluster.network.channel(this.#id, nodeId);
    const timer = this.cluster.world.clock.after(REQUEST_TIMEOUT_MS, () => channel.close());
    const response = await channel.call(api, request, version).catch(ignoreUnreachable);
    timer.cancel();
    channel.close();
    return response;
  }

  async produce(
    nodeId: number,
    { topic: name, index }: Place,
    records: Buffer,
    { acks = -1, version = 9, transactionalId = null as string | null } = {},
  ) {
    const topicData = [{ name, partitionData: [{ index, records }] }];
    const request = { transactionalId, acks, timeoutMs: PRODUCE_TIMEOUT_MS, topicData };
    return (await this.call(nodeId, Produce, version, request))?.responses[0]!.partitionResponses[0];
  }

  /** Retries a request at the partition's leader until it succeeds, or fails with one of the `expected` errors. */
  async retryAtLeader<Answer extends { errorCode: number }>(
    what: string,
    place: Place,
    ask: (route: PartitionState) => Promise<Answer | undefined>,
    expected: () => readonly string[] = () => [],
  ): Promise<Answered<Answer>> {
    const { world, machines } = this.cluster;
    const key = `${place.topic}-${place.index}`;
    for (let backoffMs = 10; ; backoffMs = Math.min(2 * backoffMs, LONGEST_BACKOFF_MS)) {
      const route = this.#routes.get(key);
      if (route && route.leader > 0) {
        const answer = await ask(route);
        const error = answer ? errorNameOf(answer.errorCode) : 'no reply';
        world.trace?.(`${this.name}: ${what}, at node ${route.leader}: ${error}`);
        if (error === 'NONE' || expected().includes(error)) return { ...answer!, error };
        assert(RETRIABLE.has(error), `${this.name} is refused with ${error}: ${what}`);
        if (error === 'NOT_ENOUGH_REPLICAS') world.tally.add('refusals for too few replicas');
        this.retryCount++;
      }
      await world.sleep(world.dice.between(1, backoffMs));
      const told = world.dice.pick(machines).node?.image.topic(place.topic)?.partitions[place.index];
      if (told && told.leaderEpoch >= (route?.leaderEpoch ?? 0)) this.#routes.set(key, told);
    }
  }

  coordinatorOf(topic: string, key: string): Place {
    return { topic, index: coordinatorPartitionFor(key, this.cluster.image.topic(topic)!.partitions.length) };
  }
}
