import { UserError } from '../host/errors.ts';
import { ErrorCode, type ErrorName, errorNameOf } from '../protocol/errors.ts';

/** What a broker says while a leader or a coordinator is being made, loaded or moved. */
const PASSING: ReadonlySet<ErrorName> = new Set<ErrorName>([
  'COORDINATOR_LOAD_IN_PROGRESS',
  'COORDINATOR_NOT_AVAILABLE',
  'FENCED_LEADER_EPOCH',
  'KAFKA_STORAGE_ERROR',
  'LEADER_NOT_AVAILABLE',
  'NETWORK_EXCEPTION',
  'NOT_CONTROLLER',
  'NOT_COORDINATOR',
  'NOT_ENOUGH_REPLICAS',
  'NOT_ENOUGH_REPLICAS_AFTER_APPEND',
  'NOT_LEADER_OR_FOLLOWER',
  'OFFSET_NOT_AVAILABLE',
  'REPLICA_NOT_AVAILABLE',
  'REQUEST_TIMED_OUT',
  'THROTTLING_QUOTA_EXCEEDED',
  'UNKNOWN_LEADER_EPOCH',
  'UNKNOWN_TOPIC_OR_PARTITION',
]);

/** What the user lacks a right to. */
const FORBIDDEN: Partial<Record<ErrorName, string>> = {
  CLUSTER_AUTHORIZATION_FAILED: 'the cluster',
  GROUP_AUTHORIZATION_FAILED: 'the group',
  TOPIC_AUTHORIZATION_FAILED: 'the topic',
};

/** A connection could not be made, or ended before its reply. */
export class ConnectionError extends UserError {
  /** As `host:port`. */
  readonly address: string;

  constructor(address: string, message: string) {
    super('OTTLA_UNREACHABLE', message);
    this.address = address;
  }
}

/** An error code in a reply. */
export class Refusal extends UserError {
  readonly isPassing: boolean;

  /** `action` completes "Cannot ...". */
  constructor(action: string, errorCode: number, detail?: string | null) {
    const name = errorNameOf(errorCode);
    const forbidden =
      FORBIDDEN[name] && `this user lacks the right; log in as another, or add an ACL for ${FORBIDDEN[name]}`;
    const reason = forbidden ?? detail;
    const said = reason ? `: ${reason.replace(/[^.?]$/, '$&.')}` : '; its log may say why.';
    super('OTTLA_REFUSED', `Cannot ${action}. The broker answers ${name}${said}`);
    this.isPassing = PASSING.has(name);
  }
}

export function check(action: string, result: { errorCode: number; errorMessage?: string | null }): void {
  if (result.errorCode !== ErrorCode.NONE) throw new Refusal(action, result.errorCode, result.errorMessage);
}

/** A reply's entry for the one thing that its request named. */
export function sole<T>(entries: readonly T[]): T {
  const [entry] = entries;
  if (entry !== undefined) return entry;
  throw new UserError('OTTLA_BAD_REPLY', "The broker's reply leaves out what was asked for; see its log.");
}
