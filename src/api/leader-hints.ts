import type { Topic } from '../metadata/image.ts';
import type { LeaderIdAndEpoch } from '../protocol/messages/produce.ts';
import { type Endpoint, endpointOf } from './endpoints.ts';
import type { Context } from './handler.ts';

/** Names the leaders in one reply that refuses partitions, which saves the client a Metadata request (KIP-951). */
export class LeaderHints {
  readonly endpoints: Endpoint[] = [];
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Undefined if this node cannot know. */
  leaderOf(topic: Topic | undefined, index: number): LeaderIdAndEpoch | undefined {
    const { image, replicas } = this.#context.node;
    const state = topic && image.topicById(topic.id)?.partitions[index];
    if (!state || replicas.isCutOff) return undefined;
    const broker = image.brokers.get(state.leader);
    if (broker && !broker.fenced && !this.endpoints.some(({ nodeId }) => nodeId === state.leader)) {
      const endpoint = endpointOf(broker, this.#context);
      if (endpoint) this.endpoints.push(endpoint);
    }
    return { leaderId: state.leader, leaderEpoch: state.leaderEpoch };
  }
}
