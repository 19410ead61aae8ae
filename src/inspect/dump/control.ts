import { Reader } from '../../protocol/codec/reader.ts';
import type { Schema } from '../../protocol/codec/schema.ts';
import {
  LeaderChangeMessage,
  SnapshotFooterRecord,
  SnapshotHeaderRecord,
} from '../../protocol/messages/quorum-records.ts';
import { KRaftVersionRecord, VotersRecord } from '../../protocol/messages/voter-records.ts';
import type { LogRecord } from '../../protocol/records/batch.ts';
import { ControlType, controlTypeOf } from '../../protocol/records/control.ts';
import { jacksonJson, readTree, type Tree } from './tree.ts';

export interface ControlRecord {
  readonly name: string;
  readonly data: Tree;
  /** The control record as kafka-dump-log.sh prints it. */
  readonly text: string;
}

const QUORUM_RECORDS = new Map<number, readonly [label: string, Schema<unknown>]>([
  [ControlType.LEADER_CHANGE, ['LeaderChange:', LeaderChangeMessage]],
  [ControlType.SNAPSHOT_HEADER, ['SnapshotHeader', SnapshotHeaderRecord]],
  [ControlType.SNAPSHOT_FOOTER, ['SnapshotFooter', SnapshotFooterRecord]],
  [ControlType.KRAFT_VERSION, ['KRaftVersion', KRaftVersionRecord]],
  [ControlType.KRAFT_VOTERS, ['KRaftVoters', VotersRecord]],
]);

/** Decodes a transaction marker or a KRaft control record. Throws MalformedError if the record is damaged. */
export function decodeControlRecord(record: LogRecord): ControlRecord {
  const type = controlTypeOf(record);
  const name = Object.entries(ControlType).find(([, id]) => id === type)?.[0];
  if (name === undefined) return { name: 'UNKNOWN', data: { type }, text: `controlType: UNKNOWN(${type})` };

  const value = record.value ?? Buffer.alloc(0);
  const reader = new Reader(value);
  const version = reader.int16();
  const [label, schema] = QUORUM_RECORDS.get(type) ?? [];
  if (!schema) {
    const coordinatorEpoch = reader.int32();
    const text = `endTxnMarker: ${name} coordinatorEpoch: ${coordinatorEpoch}`;
    return { name, data: { coordinatorEpoch }, text };
  }
  // A KRaft control record has its version as its own first field, so decoding starts again at byte 0.
  const data = readTree(schema, Math.min(version, schema.maxVersion), new Reader(value));
  return { name, data, text: `${label} ${jacksonJson(data)}` };
}
