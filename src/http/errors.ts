/** The errors of the HTTP API. Each is sent as `{ code, message }`, with the same codes that the test kit throws. */
import type { OutgoingHttpHeaders } from 'node:http';
import { UserError } from '../host/errors.ts';

/** An error about HTTP itself, such as a wrong route, method or size. */
export class HttpError extends UserError {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;

  constructor(status: number, code: UserError['code'], message: string, headers: OutgoingHttpHeaders = {}) {
    super(code, message);
    this.status = status;
    this.headers = headers;
  }
}

/** The status of each code that does not mean a wrong request. All other codes have the status 400. */
const STATUSES: Partial<Record<UserError['code'], number>> = {
  OTTLA_NOT_FOUND: 404,
  OTTLA_NO_TOPIC: 404,
  OTTLA_UNKNOWN_FAULT: 404,
  OTTLA_UNKNOWN_GROUP: 404,
  OTTLA_UNKNOWN_PARTITION: 404,
  OTTLA_UNKNOWN_SCHEMA: 404,
  OTTLA_UNKNOWN_SNAPSHOT: 404,
  OTTLA_UNKNOWN_TOPIC: 404,
  // The request is valid, but the broker's state does not allow it now.
  OTTLA_GROUP_IS_LIVE: 409,
  OTTLA_NODE_DOWN: 409,
  OTTLA_NO_CONTROLLER: 409,
  OTTLA_NO_LEADER: 409,
  OTTLA_NO_OFFSETS: 409,
  OTTLA_STALE_CURSOR: 409,
  OTTLA_TIMEOUT: 409,
  OTTLA_TOPIC_EXISTS: 409,
  OTTLA_UNREADABLE_BATCH: 409,
  OTTLA_CLOSED: 503,
};

export function statusOf(error: UserError): number {
  return error instanceof HttpError ? error.status : (STATUSES[error.code] ?? 400);
}
