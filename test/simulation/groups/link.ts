/** What the share and Streams members need from a simulator. The lone broker's and the cluster's both provide it. */
import assert from 'node:assert/strict';
import type { Api, Init } from '../../../src/protocol/codec/schema.ts';
import { errorNameOf } from '../../../src/protocol/errors.ts';
import type { Dice } from '../../../compat/harness/dice.ts';

export const GROUP_KINDS = [
  'accepted records',
  'released records',
  'rejected records',
  'renewed locks',
  'expired locks',
  'share members that vanished',
  'dead letters',
  'dead letters at the delivery limit',
  'aborted records kept from a share group',
  'tasks that changed their member',
  'fenced Streams members',
] as const;

export interface Connection {
  /** It is false once either end has closed the connection, or the broker's process has ended. */
  readonly isOpen: boolean;
  /** The leader epoch of the connection's partition, as its broker knows it now. It is -1 if that broker does not lead. */
  readonly leaderEpoch: number;
  /** Resolves to undefined, and closes the connection, if no response comes in time. */
  call<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: Init<NoInfer<Request>>,
  ): Promise<Response | undefined>;
  close(): void;
}

export interface Link {
  readonly dice: Dice;
  readonly trace: ((line: string) => void) | undefined;
  nowMs(): number;
  count(kind: (typeof GROUP_KINDS)[number], times?: number): void;
  /** Connects to the broker that some node believes to lead the topic's only partition. */
  connect(topic: string): Connection;
  /** The partition's true leader epoch. On a lone broker, each process counts as an epoch. */
  latestEpoch(topic: string): number;
}

/** Sends one request on a connection of its own. */
export async function callOnce<Request, Response>(
  link: Link,
  topic: string,
  api: Api<Request, Response>,
  version: number,
  request: Init<NoInfer<Request>>,
): Promise<Response | undefined> {
  const connection = link.connect(topic);
  const response = await connection.call(api, version, request);
  connection.close();
  return response;
}

/** The errors that a fault may cause in any request. */
const TRANSIENT = [
  'no reply',
  'COORDINATOR_LOAD_IN_PROGRESS',
  'COORDINATOR_NOT_AVAILABLE',
  'KAFKA_STORAGE_ERROR',
  'NOT_COORDINATOR',
  'NOT_LEADER_OR_FOLLOWER',
  'UNKNOWN_TOPIC_ID',
  'UNKNOWN_TOPIC_OR_PARTITION',
];

/** Returns the name of a response's error, and fails on one that a correct client cannot get. */
export function outcomeOf(
  link: Link,
  what: string,
  errorCode: number | undefined,
  expected: readonly string[] = [],
): string {
  const error = errorCode === undefined ? 'no reply' : errorNameOf(errorCode);
  link.trace?.(`${what}: ${error}`);
  assert(['NONE', ...TRANSIENT, ...expected].includes(error), `${what} was refused with ${error}`);
  return error;
}
