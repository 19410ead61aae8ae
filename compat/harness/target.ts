import { randomBytes } from 'node:crypto';
import type { Api } from '../../src/protocol/codec/schema.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { type ApiVersion, ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { DescribeGroups } from '../../src/protocol/messages/describe-groups.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { until } from './wait.ts';
import { type Address, type Wire, withWire } from './wire.ts';

/** `strict` and `dev` are Ottla's profiles. `other` is a broker that the suite was aimed at and did not start. */
export type Kind = 'kafka' | 'strict' | 'dev' | 'other';

export interface Target {
  readonly kind: Kind;
  readonly address: Address;
  readonly advertised: Address;
  readonly nodeId: number;
  readonly clusterId: string | null;
  readonly apis: readonly ApiVersion[];
}

/** A scenario could not be set up, which says nothing about the responses that it compares. */
export class CannotRunError extends Error {}

export class NotAdvertisedError extends CannotRunError {
  /** The API and the version, as in `Fetch v13`, or only the API's name if no version would do. */
  readonly missing: string;

  constructor({ name }: Api<unknown, unknown>, version?: number) {
    const missing = version === undefined ? name : `${name} v${version}`;
    super(`The broker does not advertise ${missing}`);
    this.missing = missing;
  }
}

export const COORDINATOR_NOT_READY: readonly number[] = [
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.NOT_COORDINATOR,
];

/**
 * Returns the prefix of every topic and group name in one run. All brokers of the run get the same prefix, so that
 * opaque bytes match.
 */
export function newRunPrefix(): string {
  return `ottla-compat-${randomBytes(6).toString('hex')}-`;
}

export function rangeOf(apis: readonly ApiVersion[], { key }: { key: number }): ApiVersion | undefined {
  return apis.find(({ apiKey }) => apiKey === key);
}

export function advertises(apis: readonly ApiVersion[], api: { key: number }, version: number): boolean {
  const range = rangeOf(apis, api);
  return range !== undefined && range.minVersion <= version && version <= range.maxVersion;
}

/** The newest version that both sides have, so that set-up also works on an older broker. */
export function commonVersion(apis: readonly ApiVersion[], api: Api<unknown, unknown>): number {
  const theirs = rangeOf(apis, api);
  if (!theirs) throw new NotAdvertisedError(api);
  return Math.min(theirs.maxVersion, api.request.maxVersion);
}

/** Reads a broker's identity and API versions, and waits out the errors that Kafka returns only at first use. */
export function prepareTarget(kind: Kind, address: Address, prefix: string): Promise<Target> {
  return withWire(address, async (wire) => {
    const { apiKeys: apis } = await wire.call(ApiVersions, 0, {});
    const { brokers, clusterId } = await until(
      'the broker to list itself',
      () => wire.call(Metadata, commonVersion(apis, Metadata), { topics: [] }),
      (reply) => reply.brokers.length > 0,
    );
    const [self] = brokers;
    if (!self || brokers.length > 1) {
      throw new Error(`The scenarios expect one node, and this cluster has ${brokers.length}.`);
    }
    await awaitCoordinators(wire, apis, prefix);
    const advertised = { host: self.host, port: self.port };
    return { kind, address, advertised, nodeId: self.nodeId, clusterId, apis };
  });
}

/** Sends a request and decodes its response. Both a `Wire` and a scenario's `Context` can do that. */
export type Caller = Pick<Wire, 'call'>;

function isReady({ errorCode }: { errorCode: number }): boolean {
  return !COORDINATOR_NOT_READY.includes(errorCode);
}

export async function awaitCoordinators(
  caller: Caller,
  apis: readonly ApiVersion[],
  prefix: string,
): Promise<void> {
  if (rangeOf(apis, FindCoordinator) && rangeOf(apis, DescribeGroups)) {
    await until('a group coordinator', () => caller.call(FindCoordinator, 0, { key: prefix }), isReady);
    // Names that differ by one in their last character hash to consecutive partitions, so these reach all 50.
    const groups = Array.from({ length: 50 }, (_, index) => prefix + String.fromCharCode(0x41 + index));
    await until(
      'the group coordinator to load',
      () => caller.call(DescribeGroups, 0, { groups }),
      (reply) => reply.groups.every(isReady),
    );
  }
  await awaitProducerIds(caller, apis);
}

export async function awaitProducerIds(caller: Caller, apis: readonly ApiVersion[]): Promise<void> {
  if (rangeOf(apis, InitProducerId)) {
    await until('producer ids', () => caller.call(InitProducerId, 0, { transactionalId: null }), isReady);
  }
}
