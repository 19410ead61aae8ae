/**
 * The records of `__share_group_state`. A ShareSnapshot holds the whole state of a share-partition, and each ShareUpdate
 * after it holds a change. The tombstone of the snapshot's key deletes the share-partition.
 */
import type { Logger } from '../../host/logger.ts';
import { decode } from '../../protocol/codec/codec.ts';
import { Reader } from '../../protocol/codec/reader.ts';
import { MalformedError } from '../../protocol/errors.ts';
import {
  ShareSnapshotKey,
  ShareSnapshotValue,
  ShareUpdateKey,
  ShareUpdateValue,
} from '../../protocol/messages/share-state-records.ts';
import { decodeValue, encodeWithPrefix } from '../runtime/record-codec.ts';
import type { RecordFormat } from '../runtime/state-machine.ts';
import type { SharePartitionKey } from './key.ts';

export type ShareRecord =
  | { readonly kind: 'snapshot'; readonly key: SharePartitionKey; readonly value: ShareSnapshotValue | null }
  | { readonly kind: 'update'; readonly key: SharePartitionKey; readonly value: ShareUpdateValue };

export function decodeShareRecord(keyBytes: Buffer, bytes: Buffer | null): ShareRecord | undefined {
  const reader = new Reader(keyBytes);
  const type = reader.int16();
  if (type === ShareSnapshotKey.type)
    return {
      kind: 'snapshot',
      key: decode(ShareSnapshotKey, 0, reader),
      value: decodeValue(ShareSnapshotValue, bytes),
    };
  const value = type === ShareUpdateKey.type && decodeValue(ShareUpdateValue, bytes);
  return value ? { kind: 'update', key: decode(ShareUpdateKey, 0, reader), value } : undefined;
}

/** A record that cannot be decoded is skipped with a warning, so that the other share-partitions still load. */
export function shareRecordFormat(logger: Logger, partition: number): RecordFormat<ShareRecord> {
  return {
    encode: ({ kind, key, value }) =>
      kind === 'update'
        ? {
            key: encodeWithPrefix(ShareUpdateKey.type, ShareUpdateKey, 0, key),
            value: encodeWithPrefix(0, ShareUpdateValue, 0, value),
          }
        : {
            key: encodeWithPrefix(ShareSnapshotKey.type, ShareSnapshotKey, 0, key),
            value: value && encodeWithPrefix(0, ShareSnapshotValue, 0, value),
          },
    decode({ key, value, offset }) {
      try {
        return key ? decodeShareRecord(key, value) : undefined;
      } catch (error) {
        if (!(error instanceof MalformedError)) throw error;
        logger.warn(
          { partition, offset, reason: error.message },
          'Skipped an unreadable record in __share_group_state',
        );
        return undefined;
      }
    },
  };
}
