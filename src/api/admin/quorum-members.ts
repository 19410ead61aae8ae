/** Requests that unregister a broker or a controller, or that add or remove a voter. */
import { AddRaftVoter } from '../../protocol/messages/add-raft-voter.ts';
import { RemoveRaftVoter } from '../../protocol/messages/remove-raft-voter.ts';
import { UnregisterBroker } from '../../protocol/messages/unregister-broker.ts';
import { UnregisterController } from '../../protocol/messages/unregister-controller.ts';
import type { Api } from '../../protocol/codec/schema.ts';
import { type Guarded, guarded, clusterGuard } from '../guards/guard.ts';
import { forwarded } from './forwarded.ts';

const APIS: Api<unknown, { errorCode: number; errorMessage: string | null }>[] = [
  UnregisterBroker,
  UnregisterController,
  AddRaftVoter,
  RemoveRaftVoter,
];

export const quorumMemberHandlers: Guarded[] = APIS.map((api) =>
  guarded(
    forwarded(api),
    clusterGuard('ALTER', (denial) => denial),
  ),
);
