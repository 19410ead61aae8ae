import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import kafkajs, { type Kafka } from 'kafkajs';
import type { Api, Init } from '../../src/protocol/codec/schema.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { ListOffsets } from '../../src/protocol/messages/list-offsets.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import type { Uuid } from '../../src/protocol/uuid.ts';
import { type CallOptions, Connection, type Guard } from './connection.ts';
import { Masks } from './masks.ts';
import { commonVersion, type Target } from './target.ts';
import { type Entry, Transcript } from './transcript.ts';
import { CLIENT_ID, Wire } from './wire.ts';

export interface Topic {
  readonly name: string;
  readonly id: Uuid;
}

export interface TopicOptions {
  partitions?: number;
  configs?: Record<string, string>;
}

/** What a scenario works with: one broker, a prefix that makes its names unique, and a transcript. */
export class Context {
  readonly target: Target;
  readonly #prefix: string;
  readonly #guard: Guard;
  readonly #transcript: Transcript;
  readonly #cleanups: (() => unknown)[] = [];
  #main: Connection | undefined;
  #connectionCount = 0;

  constructor(target: Target, prefix: string, guard: Guard) {
    this.target = target;
    this.#prefix = prefix;
    this.#guard = guard;
    this.#transcript = new Transcript(new Masks(target, prefix));
  }

  /** Returns a topic or group name that no other scenario or run has. */
  name(label: string): string {
    return this.#prefix + label;
  }

  /** The connection that `call` uses. */
  get main(): Connection {
    return (this.#main ??= this.connect('main'));
  }

  /** Opens another connection. Give it a label if the order in which connections are opened can vary. */
  connect(label = `connection ${++this.#connectionCount}`): Connection {
    const connection = new Connection(label, new Wire(this.target.address), this.#transcript, this.#guard);
    this.defer(() => connection.close());
    return connection;
  }

  call<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: Init<NoInfer<Request>>,
    options?: CallOptions<NoInfer<Response>>,
  ): Promise<Response> {
    return this.main.call(api, version, request, options);
  }

  /**
   * Creates a topic, and resolves once every partition takes requests. On Kafka that is later than the CreateTopics
   * response. The calls are not recorded.
   */
  async createTopic(label = 'topic', { partitions = 1, configs = {} }: TopicOptions = {}): Promise<Topic> {
    const topic = {
      name: this.name(label),
      numPartitions: partitions,
      replicationFactor: 1,
      configs: Object.entries(configs).map(([name, value]) => ({ name, value })),
    };
    const version = commonVersion(this.target.apis, CreateTopics);
    const { topics } = await this.call(CreateTopics, version, { topics: [topic] }, { unrecorded: true });
    assert.equal(topics[0]?.errorCode, 0, `Could not create ${label}: ${topics[0]?.errorMessage}`);
    return this.awaitTopic(topic.name);
  }

  /** Waits until a topic exists and all its partitions have a leader. The calls are not recorded. */
  async awaitTopic(name: string): Promise<Topic> {
    const { topics } = await this.main.callUntil(
      Metadata,
      commonVersion(this.target.apis, Metadata),
      { topics: [{ name }], allowAutoTopicCreation: false },
      (reply) => reply.topics[0]?.errorCode === 0,
      { unrecorded: true },
    );
    const { topicId, partitions: listed } = topics[0]!;
    const partitions = listed.map(({ partitionIndex }) => ({ partitionIndex, timestamp: -1 }));
    await this.main.callUntil(
      ListOffsets,
      commonVersion(this.target.apis, ListOffsets),
      { replicaId: -1, topics: [{ name, partitions }] },
      (reply) => reply.topics[0]?.partitions.every(({ errorCode }) => errorCode === 0) ?? false,
      { unrecorded: true },
    );
    return { name, id: topicId };
  }

  /** Returns a kafkajs client that logs nothing. Pass the `disconnect` of whatever it connects to `defer`. */
  kafkajs(): Kafka {
    const { host, port } = this.target.address;
    return new kafkajs.Kafka({
      brokers: [`${host}:${port}`],
      clientId: CLIENT_ID,
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 10_000,
    });
  }

  /** Puts a value in the transcript, masked like a reply, and returns it. */
  note<T>(label: string, value: T): T {
    this.#transcript.add(label, { name: 'note' }, -1, undefined).reply = value;
    return value;
  }

  /** Masks a random value that the harness does not know of. */
  mask(value: string | bigint, label: string): void {
    this.#transcript.masks.name(value, label);
  }

  /** Asserts a value where Ottla differs from Kafka on purpose. Any other broker may give either value. */
  pinEach<T>(actual: T, expected: { kafka: T; ottla: T }): void {
    const { kind } = this.target;
    const likeKafka = kind === 'kafka' || (kind === 'other' && !isDeepStrictEqual(actual, expected.ottla));
    assert.deepEqual(actual, likeKafka ? expected.kafka : expected.ottla);
  }

  /** Registers a clean-up for the end of the scenario. Clean-ups run in reverse order. */
  defer(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  /**
   * The scenario runner calls this at the end. The transcript is taken first, so that it does not show the harness's
   * own closing of connections as the broker's.
   */
  async finish(): Promise<Entry[]> {
    try {
      return this.#transcript.finish();
    } finally {
      await this.close();
    }
  }

  async close(): Promise<void> {
    for (const cleanup of this.#cleanups.splice(0).reverse()) await cleanup();
  }
}
