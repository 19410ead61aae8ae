/** Builds keys and values of `__consumer_offsets`, as another broker would have written them. */
import { encode } from '../../../src/protocol/codec/codec.ts';
import {
  GroupMetadataKey,
  OffsetCommitKey,
  OffsetCommitValue,
} from '../../../src/protocol/messages/group-records.ts';
import { GROUP } from './fixture.ts';

export const prefixed = (prefix: number, body: Buffer) => Buffer.concat([Buffer.of(0, prefix), body]);
export const GROUP_KEY = prefixed(2, encode(GroupMetadataKey, 0, { group: GROUP }));
export const offsetKey = (partition: number, type = 1) =>
  prefixed(type, encode(OffsetCommitKey, 0, { group: GROUP, topic: 'orders', partition }));
export const offsetValue = (version: number, offset: number) =>
  prefixed(version, encode(OffsetCommitValue, version, { offset }));
