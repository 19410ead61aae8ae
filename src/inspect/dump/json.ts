/** Formats entries as JSON, one object per line. The field names are documented, and must not change. */
import { isUtf8 } from 'node:buffer';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { MAGIC } from '../../protocol/records/layout.ts';
import type { ProducerSnapshotEntry } from '../../storage/producer-snapshot.ts';
import type { DecodedPart } from './decoders.ts';
import type { Entry, RecordEntry } from './entries.ts';
import { codecOf, deleteHorizonOf, firstSequenceOf, timestampTypeOf } from './fields.ts';
import { HIDDEN } from './secrets.ts';

/**
 * Returns a string for an int64 outside the safe integer range, because jq and JavaScript would round such a
 * number.
 */
function int64(value: bigint): number | string {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

function toJsonValue(part: DecodedPart): unknown {
  if (Buffer.isBuffer(part)) return isUtf8(part) ? part.toString() : { base64: part.toString('base64') };
  if (typeof part === 'bigint') return int64(part);
  if (part === null || typeof part !== 'object' || 'toJSON' in part) return part;
  if (Array.isArray(part)) return part.map(toJsonValue);
  return Object.fromEntries(Object.entries(part).map(([name, value]) => [name, toJsonValue(value)]));
}

function batchFields(batch: RecordBatch, position: number, isValid: boolean): object {
  // The header of a compressed v0 or v1 message holds neither the base offset nor the record count.
  const hasRecordCount = batch.magic === MAGIC || codecOf(batch) === 'none';
  return {
    position,
    size: batch.sizeBytes,
    magic: batch.magic,
    baseOffset: hasRecordCount ? batch.baseOffset : null,
    lastOffset: batch.lastOffset,
    count: hasRecordCount ? batch.recordCount : null,
    compression: codecOf(batch),
    timestampType: timestampTypeOf(batch),
    maxTimestamp: int64(batch.maxTimestamp),
    deleteHorizonMs: toJsonValue(deleteHorizonOf(batch) ?? null),
    partitionLeaderEpoch: batch.leaderEpoch,
    producerId: int64(batch.producerId),
    producerEpoch: batch.producerEpoch,
    baseSequence: batch.baseSequence,
    isTransactional: batch.isTransactional,
    isControl: batch.isControl,
    crc: batch.crc,
    isValid,
  };
}

function recordObject({ record, control, contents }: RecordEntry, file: string): object {
  const { offset } = record;
  const timestamp = int64(record.timestamp);
  if (control)
    return {
      type: 'control',
      file,
      offset,
      timestamp,
      control: control.name,
      value: toJsonValue(control.data),
    };
  // A record that could not be decoded is shown as its raw bytes, unless those may hold a secret.
  const stored = contents && 'isHidden' in contents ? { key: null, value: HIDDEN } : record;
  const { key, value } = contents && 'key' in contents ? contents : stored;
  const headers = record.headers.map((header) => ({ key: header.key, value: toJsonValue(header.value) }));
  return {
    type: 'record',
    file,
    offset,
    timestamp,
    key: toJsonValue(key),
    value: toJsonValue(value),
    headers,
  };
}

function producerFields(producer: ProducerSnapshotEntry): object {
  return {
    producerId: int64(producer.producerId),
    producerEpoch: producer.epoch,
    coordinatorEpoch: producer.coordinatorEpoch,
    currentTxnFirstOffset: producer.transactionStart < 0 ? null : producer.transactionStart,
    firstSequence: producer.lastOffset < 0 ? -1 : firstSequenceOf(producer),
    lastSequence: producer.lastSequence,
    lastOffset: producer.lastOffset,
    timestamp: int64(producer.timestamp),
  };
}

function toJsonObjects(entry: Entry, file: string): object[] {
  const { type } = entry;
  switch (type) {
    case 'heading':
      return [];
    case 'batch':
      return [{ type, file, ...batchFields(entry.batch, entry.position, entry.isValid) }];
    case 'record':
      return [recordObject(entry, file)];
    case 'index':
      return entry.isPadding ? [] : [{ type, file, offset: entry.offset, position: entry.position }];
    case 'timeindex':
      return entry.isPadding ? [] : [{ type, file, timestamp: int64(entry.timestamp), offset: entry.offset }];
    case 'txnindex': {
      const { producerId, firstOffset, lastOffset, lastStableOffset } = entry.transaction;
      return [{ type, file, producerId: int64(producerId), firstOffset, lastOffset, lastStableOffset }];
    }
    case 'producer':
      return [{ type, file, ...producerFields(entry.producer) }];
    case 'text':
      if (!entry.rows) return [{ type, file, text: entry.text }];
      return entry.rows.map((row) =>
        'epoch' in row
          ? { type: 'epoch', file, epoch: row.epoch, startOffset: row.startOffset }
          : { type: 'checkpoint', file, topic: row.topic, partition: row.index, offset: row.offset },
      );
  }
}

export function jsonLines(entry: Entry, file: string): string[] {
  return toJsonObjects(entry, file).map((object) => JSON.stringify(object));
}

/**
 * Returns whether a header name may have been changed by decoding. Header names are decoded as UTF-8 before
 * they reach the dump, with U+FFFD in place of invalid bytes.
 */
export function hasLossyHeaderName(entry: Entry): boolean {
  return entry.type === 'record' && entry.record.headers.some(({ key }) => key.includes('\ufffd'));
}
