/**
 * The client's errors. A message states only the cause, because the fix depends on who uses the client: a command
 * has flags, and a broker has settings. The caller chooses its advice by the error's `kind`, as
 * cli/client/advice.ts does.
 */
import { UserError } from '../host/errors.ts';
import { ErrorCode, type ErrorName, errorNameOf } from '../protocol/errors.ts';

/** Each kind of error, with the stable code that it has as a UserError. */
const CODES = {
  'bootstrap-address-unreachable': 'OTTLA_UNREACHABLE',
  'advertised-address-unreachable': 'OTTLA_UNREACHABLE',
  // Kafka closes the connection without an error if a client lacks TLS, a certificate or a login. These kinds
  // say how far the connection had come, which is the only evidence of the cause.
  'rejected-in-tls-handshake': 'OTTLA_UNREACHABLE',
  'rejected-without-tls': 'OTTLA_UNREACHABLE',
  'rejected-without-certificate': 'OTTLA_UNREACHABLE',
  'rejected-with-certificate': 'OTTLA_UNREACHABLE',
  'rejected-without-login': 'OTTLA_UNREACHABLE',
  'rejected-with-login': 'OTTLA_UNREACHABLE',
  'reauthentication-failed': 'OTTLA_UNREACHABLE',

  'certificate-for-other-host': 'OTTLA_UNTRUSTED',
  'certificate-out-of-date': 'OTTLA_UNTRUSTED',
  'certificate-issuer-unknown': 'OTTLA_UNTRUSTED',
  'client-certificate-required': 'OTTLA_LOGIN_FAILED',
  'client-certificate-refused': 'OTTLA_LOGIN_FAILED',

  'password-missing': 'OTTLA_BAD_SETTING',
  'cleartext-password': 'OTTLA_CLEARTEXT_LOGIN',
  'cleartext-token': 'OTTLA_CLEARTEXT_LOGIN',
  'sasl-not-enabled': 'OTTLA_LOGIN_FAILED',
  'mechanism-not-enabled': 'OTTLA_LOGIN_FAILED',
  'password-refused': 'OTTLA_LOGIN_FAILED',
  'token-refused': 'OTTLA_LOGIN_FAILED',
  'scram-broker-unproven': 'OTTLA_LOGIN_FAILED',
  'scram-iterations-out-of-range': 'OTTLA_LOGIN_FAILED',
  'token-file-unreadable': 'OTTLA_LOGIN_FAILED',
  'token-file-malformed': 'OTTLA_LOGIN_FAILED',
  'token-endpoint-unreachable': 'OTTLA_LOGIN_FAILED',
  'token-endpoint-refused': 'OTTLA_LOGIN_FAILED',

  'unsupported-broker': 'OTTLA_UNSUPPORTED_BROKER',
  'incomplete-response': 'OTTLA_BAD_REPLY',
  'error-without-message': 'OTTLA_REFUSED',
  'error-with-message': 'OTTLA_REFUSED',
  'cluster-not-authorized': 'OTTLA_REFUSED',
  'group-not-authorized': 'OTTLA_REFUSED',
  'topic-not-authorized': 'OTTLA_REFUSED',

  'unknown-topic': 'OTTLA_UNKNOWN_TOPIC',
  'unknown-partition': 'OTTLA_UNKNOWN_PARTITION',
  'topic-exists': 'OTTLA_TOPIC_EXISTS',
  'too-few-partitions': 'OTTLA_BAD_SETTING',
  'unknown-setting': 'OTTLA_BAD_SETTING',
  'settings-not-restored': 'OTTLA_REFUSED',
  'offset-past-end': 'OTTLA_BAD_OFFSET',
  'offset-deleted': 'OTTLA_BAD_OFFSET',
  'unreadable-batch': 'OTTLA_UNREADABLE_BATCH',
  'unknown-group': 'OTTLA_UNKNOWN_GROUP',
  'group-has-members': 'OTTLA_GROUP_IS_LIVE',
  'group-has-no-offsets': 'OTTLA_NO_OFFSETS',
  'eviction-unsupported': 'OTTLA_REFUSED',

  'activity-unsupported': 'OTTLA_UNSUPPORTED_BROKER',
  'http-off': 'OTTLA_UNREACHABLE',
  'http-on-loopback': 'OTTLA_UNREACHABLE',
} as const;

export type ClientErrorKind = keyof typeof CODES;

export class ClientError extends UserError {
  readonly kind: ClientErrorKind;
  /** The message without its final full stop, so that a caller can append advice. */
  readonly problem: string;
  /** An existing name that is close to a name that was not found, as it should be printed. */
  readonly suggestion: string | undefined;

  constructor(kind: ClientErrorKind, problem: string, suggestion?: string) {
    super(CODES[kind], problem.endsWith('?') ? problem : `${problem}.`);
    this.kind = kind;
    this.problem = problem;
    this.suggestion = suggestion;
  }
}

/** A connection could not be opened, or closed before a response arrived. */
export class ConnectionError extends ClientError {
  /** The broker's address, as `host:port`. */
  readonly address: string;

  constructor(kind: ClientErrorKind, address: string, problem: string) {
    super(kind, problem);
    this.address = address;
  }
}

/** The errors that a broker returns while a leader or a coordinator is being created, loaded or moved. */
const RETRIABLE: ReadonlySet<ErrorName> = new Set<ErrorName>([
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

const AUTHORIZATION_KINDS: Partial<Record<ErrorName, ClientErrorKind>> = {
  CLUSTER_AUTHORIZATION_FAILED: 'cluster-not-authorized',
  GROUP_AUTHORIZATION_FAILED: 'group-not-authorized',
  TOPIC_AUTHORIZATION_FAILED: 'topic-not-authorized',
};

/** A response contained an error code. */
export class ResponseError extends ClientError {
  readonly errorCode: number;
  readonly isRetriable: boolean;

  /** `action` completes the sentence "Cannot ...". `errorMessage` is the broker's own text. */
  constructor(action: string, errorCode: number, errorMessage?: string | null) {
    const name = errorNameOf(errorCode);
    const authorizationKind = AUTHORIZATION_KINDS[name];
    const detail = authorizationKind ? 'this user is not authorized' : errorMessage?.replace(/\.$/, '');
    super(
      authorizationKind ?? (detail ? 'error-with-message' : 'error-without-message'),
      `Cannot ${action}. The broker answers ${name}${detail ? `: ${detail}` : ''}`,
    );
    this.errorCode = errorCode;
    this.isRetriable = RETRIABLE.has(name);
  }
}

/** Whether an error may pass by itself, as when a broker restarts. */
export function isTransient(error: ClientError): boolean {
  return error instanceof ConnectionError || (error instanceof ResponseError && error.isRetriable);
}

/** Throws ResponseError if a response, or an entry of one, has an error code. */
export function throwIfError(
  action: string,
  { errorCode, errorMessage }: { errorCode: number; errorMessage?: string | null },
): void {
  if (errorCode !== ErrorCode.NONE) throw new ResponseError(action, errorCode, errorMessage);
}

/** Returns the entry of a response whose request named only one topic, group or resource. */
export function onlyEntry<T>(entries: readonly T[]): T {
  const [entry] = entries;
  if (entry !== undefined) return entry;
  throw new ClientError('incomplete-response', "The broker's response leaves out what was requested");
}
