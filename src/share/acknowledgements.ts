/** Checks a member's acknowledgements for one partition. They apply together or not at all. */
import { KafkaError } from '../protocol/errors.ts';
import type { AcknowledgementBatch } from '../protocol/messages/share-fetch.ts';
import { type InFlightRecords, type OffsetRange, RecordState } from './in-flight.ts';

/** A client sends GAP for an acquired offset that has no record for it, such as a transaction's marker. */
export const AcknowledgeType = { GAP: 0, ACCEPT: 1, RELEASE: 2, REJECT: 3, RENEW: 4 } as const;

export interface Acknowledgement extends OffsetRange {
  readonly type: number;
}

/**
 * Whether a request's batches are in order, and each has either one known type or one for every offset. As in Kafka, a
 * batch may begin at the last offset of the one before, and then fails on that record's state.
 */
export function isWellFormed(batches: readonly AcknowledgementBatch[], isRenewAck: boolean): boolean {
  const maxType = isRenewAck ? AcknowledgeType.RENEW : AcknowledgeType.REJECT;
  return batches.every(
    ({ firstOffset, lastOffset, acknowledgeTypes: types }, index) =>
      firstOffset <= lastOffset &&
      firstOffset >= (batches[index - 1]?.lastOffset ?? -1n) &&
      (types.length === 1 || BigInt(types.length) === lastOffset - firstOffset + 1n) &&
      types.every((type) => type >= 0 && type <= maxType),
  );
}

function invalidState(why: string): KafkaError {
  return new KafkaError('INVALID_RECORD_STATE', why);
}

function describe({ firstOffset, lastOffset }: OffsetRange): string {
  return firstOffset === lastOffset ? `offset ${firstOffset}` : `offsets ${firstOffset} to ${lastOffset}`;
}

function checkLocks(inFlight: InFlightRecords, memberId: string, range: OffsetRange): void {
  const neverAcquired = `Not all of ${describe(range)} were acquired; acknowledge only what a fetch returned.`;
  if ((inFlight.runs[0]?.firstOffset ?? Infinity) > range.firstOffset) throw invalidState(neverAcquired);
  const runs = inFlight.overlapping(range).filter(({ batch }) => batch);
  if ((runs.at(-1)?.lastOffset ?? -1) < range.lastOffset)
    throw new KafkaError('INVALID_REQUEST', neverAcquired);
  for (const run of runs) {
    if (run.state === RecordState.ACQUIRED && run.memberId === memberId) continue;
    const offset = Math.max(run.firstOffset, range.firstOffset);
    throw invalidState(
      run.state === RecordState.ACQUIRED
        ? `Another member has acquired offset ${offset}. If this member had it before, its lock has expired.`
        : `Offset ${offset} is not acquired. It was already acknowledged, or its lock has expired.`,
    );
  }
}

/**
 * Turns well-formed batches into ranges of one type each, and changes nothing. Offsets below the start offset are left
 * out, so a repeated acknowledgement of finished records succeeds. Throws KafkaError.
 */
export function checkAcknowledgements(
  inFlight: InFlightRecords,
  memberId: string,
  batches: readonly AcknowledgementBatch[],
  allowsRenewal: boolean,
): Acknowledgement[] {
  const ranges: Acknowledgement[] = [];
  for (const batch of batches) {
    const baseOffset = Number(batch.firstOffset);
    const lastOffset = Number(batch.lastOffset);
    let firstOffset = Math.max(baseOffset, inFlight.startOffset);
    if (lastOffset < firstOffset) continue;
    checkLocks(inFlight, memberId, { firstOffset, lastOffset });
    const previous = ranges.at(-1);
    if (previous?.lastOffset === firstOffset && previous.type !== AcknowledgeType.RENEW)
      throw invalidState(`The request acknowledges offset ${firstOffset} twice.`);

    const types = batch.acknowledgeTypes;
    while (firstOffset <= lastOffset) {
      const type = types[types.length === 1 ? 0 : firstOffset - baseOffset]!;
      if (type === AcknowledgeType.RENEW && !allowsRenewal)
        throw invalidState(
          'This group may not renew locks; set share.renew.acknowledge.enable to true for it.',
        );
      let untilOffset = types.length === 1 ? lastOffset : firstOffset;
      while (untilOffset < lastOffset && types[untilOffset + 1 - baseOffset] === type) untilOffset++;
      ranges.push({ firstOffset, lastOffset: untilOffset, type });
      firstOffset = untilOffset + 1;
    }
  }
  return ranges;
}
