import { ErrorCode } from '../../protocol/errors.ts';

/** Clients that predate PRODUCER_FENCED take INVALID_PRODUCER_EPOCH for it. */
export function fencedAs(errorCode: number, knowsFenced: boolean): number {
  return errorCode === ErrorCode.PRODUCER_FENCED && !knowsFenced
    ? ErrorCode.INVALID_PRODUCER_EPOCH
    : errorCode;
}
