/** Replaces what two correct brokers may answer differently (ids, ports, times, order) with stable tokens. */
import { createHash } from 'node:crypto';
import { isIP } from 'node:net';
import { messageOf } from '../../src/host/errors.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import type { InitProducerIdResponse } from '../../src/protocol/messages/init-producer-id.ts';
import type { JoinGroupResponse } from '../../src/protocol/messages/join-group.ts';
import type { MetadataRequest, MetadataResponse } from '../../src/protocol/messages/metadata.ts';
import { batchesIn, type RecordBatch } from '../../src/protocol/records/batch.ts';
import { ZERO_UUID } from '../../src/protocol/uuid.ts';
import type { Target } from './target.ts';
import { UNORDERED } from './unordered.ts';

const MESSAGE_FIELD = /^(errorMessage|batchIndexErrorMessage)$/;
export const NODE_FIELD = /^(nodeId|brokerId|leaderId|controllerId|replicaNodes|isrNodes)$/;
const TIME_FIELD =
  /^(timestamp|baseTimestamp|maxTimestamp|logAppendTimeMs|lastTimestamp|transactionStartTimeMs)$/;
const RANDOM_UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;
/**
 * A timestamp this close to the present is masked. The range is wide, because a broker on another machine has another
 * clock. Scenarios' own timestamps are years old.
 */
const CLOCK_SLACK_MS = 30 * 60_000;
const SHOWN_BYTES = 48;

type Fields = Record<string, unknown>;

export class Masks {
  readonly #target: Target;
  readonly #prefix: string;
  /**
   * The token for each masked value: topic ids, member ids, producer ids, and values that the
   * scenario adds.
   */
  readonly #tokens = new Map<unknown, string>();
  readonly #counts = new Map<string, number>();

  constructor(target: Target, prefix: string) {
    this.#target = target;
    this.#prefix = prefix;
  }

