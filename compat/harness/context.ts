import type * as KafkaJs from 'kafkajs';
import { requireAddon } from '../../src/host/addon.ts';
import type { Api, Init } from '../../src/protocol/codec/schema.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { ListOffsets } from '../../src/protocol/messages/list-offsets.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import type { Uuid } from '../../src/protocol/uuid.ts';
import { assert } from './assert.ts';
import { type CallOptions, Connection, type Guard } from './connection.ts';
import { Masks } from './masks.ts';
import { advertises, commonVersion, type Target } from './target.ts';
import { type Entry, Transcript } from './transcript.ts';
import { CLIENT_ID, type Transport, Wire } from './wire.ts';

export interface Topic {
  readonly name: string;
  readonly id: Uuid;
}

export interface TopicOptions {
  partitions?: number;
  configs?: Record<string, string>;
}

/** Every version of an API, oldest first. */
export function versionsOf({ request }: Api<unknown, unknown>, from = request.minVersion): number[] {
  return Array.from({ length: request.maxVersion - from + 1 }, (_, index) => from + index);
}

/** What a scenario works with: one broker, a prefix that makes its names unique, and a transcript. */
export class Context {
  readonly target: Target;
  /** Whether `ottla-compat` runs the scenario, on a broker that may lack features and may word its ids as it likes. */
  readonly isOutside: boolean = false;
  /** How long `callUntil` repeats a request, if not for the default time. */
  protected patienceMs: number | undefined;
  readonly #prefix: string;
  readonly #guard: Guard;
  readonly #transcript: Transcript;
  readonly #cleanups: (() => unknown)[] = [];
  #main: Connection | undefined;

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
  connect(label = `connection ${this.#transcript.nextNumber('connections')}`): Connection {
    const connection = new Connection(label, this.dial(), this.#transcript, this.#guard, this.patienceMs);
    this.defer(() => connection.close());
    return connection;
  }

  protected dial(): Transport {
    return new Wire(this.target.address);
  }

  /** Returns the versions of an API that the broker advertises, oldest first. */
  versionsOf(api: Api<unknown, unknown>, from?: number): number[] {
    return versionsOf(api, from).filter((version) => advertises(this.target.apis, api, version));
  }

  /**
   * Runs `work` for each advertised version of an API in turn. A version that fails does not stop the later ones, and
   * the first failure is thrown at the end. The responses at one version must not depend on which other versions ran.
   */
  async eachVersion(
    versions: Api<unknown, unknown> | [api: Api<unknown, unknown>, from: number],
    work: (version: number) => Promise<void>,
  ): Promise<void> {
    const [api, from] = Array.isArray(versions) ? versions : [versions];
    const outer = this.#transcript.scope;
    const failures: unknown[] = [];
    for (const version of this.versionsOf(api, from)) {
      this.#transcript.scope = this.#transcript.scoped(`v${version}`);
      await work(version).catch((error: unknown) => failures.push(error));
      this.#transcript.scope = outer;
    }
    if (failures.length > 0) throw failures[0];
  }

  /** Works like `eachVersion`, with all versions at the same time. Each must record only on connections of its own. */
  async allVersions(api: Api<unknown, unknown>, work: (version: number) => Promise<void>): Promise<void> {
    const results = await Promise.allSettled(this.versionsOf(api).map(work));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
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
    assert.strictEqual(topics[0]?.errorCode, 0, `Could not create ${label}: ${topics[0]?.errorMessage}`);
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
    // On an outside cluster, the partitions may have different leaders.
    for (const some of this.isOutside ? partitions.map((one) => [one]) : [partitions]) {
      await this.main.callUntil(
        ListOffsets,
        commonVersion(this.target.apis, ListOffsets),
        { replicaId: -1, topics: [{ name, partitions: some }] },
        (reply) => reply.topics[0]?.partitions.every(({ errorCode }) => errorCode === 0) ?? false,
        { unrecorded: true },
      );
    }
    return { name, id: topicId };
  }

  /** Returns a kafkajs client that logs nothing. Pass the `disconnect` of whatever it connects to `defer`. */
  kafkajs(): KafkaJs.Kafka {
    // kafkajs loads at first use, because `ottla-compat` bundles this class and has no kafkajs.
    const kafkajs = requireAddon('kafkajs') as typeof KafkaJs;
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

  /** Asserts a value where Ottla differs from Kafka on purpose. Any other broker must give Kafka's value. */
  pinEach<T>(actual: T, expected: { kafka: T; ottla: T }): void {
    const { kind } = this.target;
    assert.deepEqual(actual, kind === 'kafka' || kind === 'other' ? expected.kafka : expected.ottla);
  }

  /** Asserts the form that Kafka gives to an id. To a client an id is opaque, so an outside broker may choose another. */
  pinForm(id: string, form: RegExp): void {
    assert.match(id, this.isOutside ? /./ : form);
  }

  /** Registers a clean-up for the end of the scenario. Clean-ups run in reverse order. */
  defer(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  /** Returns the masked transcript. */
  entries(): Entry[] {
    return this.#transcript.finish();
  }

  async close(): Promise<void> {
    const failures: unknown[] = [];
    for (const cleanup of this.#cleanups.splice(0).reverse()) {
      try {
        await cleanup();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }
}
