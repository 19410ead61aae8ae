/**
 * What happens to connections outside of their requests. The network and the security layers report it here, and
 * `activity/` records it. A listener must not throw.
 */
import { type ErrorName, MalformedError } from '../protocol/errors.ts';
import type { Peer } from './peer.ts';

/** Kafka's name for an error. Kafka has no error codes for the last five, because no response can carry them. */
export type ConnectionErrorName =
  | ErrorName
  | 'MALFORMED_REQUEST'
  | 'REQUEST_TOO_LARGE'
  | 'TLS_HANDSHAKE_FAILED'
  | 'TOO_MANY_CONNECTIONS'
  | 'BUFFER_MEMORY_EXCEEDED';

/** The parts of a request's header that tell a person which request it was. */
export interface RequestLabel {
  readonly api: string;
  readonly version: number;
  readonly clientId: string | null;
}

/** Why the broker refuses or closes a connection. */
export interface ConnectionFailure {
  readonly error: ConnectionErrorName;
  /** The cause in plain words. It never contains a secret. */
  readonly reason: string;
  /** The request that caused the failure, if its header could be read. */
  readonly request?: RequestLabel | undefined;
  /** The principal that the client tried to log in as. */
  readonly principal?: string | undefined;
}

/** An operation that the authorizer did not allow. */
export interface AclDenial {
  readonly operation: string;
  /** The resource's type, such as `TOPIC`. */
  readonly kind: string;
  /** The resource's name, or undefined if any resource of the type would have been enough. */
  readonly name: string | undefined;
  readonly reason: string;
}

export interface ConnectionEvents {
  /** A connection is ready for requests. On a TLS listener, its handshake has ended. */
  onOpen(peer: Peer): void;
  /** The connection is closed, and none of its requests is left to start. */
  onClose(peer: Peer): void;
  /** The broker refuses or closes a connection. `onOpen` was not called if the connection never became ready. */
  onConnectionFailure(peer: Peer, failure: ConnectionFailure): void;
  /** A SaslHandshake or SaslAuthenticate request has succeeded. These requests do not reach the dispatcher. */
  onLoginRequest(peer: Peer, request: RequestLabel): void;
  /** The authorizer has denied an operation of the connection's current request. */
  onAclDenial(peer: Peer, denial: AclDenial): void;
}

/** A request that closes its connection, with what the broker knows about that request. */
export class UnreadableRequestError extends MalformedError {
  readonly failure: ConnectionFailure;

  constructor(error: ConnectionErrorName, reason: string, request?: RequestLabel) {
    super(reason);
    this.failure = { error, reason, request };
  }
}
