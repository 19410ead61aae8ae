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

const COORDINATOR_NOT_READY: readonly number[] = [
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

/** The newest version that both sides have, so that set-up also works on an older broker. */
export function commonVersion(apis: readonly ApiVersion[], api: Api<unknown, unknown>): number {
  const theirs = apis.find(({ apiKey }) => apiKey === api.key);
  if (!theirs) throw new Error(`The broker does not serve ${api.name}`);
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

async function awaitCoordinators(wire: Wire, apis: readonly ApiVersion[], prefix: string): Promise<void> {
  const isReady = ({ errorCode }: { errorCode: number }): boolean =>
    !COORDINATOR_NOT_READY.includes(errorCode);
  const serves = (api: Api<unknown, unknown>): boolean => apis.some(({ apiKey }) => apiKey === api.key);
  if (serves(FindCoordinator) && serves(DescribeGroups)) {
    await until('a group coordinator', () => wire.call(FindCoordinator, 0, { key: prefix }), isReady);
    // Names that differ by one in their last character hash to consecutive partitions, so these reach all 50.
    const groups = Array.from({ length: 50 }, (_, index) => prefix + String.fromCharCode(0x41 + index));
    await until(
      'the group coordinator to load',
      () => wire.call(DescribeGroups, 0, { groups }),
      (reply) => reply.groups.every(isReady),
    );
  }
  if (serves(InitProducerId)) {
    await until('producer ids', () => wire.call(InitProducerId, 0, { transactionalId: null }), isReady);
  }
}
