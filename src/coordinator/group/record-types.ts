/** The decoded records of `__consumer_offsets`. In each of them, a null value is a tombstone. */
import type { OffsetCommitKey, OffsetCommitValue } from '../../protocol/messages/group-records.ts';

export interface OffsetRecord {
  readonly kind: 'offset';
  readonly key: OffsetCommitKey;
  readonly value: OffsetCommitValue | null;
}

/** A record that stores a group or a part of a group. Each group type extends this with its own key and value. */
export interface GroupMetadataRecord {
  readonly kind: 'group';
  /** The name of the `GroupType` that encodes and applies the record. */
  readonly groupType: string;
  readonly key: { readonly group: string };
  readonly value: object | null;
  /**
   * The coordinator that writes the record calls this function right after applying it, before any other request. If
   * the append fails, the function is never called, so its changes in memory never need to be undone. The function is
   * not stored in the log.
   */
  readonly onApplied?: () => void;
}

/** A placeholder for a record that has an unknown type or cannot be decoded. The coordinator never writes one. */
export interface SkippedRecord {
  readonly kind: 'skipped';
  /** `id` holds all the bytes of the stored key. */
  readonly key: { readonly group: string; readonly id: string };
  readonly isTombstone: boolean;
}

export type GroupRecord = OffsetRecord | GroupMetadataRecord | SkippedRecord;

/** The `expireTimestamp` of an offset whose commit did not set a retention time. */
export const NO_EXPIRY = -1n;
