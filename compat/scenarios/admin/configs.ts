/** Short forms of the requests that read and alter settings. */
import { isDeepStrictEqual } from 'node:util';
import { AlterConfigs } from '../../../src/protocol/messages/alter-configs.ts';
import {
  DescribeConfigs,
  type DescribeConfigsResponse,
} from '../../../src/protocol/messages/describe-configs.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import type { Context } from '../../harness/context.ts';
import { only } from '../support/requests.ts';

export const Type = { topic: 2, broker: 4, logger: 8, clientMetrics: 16, group: 32 } as const;
export const Source = {
  topic: 1,
  broker: 2,
  cluster: 3,
  file: 4,
  default: 5,
  clientMetrics: 7,
  group: 8,
} as const;

export interface Resource {
  readonly resourceType: number;
  readonly resourceName: string;
}

export interface Edit {
  readonly name: string;
  readonly configOperation: number;
  readonly value: string | null;
}

export const resource = (resourceType: number, name: string | number): Resource => ({
  resourceType,
  resourceName: String(name),
});

export const set = (name: string, value: string | null): Edit => ({ name, configOperation: 0, value });
export const remove = (name: string): Edit => ({ name, configOperation: 1, value: null });
export const appendTo = (name: string, value: string | null): Edit => ({ name, configOperation: 2, value });
export const subtract = (name: string, value: string): Edit => ({ name, configOperation: 3, value });

/** Sends IncrementalAlterConfigs, and returns the error code. */
export async function amend(
  t: Context,
  target: Resource,
  configs: Edit[],
  { version = 1, validateOnly = false } = {},
): Promise<number> {
  const request = { resources: [{ ...target, configs }], validateOnly };
  return only((await t.call(IncrementalAlterConfigs, version, request)).responses).errorCode;
}

/** Sends AlterConfigs, which takes only names and values, and returns the error code. */
export async function replace(
  t: Context,
  target: Resource,
  configs: Edit[],
  { version = 2, validateOnly = false } = {},
): Promise<number> {
  const request = { resources: [{ ...target, configs }], validateOnly };
  return only((await t.call(AlterConfigs, version, request)).responses).errorCode;
}

/** Waits until these keys have these values and sources, which on Kafka is some time after the change's reply. */
export async function awaitSettings(
  t: Context,
  target: Resource,
  expected: Record<string, [value: string | null, source: number]>,
): Promise<void> {
  const request = {
    resources: [{ ...target, configurationKeys: Object.keys(expected) }],
    includeSynonyms: true,
  };
  const found = ({ results }: DescribeConfigsResponse): unknown =>
    Object.fromEntries(
      only(results).configs.map(({ name, value, configSource }) => [name, [value, configSource]]),
    );
  await t.main.callUntil(DescribeConfigs, 4, request, (reply) => isDeepStrictEqual(found(reply), expected));
}
