/** Entries as one JSON object a line. The names of the fields are for good: docs/dump.md lists them. */
import { isUtf8 } from 'node:buffer';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { MAGIC } from '../../protocol/records/layout.ts';
import type { ProducerEntry } from '../../storage/producer-snapshot.ts';
import type { Part } from './decoders.ts';
import type { Entry, RecordEntry } from './entries.ts';
import { codecOf, deleteHorizonOf, firstSequenceOf, timestampTypeOf } from './fields.ts';
import { HIDDEN } from './secrets.ts';

/** jq and JavaScript would round a larger number, so it becomes a string. */
function int64(value: bigint): number | string {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

function jsonOf(part: Part): unknown {
  if (Buffer.isBuffer(part)) return isUtf8(part) ? part.toString() : { base64: part.toString('base64') };
  if (typeof part === 'bigint') return int64(part);
  if (part === null || typeof part !== 'object' || 'toJSON' in part) return part;
  if (Array.isArray(part)) return part.map(jsonOf);
  return Object.fromEntries(Object.entries(part).map(([name, value]) => [name, jsonOf(value)]));
}

function batchFields(batch: RecordBatch, position: number, isValid: boolean): object {
  // An old compressed message does not say what it holds.
  const isCounted = batch.magic === MAGIC || codecOf(batch) === 'none';
  return {
    position,
    size: batch.sizeBytes,
    magic: batch.magic,
    baseOffset: isCounted ? batch.baseOffset : null,
    lastOffset: batch.lastOffset,
    count: isCounted ? batch.recordCount : null,
    compression: codecOf(batch),
    timestampType: timestampTypeOf(batch),
    maxTimestamp: int64(batch.maxTimestamp),
    deleteHorizonMs: jsonOf(deleteHorizonOf(batch) ?? null),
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
    return { type: 'control', file, offset, timestamp, control: control.name, value: jsonOf(control.data) };
  // What no decoder could read is shown as it is stored.
  const stored = contents && 'isHidden' in contents ? { key: null, value: HIDDEN } : record;
  const { key, value } = contents && 'key' in contents ? contents : stored;
  const headers = record.headers.map((header) => ({ key: header.key, value: jsonOf(header.value) }));
  return { type: 'record', file, offset, timestamp, key: jsonOf(key), value: jsonOf(value), headers };
}

function producerFields(producer: ProducerEntry): object {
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

function objectsOf(entry: Entry, file: string): object[] {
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
  return objectsOf(entry, file).map((object) => JSON.stringify(object));
}

/** The protocol has headers' names as text, and they reach us decoded, with U+FFFD for any bad bytes. */
export function hasLossyHeaderName(entry: Entry): boolean {
  return entry.type === 'record' && entry.record.headers.some(({ key }) => key.includes('\ufffd'));
}
