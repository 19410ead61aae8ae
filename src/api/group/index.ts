import * as groups from '../guards/groups.ts';
import { type Guarded, guarded, IN_HANDLER } from '../guards/guard.ts';
import { consumerGroupDescribe } from './consumer-group-describe.ts';
import { consumerGroupHeartbeat } from './consumer-group-heartbeat.ts';
import { deleteGroups } from './delete-groups.ts';
import { describeGroups } from './describe-groups.ts';
import { heartbeat } from './heartbeat.ts';
import { joinGroup } from './join-group.ts';
import { leaveGroup } from './leave-group.ts';
import { listGroups } from './list-groups.ts';
import { offsetCommit } from './offset-commit.ts';
import { offsetDelete } from './offset-delete.ts';
import { offsetFetch } from './offset-fetch.ts';
import { syncGroup } from './sync-group.ts';
import { txnOffsetCommit } from './txn-offset-commit.ts';

export const groupHandlers: Guarded[] = [
  guarded(offsetCommit, groups.offsetCommit),
  guarded(txnOffsetCommit, groups.txnOffsetCommit),
  guarded(offsetFetch, IN_HANDLER),
  guarded(joinGroup, groups.joinGroup),
  guarded(heartbeat, groups.heartbeat),
  guarded(leaveGroup, groups.leaveGroup),
  guarded(syncGroup, groups.syncGroup),
  guarded(describeGroups, groups.describeGroups),
  guarded(listGroups, groups.listGroups),
  guarded(deleteGroups, groups.deleteGroups),
  guarded(offsetDelete, groups.offsetDelete),
  guarded(consumerGroupHeartbeat, groups.consumerGroupHeartbeat),
  guarded(consumerGroupDescribe, groups.consumerGroupDescribe),
];
