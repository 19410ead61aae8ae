import { loadGroupType } from '../../coordinator/group/group-types.ts';
import { SHARE } from '../../coordinator/group/share/records.ts';
import { type Guarded, guarded } from '../guards/guard.ts';
import { alterShareGroupOffsets } from './alter-offsets.ts';
import { deleteShareGroupOffsets } from './delete-offsets.ts';
import { describeShareGroupOffsets } from './describe-offsets.ts';
import { shareGroupDescribe } from './describe.ts';
import * as guards from './guards.ts';
import { shareGroupHeartbeat } from './heartbeat.ts';

export async function loadShareGroupHandlers(): Promise<Guarded[]> {
  await loadGroupType(SHARE);
  return [
    guarded(shareGroupHeartbeat, guards.heartbeat),
    guarded(shareGroupDescribe, guards.describe),
    guarded(describeShareGroupOffsets, guards.describeOffsets),
    guarded(alterShareGroupOffsets, guards.alterOffsets),
    guarded(deleteShareGroupOffsets, guards.deleteOffsets),
  ];
}
