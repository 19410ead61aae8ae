import type { Init } from '../../../src/protocol/codec/schema.ts';
import { AddRaftVoter, type AddRaftVoterRequest } from '../../../src/protocol/messages/add-raft-voter.ts';
import { RemoveRaftVoter } from '../../../src/protocol/messages/remove-raft-voter.ts';
import { UnregisterBroker } from '../../../src/protocol/messages/unregister-broker.ts';
import { UnregisterController } from '../../../src/protocol/messages/unregister-controller.ts';
import { ZERO_UUID } from '../../../src/protocol/uuid.ts';
import { scenario } from '../../harness/scenario.ts';
import { pinCases, UNKNOWN_ID } from '../support/requests.ts';

type Change = Init<AddRaftVoterRequest>;

export const UNUSED_NODE_ID = 2_000_000_011;
export const VOTER = { clusterId: null, voterId: UNUSED_NODE_ID, voterDirectoryId: UNKNOWN_ID };
const listenerNamed = (name: string): Change => ({ listeners: [{ name, host: '127.0.0.1', port: 1 }] });

const OWN_BROKER = { ownBroker: "on another cluster it could change the cluster's members" };

const COMMON_CASES: Record<string, [Change, number]> = {
  'a new voter': [{}, 35],
  'another cluster': [{ clusterId: UNKNOWN_ID }, 104],
  'another cluster and no voter': [{ clusterId: UNKNOWN_ID, voterId: -1 }, 104],
  'no voter': [{ voterId: -1 }, 42],
  'no directory': [{ voterDirectoryId: ZERO_UUID }, 42],
};

export default [
  scenario(
    'every version of AddRaftVoter and RemoveRaftVoter checks the voter, and gives 35 in a static quorum',
    async (t) => {
      const cases: typeof COMMON_CASES = {
        ...COMMON_CASES,
        'this cluster': [{ clusterId: t.target.clusterId }, 35],
        'the only voter': [{ voterId: t.target.nodeId }, 35],
      };
      const base = { ...VOTER, ...listenerNamed('CONTROLLER'), timeoutMs: 1000 };
      await t.eachVersion(AddRaftVoter, (version) =>
        pinCases<Change, number>(
          {
            ...cases,
            'no listener': [{ listeners: [] }, 42],
            'another listener': [listenerNamed('OTHER'), 42],
            'the listener in lower case': [listenerNamed('controller'), 35],
          },
          async (change) => (await t.call(AddRaftVoter, version, { ...base, ...change })).errorCode,
        ),
      );
      await pinCases(
        cases,
        async (change) => (await t.call(RemoveRaftVoter, 0, { ...VOTER, ...change })).errorCode,
      );
    },
    OWN_BROKER,
  ),

  scenario(
    'an unknown node cannot be unregistered, and nor can the active controller',
    async (t) => {
      await pinCases<number, number>(
        { unknown: [UNUSED_NODE_ID, 102], negative: [-1, 102] },
        async (brokerId) => (await t.call(UnregisterBroker, 0, { brokerId })).errorCode,
      );
      await pinCases<number, number>(
        { unknown: [UNUSED_NODE_ID, 136], negative: [-1, 136], active: [t.target.nodeId, 42] },
        async (controllerId) => (await t.call(UnregisterController, 0, { controllerId })).errorCode,
      );
    },
    OWN_BROKER,
  ),
];
