import type { Topic } from '../metadata/image.ts';
import type { LeaderIdAndEpoch } from '../protocol/messages/produce.ts';
import { type Endpoint, brokerEndpoint } from './endpoints.ts';
import type { Context } from './handler.ts';

/**
 * Collects the current leaders for one Produce or Fetch response. A client that reached the wrong broker can then go to
 * the right one without a Metadata request (KIP-951).
 */
export class LeaderHints {
  readonly endpoints: Endpoint[] = [];
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Returns a partition's leader, and adds its address to `endpoints`. Returns undefined if the leader is unknown. */
  currentLeader(topic: Topic | undefined, index: number): LeaderIdAndEpoch | undefined {
    const { image, replicas } = this.#context.node;
    const state = topic && image.topicById(topic.id)?.partitions[index];
    if (!state || replicas.isCutOff) return undefined;
    const broker = image.brokers.get(state.leader);
    if (broker && !broker.fenced && !this.endpoints.some(({ nodeId }) => nodeId === state.leader)) {
      const endpoint = brokerEndpoint(broker, this.#context);
      if (endpoint) this.endpoints.push(endpoint);
    }
    return { leaderId: state.leader, leaderEpoch: state.leaderEpoch };
  }
}
