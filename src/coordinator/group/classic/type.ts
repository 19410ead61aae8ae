import { GroupMetadataKey } from '../../../protocol/messages/group-records.ts';
import type { GroupType } from '../group.ts';
import { ClassicGroup } from './group.ts';
import { heartbeat } from './heartbeat.ts';
import { join } from './join.ts';
import { CLASSIC, type ClassicGroupRecord, decodeClassicRecord, encodeClassicRecord } from './records.ts';
import { sync } from './sync.ts';

export const classicGroupType: GroupType<ClassicGroup, ClassicGroupRecord> = {
  name: CLASSIC,
  keyTypes: [GroupMetadataKey.type],
  decodeRecord: (_keyType, key, value) => decodeClassicRecord(key, value),
  encodeRecord: encodeClassicRecord,
  isGroupTombstone: ({ value }) => value === null,
  create: (groupId, { context, offsets }) => new ClassicGroup(groupId, context, offsets),
  classicProtocol: { join, sync, heartbeat },
};