  /** Equal values get equal tokens, and a second value under one label gets another. */
  name(value: string | bigint, label: string): void {
    if (this.#tokens.has(value)) return;
    const count = (this.#counts.get(label) ?? 0) + 1;
    this.#counts.set(label, count);
    this.#tokens.set(value, count === 1 ? `<${label}>` : `<${label} #${count}>`);
  }

  /** Gives tokens to the ids in a response, named after their topic or after the connection that asked. */
  learn(connection: string, api: string, reply: unknown): void {
    if (api === 'Metadata' || api === 'CreateTopics') {
      for (const { name, topicId } of (reply as MetadataResponse).topics) {
        if (name && topicId !== ZERO_UUID) this.name(topicId, `id of ${name.replace(this.#prefix, '')}`);
      }
    } else if (api === 'JoinGroup') {
      const { errorCode, memberId } = reply as JoinGroupResponse;
      const isGiven = errorCode === ErrorCode.NONE || errorCode === ErrorCode.MEMBER_ID_REQUIRED;
      if (isGiven && memberId !== '') this.name(memberId, `member on ${connection}`);
    } else if (api === 'InitProducerId') {
      const { producerId } = reply as InitProducerIdResponse;
      if (producerId >= 0n) this.name(producerId, `producer on ${connection}`);
    }
  }

  apply({
    api,
    version,
    request,
    reply,
  }: {
    api: string;
    version: number;
    request: unknown;
    reply: unknown;
  }): unknown {
    return this.#value(this.#withoutForeign(api, version, request, reply), api, '');
  }

  /** Removes from a full listing whatever other scenarios and the broker's own users have created. */
  #withoutForeign(api: string, version: number, request: unknown, reply: unknown): unknown {
    const keepOwn = (list: string, field: string): unknown => {
      const items = (reply as Fields)[list];
      if (!Array.isArray(items)) return reply;
      const own = (items as Fields[]).filter((item) => String(item[field]).startsWith(this.#prefix));
      return { ...(reply as Fields), [list]: own };
    };
    if (api === 'ListGroups') return keepOwn('groups', 'groupId');
    if (api === 'ListTransactions') return keepOwn('transactionStates', 'transactionalId');
    if (api !== 'Metadata') return reply;
    const topics = (request as MetadataRequest | undefined)?.topics ?? null;
    return topics === null || (version === 0 && topics.length === 0) ? keepOwn('topics', 'name') : reply;
  }

  #value(value: unknown, path: string, field: string): unknown {
    if (Buffer.isBuffer(value)) return field === 'records' ? this.#records(value, path) : this.#bytes(value);
    if (Array.isArray(value)) {
      const items = value.map((item) => this.#value(item, path, field));
      const keyFields = UNORDERED[path];
      return keyFields ? keyed(items, keyFields) : items;
    }
    if (typeof value === 'object' && value !== null) {
      const masked = ([name, inner]: [string, unknown]): [string, unknown] => [
        name,
        this.#value(inner, `${path}.${name}`, name),
      ];
      return Object.fromEntries(Object.entries(value).map(masked));
    }
    return typeof value === 'string' ? this.#text(value, field) : this.#number(value, field);
  }

  #text(value: string, field: string): string {
    if (value === '') return value;
    // Each broker words its own messages, so only null, empty and not empty are told apart.
    if (MESSAGE_FIELD.test(field) || field === 'documentation') return '<text>';
    // Kafka writes a member's host as a slash and an IP address. A broker in a container sees another address.
    if (field === 'clientHost' && value.startsWith('/') && isIP(value.slice(1))) return '/<address>';
    if (field === 'host' && value === this.#target.advertised.host) return '<host>';
    if (value === this.#target.clusterId) return '<cluster id>';
    if (field === 'resourceName' && value === String(this.#target.nodeId)) return '<node>';
    return this.#tokens.get(value) ?? value.replaceAll(this.#prefix, '~').replace(RANDOM_UUID, '<uuid>');
  }

  #number(value: unknown, field: string): unknown {
    if (field === 'port' && value === this.#target.advertised.port) return '<port>';
    if (NODE_FIELD.test(field) && value === this.#target.nodeId) return '<node>';
    if (TIME_FIELD.test(field) && Math.abs(Number(value) - Date.now()) < CLOCK_SLACK_MS) return '<now>';
    if (field === 'producerId') return this.#tokens.get(value) ?? value;
    if (field === 'sessionId' && value !== 0) return '<session>';
    if (field === 'finalizedFeaturesEpoch' && value !== -1n) return '<epoch>';
    return value;
  }

  #records(bytes: Buffer, path: string): unknown {
    try {
      const batches = [...batchesIn(bytes)];
      const cutBytes = bytes.length - batches.reduce((sum, batch) => sum + batch.sizeBytes, 0);
      return { batches: this.#value(batches.map(showBatch), `${path}.batches`, 'batches'), cutBytes };
    } catch (error) {
      return `unreadable: ${messageOf(error)}`;
    }
  }

  /** Opaque bytes may hold a name of the scenario, whose prefix is another in each run. */
  #bytes(bytes: Buffer): string {
    if (this.#prefix === '' || !bytes.includes(this.#prefix)) return showBytes(bytes);
    return showBytes(Buffer.from(bytes.toString('latin1').replaceAll(this.#prefix, '~'), 'latin1'));
  }
}

/**
 * Describes a batch by `isIntact` and its records. Its bytes cannot be compared, because the CRC covers masked fields
 * and compressors differ.
 */
function showBatch(batch: RecordBatch): Fields {
  return {
    baseOffset: batch.baseOffset,
    leaderEpoch: batch.leaderEpoch,
    isIntact: batch.isIntact(),
    attributes: batch.attributes,
    lastOffsetDelta: batch.lastOffsetDelta,
    baseTimestamp: batch.baseTimestamp,
    maxTimestamp: batch.maxTimestamp,
    producerId: batch.producerId,
    producerEpoch: batch.producerEpoch,
    baseSequence: batch.baseSequence,
    contents: [...batch.records()],
  };
}

function showBytes(bytes: Buffer): string {
  if (bytes.length <= SHOWN_BYTES) return `0x${bytes.toString('hex')}`;
  return `${bytes.length} bytes, SHA-256 ${createHash('sha256').update(bytes).digest('hex').slice(0, 16)}`;
}

/** Turns a list into an object with keys such as `[orders]`, so that items are paired by identity. */
function keyed(items: unknown[], keyFields: readonly string[]): Fields {
  const text = (item: unknown): string =>
    JSON.stringify(item, (_, v: unknown) => (typeof v === 'bigint' ? `${v}` : v));
  const byKey: Fields = {};
  // The items are sorted, so that those with the same key are numbered in the same order on every broker.
  for (const item of items.toSorted((a, b) => text(a).localeCompare(text(b)))) {
    const parts = keyFields.map((field) => (item as Fields)[field]);
    const name = parts.filter((part) => (part ?? '') !== '' && part !== ZERO_UUID).join(' ');
    let key = `[${name}]`;
    for (let count = 2; key in byKey; count++) key = `[${name} #${count}]`;
    byKey[key] = item;
  }
  return byKey;
}
