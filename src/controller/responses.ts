/** Helpers for the controller's request handlers: the limit on a request's size, and the error fields of a response. */
import type { KafkaError } from '../protocol/errors.ts';

/** The most metadata records that one client request may produce. Kafka has the same limit. */
export const MAX_RECORDS_PER_USER_OP = 10_000;

/** Returns the error fields of one result in a response. The message is null if the error has no detail. */
export function errorFields({ code, detail }: KafkaError): {
  errorCode: number;
  errorMessage: string | null;
} {
  return { errorCode: code, errorMessage: detail };
}

/** Returns the error fields of a response that fails as a whole. The message falls back to the error's name. */
export function topLevelError({ code, detail, message }: KafkaError): {
  errorCode: number;
  errorMessage: string;
} {
  return { errorCode: code, errorMessage: detail ?? message };
}
