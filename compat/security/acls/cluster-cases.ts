/** The rights that moving a replica and changing the cluster's members need. */
import { ErrorCode } from '../../../src/protocol/errors.ts';
import { AddRaftVoter } from '../../../src/protocol/messages/add-raft-voter.ts';
import { AlterReplicaLogDirs } from '../../../src/protocol/messages/alter-replica-log-dirs.ts';
import { RemoveRaftVoter } from '../../../src/protocol/messages/remove-raft-voter.ts';
import { UnregisterBroker } from '../../../src/protocol/messages/unregister-broker.ts';
import { UnregisterController } from '../../../src/protocol/messages/unregister-controller.ts';
import { UNUSED_NODE_ID, VOTER } from '../../scenarios/admin/quorum-members.ts';
import { type Case, rights } from './rights.ts';

export const CLUSTER_CASES: Case[] = [
  rights(
    AlterReplicaLogDirs,
    ['ALTER CLUSTER'],
    ({ topic }) => ({
      dirs: [{ path: '/no/such/directory', topics: [{ name: topic.name, partitions: [0] }] }],
    }),
    { tolerates: [ErrorCode.LOG_DIR_NOT_FOUND] },
  ),
  rights(UnregisterBroker, ['ALTER CLUSTER'], () => ({ brokerId: UNUSED_NODE_ID }), {
    tolerates: [ErrorCode.BROKER_ID_NOT_REGISTERED],
  }),
  rights(UnregisterController, ['ALTER CLUSTER'], () => ({ controllerId: UNUSED_NODE_ID }), {
    tolerates: [ErrorCode.CONTROLLER_ID_NOT_REGISTERED],
  }),
  rights(AddRaftVoter, ['ALTER CLUSTER'], () => VOTER, { tolerates: [ErrorCode.INVALID_REQUEST] }),
  rights(RemoveRaftVoter, ['ALTER CLUSTER'], () => VOTER, { tolerates: [ErrorCode.UNSUPPORTED_VERSION] }),
];
