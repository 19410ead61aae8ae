/** Decodes the records of `ottla consume` by a registry. This file loads at the first record that seems to name a schema. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { TopicRecord } from '../../admin/remote/fetched-records.ts';
import { ClientError, isTransient } from '../../client/errors.ts';
import { messageOf, UserError } from '../../host/errors.ts';
import { ClusterSchemas } from '../../registry/cluster-schemas.ts';
import { type Field, looksFramed } from '../../schemas/framing.ts';
import { printValue } from '../../schemas/json/values.ts';
import type { RecordDecoder } from '../../schemas/record-decoder.ts';
import { Serde } from '../../schemas/serde.ts';
import type { SchemaLookups } from '../../schemas/source.ts';
import type { DecodedContent, DecodedFields } from './record-json.ts';
import type { Session } from './session.ts';

/** While it follows a topic, the command asks a registry at a URL again about an id after this long. */
const LOOKUP_MAX_AGE_MS = 10_000;
const RETRY_MS = 1000;
/** Damaged records can each have a reason of their own. */
const MAX_REPORTED_REASONS = 10;

const NAME_REGISTRY = 'name the registry with --registry, or add --raw';

const mayPass = (error: unknown): boolean =>
  error instanceof ClientError
    ? isTransient(error)
    : error instanceof UserError && error.code === 'OTTLA_UNREACHABLE';

export class RecordDecoding {
  readonly #session: Session<{ follow?: true }>;
  /** This is undefined if the user has named a registry. */
  readonly #clusterSchemas: ClusterSchemas | undefined;
  readonly #serde: Serde<SchemaLookups>;
  readonly #decoders = new Map<string, RecordDecoder>();
  readonly #reportedReasons = new Set<string>();
  #forgottenAtMs = performance.now();
  /** Why the cluster's schemas cannot be read. The records are then printed as they are stored. */
  #unreadableReason: string | undefined;

  constructor(session: Session<{ follow?: true }>, named: SchemaLookups | undefined) {
    this.#session = session;
    this.#serde = new Serde(named ?? (this.#clusterSchemas = new ClusterSchemas(session.cluster)));
  }

  /** The records of a new fetch may name a schema that was registered a moment ago. */
  onNewRecords(): void {
    if (this.#clusterSchemas || performance.now() - this.#forgottenAtMs > LOOKUP_MAX_AGE_MS) this.forget();
  }

  /** Forgets what each id stands for. */
  forget(): void {
    this.#forgottenAtMs = performance.now();
    this.#decoders.clear();
    this.#clusterSchemas?.expire();
  }

  async decode(record: TopicRecord): Promise<DecodedFields> {
    return { key: await this.#decodeField(record, 'key'), value: await this.#decodeField(record, 'value') };
  }

  /** Resolves to undefined if the key or the value names no schema. */
  async #decodeField(record: TopicRecord, field: Field): Promise<DecodedContent | undefined> {
    if (!looksFramed(record, field)) return undefined;
    const content = await this.#askRegistry(record, field);
    const { reason } = content?.format ?? {};
    if (reason !== undefined) await this.#report(record, field, reason);
    return content;
  }

  async #askRegistry(record: TopicRecord, field: Field): Promise<DecodedContent | undefined> {
    const { cluster, output, flags } = this.#session;
    for (let attempt = 0; this.#unreadableReason === undefined; attempt++) {
      try {
        return await this.#decodeOnce(record, field);
      } catch (error) {
        if (!(error instanceof UserError || error instanceof ClientError)) throw error;
        const problem = error instanceof ClientError ? error.problem : messageOf(error).replace(/\.$/, '');
        this.forget();
        if (flags.follow && mayPass(error) && !cluster.isClosed) {
          if (attempt === 0) await output.printError(`${problem}. Trying again until Ctrl-C.`);
          await sleep(RETRY_MS);
        } else if (this.#clusterSchemas) {
          // The user still gets this topic's records, if `_schemas` is forbidden or has no leader.
          this.#unreadableReason = `${problem}; ${NAME_REGISTRY}.`;
        } else throw error;
      }
    }
    return { format: { type: 'bytes', reason: this.#unreadableReason } };
  }

  async #decodeOnce(record: TopicRecord, field: Field): Promise<DecodedContent | undefined> {
    const decoder = this.#decoders.get(record.topic) ?? this.#serde.decoder(record.topic);
    this.#decoders.set(record.topic, decoder);
    const { value, format, failure } = (await decoder.decode(record, field))!;
    if (failure === 'unknown-schema' && this.#clusterSchemas?.isMissing)
      return { format: { ...format, reason: `The cluster has no topic _schemas; ${NAME_REGISTRY}.` } };
    if (failure) return { format };
    return (format.schemaId ?? format.schemaGuid) === undefined
      ? undefined
      : { format, json: printValue(value) };
  }

  /** Each reason is told once, with the first record that has it. */
  async #report({ topic, partition, offset }: TopicRecord, field: Field, reason: string): Promise<void> {
    const reported = this.#reportedReasons;
    if (reported.has(reason) || reported.size > MAX_REPORTED_REASONS) return;
    reported.add(reason);
    await this.#session.output.printError(
      reported.size > MAX_REPORTED_REASONS
        ? 'More records are left as bytes for other reasons; --json gives the reason with each record.'
        : `The ${field} at offset ${offset} of ${topic}-${partition} is left as bytes. ${reason}`,
    );
  }
}
