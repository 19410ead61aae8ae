import { messageOf } from '../../src/host/errors.ts';
import type { Init } from '../../src/protocol/codec/schema.ts';
import { ErrorCode, errorNameOf } from '../../src/protocol/errors.ts';
import { type CreatableTopic, CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import type { Guard } from '../harness/connection.ts';
import { Context, type Topic, type TopicOptions } from '../harness/context.ts';
import { CannotRunError, commonVersion, NotAdvertisedError, rangeOf } from '../harness/target.ts';
import { until } from '../harness/wait.ts';
import type { Transport } from '../harness/wire.ts';
import { RoutedTransport } from './routed-transport.ts';
import type { Router } from './router.ts';

const UNRECORDED = { unrecorded: true };

/** A scenario's context on somebody else's broker, which may be a cluster, and may lack CreateTopics. */
export class RoutedContext extends Context {
  override readonly isOutside = true;
  readonly #router: Router;

  constructor(router: Router, prefix: string, guard: Guard, patienceMs: number) {
    super(router.cluster.target, prefix, guard);
    this.#router = router;
    this.patienceMs = patienceMs;
  }

  protected override dial(): Transport {
    return new RoutedTransport(this.#router);
  }

  override async createTopic(
    label = 'topic',
    { partitions = 1, configs = {} }: TopicOptions = {},
  ): Promise<Topic> {
    const name = this.name(label);
    try {
      if (rangeOf(this.target.apis, CreateTopics)) await this.#create(name, partitions, configs);
      else await this.#createByMetadata(name, partitions, configs);
      return await this.awaitTopic(name);
    } catch (cause) {
      if (cause instanceof CannotRunError) throw cause;
      throw new CannotRunError(`Could not create a topic: ${messageOf(cause)}`, { cause });
    }
  }

  /** Also waits for the other nodes, because a coordinator refuses the offsets of a topic that it has not heard of. */
  override async awaitTopic(name: string): Promise<Topic> {
    const topic = await super.awaitTopic(name);
    for (const { nodeId } of this.#router.cluster.nodes.filter(
      (node) => node.nodeId !== this.target.nodeId,
    )) {
      await until(
        `node ${nodeId} to list a new topic`,
        () => this.#router.describeTopics(nodeId, [name]),
        (topics) => topics.some((each) => each.name === name && each.errorCode === ErrorCode.NONE),
        this.patienceMs,
      );
    }
    return topic;
  }

  /**
   * On a cluster, the home node is to lead every partition, so that one request can name them all. A broker that
   * refuses that, or a single replica, places the topic as it likes.
   */
  async #create(name: string, numPartitions: number, settings: Record<string, string>): Promise<void> {
    const assignments = Array.from({ length: numPartitions }, (_, partitionIndex) => ({
      partitionIndex,
      brokerIds: [this.target.nodeId],
    }));
    const wish =
      this.#router.cluster.nodes.length > 1
        ? { numPartitions: -1, replicationFactor: -1, assignments }
        : { numPartitions, replicationFactor: 1 };
    const configs = Object.entries(settings).map(([name, value]) => ({ name, value }));
    const create = async (shape: Init<CreatableTopic>): Promise<string | undefined> => {
      const request = { topics: [{ name, configs, ...shape }] };
      const version = commonVersion(this.target.apis, CreateTopics);
      const { errorCode, errorMessage } = (await this.call(CreateTopics, version, request, UNRECORDED))
        .topics[0]!;
      return errorCode === ErrorCode.NONE
        ? undefined
        : `${errorNameOf(errorCode)} ${errorMessage ?? ''}`.trim();
    };
    const refusal = await create(wish);
    if (refusal && (await create({ numPartitions, replicationFactor: -1 }))) throw new Error(refusal);
  }

  /** A topic that Metadata creates has the broker's settings and partition count. */
  async #createByMetadata(name: string, wanted: number, settings: Record<string, string>): Promise<void> {
    // Scenarios ask for endless retention only because their records are dated years back.
    const needsSettings = Object.entries(settings).some(
      ([key, value]) => `${key}=${value}` !== 'retention.ms=-1',
    );
    if (needsSettings) throw new NotAdvertisedError(CreateTopics);
    const { topics } = await this.main.callUntil(
      Metadata,
      commonVersion(this.target.apis, Metadata),
      { topics: [{ name }], allowAutoTopicCreation: true },
      ({ topics: [topic] }) => topic?.errorCode === ErrorCode.NONE && topic.partitions.length > 0,
      UNRECORDED,
    );
    const actual = topics[0]!.partitions.length;
    if (actual < wanted) throw new NotAdvertisedError(CreateTopics);
    if (actual > wanted) this.#router.oversized.set(name, { wanted, actual });
  }
}
