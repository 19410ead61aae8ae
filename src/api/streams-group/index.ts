import { type Guarded, guarded } from '../guards/guard.ts';
import * as guards from './guards.ts';
import { streamsGroupDescribe } from './streams-group-describe.ts';
import { streamsGroupHeartbeat } from './streams-group-heartbeat.ts';
import { topologyDescriptionUpdate } from './topology-description-update.ts';

export const streamsGroupHandlers: Guarded[] = [
  guarded(streamsGroupHeartbeat, guards.heartbeat),
  guarded(streamsGroupDescribe, guards.describe),
  guarded(topologyDescriptionUpdate, guards.topologyDescriptionUpdate),
];
