/** The caller's side of `shareConsumer`, for a broker in this process or in another. */
import type { SettingChanges } from '../admin/local/settings.ts';
import {
  badOption,
  type Fields,
  optional,
  readOptionsArgument,
  required,
  wholeNumber,
  wrongType,
} from '../config/argument-checks.ts';
import { UserError } from '../host/errors.ts';
import { readEncoding, readGroupConfig, readRecordPlace, readTimeout } from './arguments.ts';
import { converterFor, type LazySchemas } from './lazy-schemas.ts';
import type { Delivery, RecordPlace, ShareConsumer } from './types.ts';
import type { Encoding, UserRecord } from './user-records.ts';
import { createTimeoutError, withMessage } from './waits.ts';

export const ACKNOWLEDGEMENTS = ['accept', 'release', 'reject', 'renew'] as const;
export type Acknowledgement = (typeof ACKNOWLEDGEMENTS)[number];
export type Place = Omit<RecordPlace, 'timestamp'>;
export type TakenRecord = UserRecord & Delivery;

export interface Subscription {
  readonly group: string;
  readonly topics: readonly string[];
  readonly clientId: string;
  readonly config: SettingChanges;
}

export interface Take {
  readonly count: number;
  readonly max: number;
  readonly timeoutMs: number;
  readonly encoding: Encoding;
}

/** A member that runs in the broker's process. */
export interface MemberHandle {
  readonly memberId: string;
  take(take: Take): Promise<TakenRecord[]>;
  acknowledge(type: Acknowledgement, records: readonly Place[]): Promise<void>;
  close(): Promise<void>;
}

export function readSubscription(groupId: unknown, options: unknown): Subscription {
  const group = required('The group id', groupId);
  const { topics, clientId, config } = readOptionsArgument('shareConsumer', options, [
    'topics',
    'config',
    'clientId',
  ]);
  const expected = "a list of names, such as ['jobs']";
  if (!Array.isArray(topics)) throw wrongType('The topics option', topics, expected);
  if (topics.length === 0) throw badOption(`The topics option is empty; pass ${expected}.`);
  return {
    group,
    topics: [...new Set(Array.from(topics, (each) => required('A name in the topics option', each)))],
    clientId: optional('The clientId option', clientId, 'string') ?? 'ottla-kit',
    config: readGroupConfig(config),
  };
}

export function readTake(options: unknown): Take & { isDecoded: boolean } {
  const fields = readOptionsArgument('take', options, ['count', 'max', 'timeoutMs', 'encoding']);
  const count = wholeNumber('The count option', fields.count, 0) ?? 1;
  const max = wholeNumber('The max option', fields.max, 1) ?? Math.max(count, 1);
  if (max < count)
    throw badOption(`take() cannot wait for ${count} records with max: ${max}; raise max, or leave it out.`);
  return { count, max, timeoutMs: readTimeout(fields.timeoutMs), ...readEncoding(fields.encoding) };
}

function readPlaces(given: unknown): Place[] {
  return [given].flat().map((record) => {
    if (typeof record !== 'object' || record === null || !('offset' in record))
      throw wrongType('The record to acknowledge', record, 'what `await member.take()` gave');
    const { topic, partition, offset } = record as Fields;
    return readRecordPlace(topic, partition, offset);
  });
}

/** The methods do not use `this`, so users can destructure them. */
export function createShareConsumer(member: MemberHandle, schemas: LazySchemas): ShareConsumer {
  async function take(options: unknown): Promise<object[]> {
    const { isDecoded, ...wanted } = readTake(options);
    const failure = createTimeoutError();
    const records = await member.take(wanted).catch((error: unknown) => {
      throw error instanceof UserError && error.code === failure.code
        ? withMessage(failure, error.message)
        : error;
    });
    const converters = new Map<string, (record: UserRecord) => object | Promise<object>>();
    const converted = [];
    for (const record of records) {
      const { topic, deliveryCount } = record;
      if (!converters.has(topic))
        converters.set(topic, converterFor({ ...wanted, topic, isDecoded }, schemas)());
      converted.push(Object.assign(await converters.get(topic)!(record), { deliveryCount }));
    }
    return converted;
  }
  const acknowledge =
    (type: Acknowledgement) =>
    async (records: unknown): Promise<void> =>
      member.acknowledge(type, readPlaces(records));
  return {
    memberId: member.memberId,
    take: take as ShareConsumer['take'],
    accept: acknowledge('accept'),
    release: acknowledge('release'),
    reject: acknowledge('reject'),
    renew: acknowledge('renew'),
    close: () => member.close(),
    [Symbol.asyncDispose]: () => member.close(),
  };
}
