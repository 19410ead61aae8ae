/**
 * Reads the schemas of a cluster from its topic `_schemas`, as a Kafka client. So the commands need neither the address
 * of a registry nor a second login, and they also work with `--no-http`, from outside a container, and on Apache Kafka
 * beside Confluent's registry.
 */
import { isDeepStrictEqual } from 'node:util';
import { readTopics } from '../admin/remote/consumer.ts';
import type { TopicRecord } from '../admin/remote/fetched-records.ts';
import type { ClusterClient } from '../client/cluster-client.ts';
import { ClientError } from '../client/errors.ts';
import { UserError } from '../host/errors.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { SCHEMAS_TOPIC } from '../protocol/topic-name.ts';
import type { SchemaLookups } from '../schemas/source.ts';
import { sourceLookups } from './lookups.ts';
import { decodeRecord, JunkRecordError } from './records.ts';
import { RegistryState } from './state.ts';

const MAX_TOPIC_MIB = 256;

/** A record that was read, without the buffers of its fetch. */
interface ReadRecord {
  readonly offset: number;
  readonly timestampMs: number;
  readonly key: string | null;
  readonly value: string | null;
}

interface Loaded {
  readonly state: RegistryState;
  last: ReadRecord | undefined;
  sizeBytes: number;
}

const nothingLoaded = (): Loaded => ({ state: new RegistryState(), last: undefined, sizeBytes: 0 });

const toRead = ({ offset, timestamp, key, value }: TopicRecord): ReadRecord => ({
  offset,
  timestampMs: Number(timestamp),
  key: key && key.toString(),
  value: value && value.toString(),
});

function apply(loaded: Loaded, read: ReadRecord): void {
  loaded.last = read;
  loaded.sizeBytes += (read.key?.length ?? 0) + (read.value?.length ?? 0);
  if (loaded.sizeBytes > MAX_TOPIC_MIB * 2 ** 20)
    throw new UserError(
      'OTTLA_REGISTRY',
      `The topic ${SCHEMAS_TOPIC} holds over ${MAX_TOPIC_MIB} MiB, so only its registry's URL can be used.`,
    );
  try {
    const record = decodeRecord(read.key, read.value);
    if (record) loaded.state.apply(record, read);
  } catch (error) {
    // A registry skips such a record too.
    if (!(error instanceof JunkRecordError)) throw error;
  }
}

/** The topic is read at the first lookup, and again after `expire`. Lookups reject with ClientError or UserError. */
export class ClusterSchemas implements SchemaLookups {
  /** Whether the last read found no such topic. */
  isMissing = false;
  readonly #cluster: ClusterClient;
  #loaded = nothingLoaded();
  #reading: Promise<RegistryState> | undefined;
  readonly #lookups = sourceLookups(() => (this.#reading ??= this.#read()));
  readonly byId = this.#lookups.byId;
  readonly byGuid = this.#lookups.byGuid;
  readonly version = this.#lookups.version;
  readonly subjects = this.#lookups.subjects;

  constructor(cluster: ClusterClient) {
    this.#cluster = cluster;
  }

  expire(): void {
    this.#reading = undefined;
  }

  /** Without the topic, the user has either registered nothing yet, or keeps the schemas elsewhere. */
  async requireTopic(): Promise<this> {
    await this.subjects();
    if (!this.isMissing) return this;
    throw new UserError(
      'OTTLA_UNKNOWN_SCHEMA',
      `The cluster has no topic ${SCHEMAS_TOPIC}; register a schema with ottla schemas register, or name another registry with --registry.`,
    );
  }

  async #read(): Promise<RegistryState> {
    const cluster = this.#cluster;
    const { topics } = await cluster.withRetries(() => cluster.metadata([SCHEMAS_TOPIC]));
    this.isMissing = topics[0]?.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    if (!this.isMissing && (await this.#readOn())) return this.#loaded.state;
    this.#loaded = nothingLoaded();
    if (!this.isMissing) await this.#readOn();
    return this.#loaded.state;
  }

  /**
   * Applies the records after the last one that was read. That record is read again. If it has changed, as after a purge or
   * a restore, an id may stand for another schema by now, and this resolves to false.
   */
  async #readOn(): Promise<boolean> {
    const loaded = this.#loaded;
    let expected = loaded.last;
    const from = expected ? { offset: expected.offset } : 'earliest';
    try {
      for await (const records of readTopics(this.#cluster, [SCHEMAS_TOPIC], { from, partition: 0 })) {
        for (const record of records) {
          if (!expected) apply(loaded, toRead(record));
          else if (isDeepStrictEqual(toRead(record), expected)) expected = undefined;
          else return false;
        }
      }
    } catch (error) {
      if (!(error instanceof ClientError && error.kind === 'offset-past-end')) throw error;
    }
    return expected === undefined;
  }
}
