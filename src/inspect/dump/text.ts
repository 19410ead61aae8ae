/**
 * Formats entries exactly as kafka-dump-log.sh does. Scripts parse these lines, so spacing and letter case
 * must not change.
 */
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { MAGIC } from '../../protocol/records/layout.ts';
import type { ProducerSnapshotEntry } from '../../storage/producer-snapshot.ts';
import type { DecodedRecord, DecodedPart } from './decoders.ts';
import type { Entry, RecordEntry } from './entries.ts';
import { codecOf, deleteHorizonOf, firstSequenceOf, sequenceOf, timestampTypeOf } from './fields.ts';
import { javaText, optionalLong } from './java.ts';
import { jacksonJson } from './tree.ts';

function batchLine(batch: RecordBatch, position: number, isValid: boolean): string {
  const identity =
    batch.magic === MAGIC
      ? `baseOffset: ${batch.baseOffset} lastOffset: ${batch.lastOffset} count: ${batch.recordCount} ` +
        `baseSequence: ${batch.baseSequence} lastSequence: ${batch.lastSequence} ` +
        `producerId: ${batch.producerId} producerEpoch: ${batch.producerEpoch} ` +
        `partitionLeaderEpoch: ${batch.leaderEpoch} isTransactional: ${batch.isTransactional} ` +
        `isControl: ${batch.isControl} deleteHorizonMs: ${optionalLong(deleteHorizonOf(batch))}`
      : `offset: ${batch.lastOffset}`;
  return (
    `${identity} position: ${position} ${timestampTypeOf(batch)}: ${batch.maxTimestamp} size: ${batch.sizeBytes} ` +
    `magic: ${batch.magic} compresscodec: ${codecOf(batch)} crc: ${batch.crc} isvalid: ${isValid}`
  );
}

function recordMetadata({ batch, record, message, control }: RecordEntry): string {
  const byMagic = message
    ? `isValid: ${message.isIntact()} crc: ${message.crc}`
    : `sequence: ${sequenceOf(batch, record)} headerKeys: [${record.headers.map(({ key }) => key).join(',')}]`;
  return (
    ` offset: ${record.offset} ${timestampTypeOf(batch)}: ${record.timestamp} keySize: ${record.key?.length ?? -1} ` +
    `valueSize: ${record.value?.length ?? -1} ${byMagic}${control ? ` ${control.text}` : ''}`
  );
}

function labelled(label: string, part: DecodedPart): string {
  return part === null ? '' : ` ${label}: ${Buffer.isBuffer(part) ? javaText(part) : jacksonJson(part)}`;
}

function recordContents(contents: DecodedRecord): string {
  if ('placeholder' in contents) return ` ${contents.inPlaceOf}: ${contents.placeholder}`;
  const value = contents.isTombstone ? ' payload: <DELETE>' : labelled('payload', contents.value);
  return labelled('key', contents.key) + value;
}

function recordLine(entry: RecordEntry, skipsMetadata: boolean): string {
  const words =
    (skipsMetadata ? '' : recordMetadata(entry)) + (entry.contents ? recordContents(entry.contents) : '');
  // If nothing of a record is shown, an empty line is still printed for it.
  return words === '' ? '' : `|${words}`;
}

function producerLine(producer: ProducerSnapshotEntry): string {
  const { transactionStart, timestamp } = producer;
  const state =
    `producerId: ${producer.producerId} producerEpoch: ${producer.epoch} coordinatorEpoch: ${producer.coordinatorEpoch} ` +
    `currentTxnFirstOffset: ${optionalLong(transactionStart < 0 ? undefined : transactionStart)} lastTimestamp: ${timestamp}`;
  if (producer.lastOffset < 0) return state;
  return (
    `${state} firstSequence: ${firstSequenceOf(producer)} lastSequence: ${producer.lastSequence} ` +
    `lastOffset: ${producer.lastOffset} offsetDelta: ${producer.offsetDelta} timestamp: ${timestamp}`
  );
}

export function textLines(entry: Entry, skipsRecordMetadata: boolean): string[] {
  switch (entry.type) {
    case 'heading':
      return [entry.text];
    case 'batch':
      return [batchLine(entry.batch, entry.position, entry.isValid)];
    case 'record':
      return [recordLine(entry, skipsRecordMetadata)];
    case 'index':
      return [`offset: ${entry.offset} position: ${entry.position}`];
    case 'timeindex':
      return [`timestamp: ${entry.timestamp} offset: ${entry.offset}`];
    case 'txnindex': {
      const { version, producerId, firstOffset, lastOffset, lastStableOffset } = entry.transaction;
      return [
        `version: ${version} producerId: ${producerId} firstOffset: ${firstOffset} lastOffset: ${lastOffset} lastStableOffset: ${lastStableOffset}`,
      ];
    }
    case 'producer':
      return [producerLine(entry.producer)];
    case 'text':
      return entry.text === '' ? [] : entry.text.replace(/\r?\n$/, '').split(/\r?\n/);
  }
}
