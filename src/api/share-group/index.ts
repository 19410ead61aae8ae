import { type Guarded, guarded } from '../guards/guard.ts';
import { alterShareGroupOffsets } from './alter-offsets.ts';
import { deleteShareGroupOffsets } from './delete-offsets.ts';
import { describeShareGroupOffsets } from './describe-offsets.ts';
import { shareGroupDescribe } from './describe.ts';
import * as guards from './guards.ts';
import { shareGroupHeartbeat } from './heartbeat.ts';

export const shareGroupHandlers: Guarded[] = [
  guarded(shareGroupHeartbeat, guards.heartbeat),
  guarded(shareGroupDescribe, guards.describe),
  guarded(describeShareGroupOffsets, guards.describeOffsets),
  guarded(alterShareGroupOffsets, guards.alterOffsets),
  guarded(deleteShareGroupOffsets, guards.deleteOffsets),
];
