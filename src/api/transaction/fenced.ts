import { ErrorCode } from '../../protocol/errors.ts';

/** Replaces PRODUCER_FENCED with INVALID_PRODUCER_EPOCH for request versions that predate it (KIP-588). */
export function downgradeFencedError(errorCode: number, supportsProducerFenced: boolean): number {
  return errorCode === ErrorCode.PRODUCER_FENCED && !supportsProducerFenced
    ? ErrorCode.INVALID_PRODUCER_EPOCH
    : errorCode;
}
