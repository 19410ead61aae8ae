/**
 * The requests that change a cluster's members. The embedded controller is its quorum's only voter, and has no listener
 * at which another could reach it. So it answers as Kafka does with a static quorum of one, at `kraft.version` 0.
 */
import type { RequestHandler } from '../network/dispatch.ts';
import { metadataRecord } from '../metadata/records.ts';
import { KafkaError } from '../protocol/errors.ts';
import { AddRaftVoter } from '../protocol/messages/add-raft-voter.ts';
import { RemoveRaftVoter, type RemoveRaftVoterRequest } from '../protocol/messages/remove-raft-voter.ts';
import { UnregisterBroker } from '../protocol/messages/unregister-broker.ts';
import { UnregisterController } from '../protocol/messages/unregister-controller.ts';
import { ZERO_UUID } from '../protocol/uuid.ts';
import { removeFromLeadersAndIsrs } from './cluster-control.ts';
import { type ControllerNode, decisionHandler } from './decisions.ts';
import { errorFields } from './responses.ts';

function checkVoter(
  { clusterId, voterId, voterDirectoryId }: RemoveRaftVoterRequest,
  node: ControllerNode,
): void {
  if (clusterId !== null && clusterId !== node.clusterId)
    throw new KafkaError(
      'INCONSISTENT_CLUSTER_ID',
      `This cluster's id is ${node.clusterId}; give that, or none.`,
    );
  if (voterId < 0 || voterDirectoryId === ZERO_UUID)
    throw new KafkaError('INVALID_REQUEST', "Give the voter's node id and its directory id.");
}

const staticQuorumError = (): KafkaError =>
  new KafkaError(
    'UNSUPPORTED_VERSION',
    "Ottla's own controller is always the only voter; for a quorum, run Ottla under Kafka's controllers.",
  );

export const quorumMemberHandlers: RequestHandler<ControllerNode>[] = [
  // As in Kafka, a broker that is still running can be unregistered too. It is a member again after its next start.
  decisionHandler(
    UnregisterBroker,
    ({ brokerId }, { runner: { machine }, decisionContext, electionOptions }) => {
      const broker = machine.image.brokers.get(brokerId);
      if (!broker) throw new KafkaError('BROKER_ID_NOT_REGISTERED', `No broker has the id ${brokerId}.`);
      const records = [
        ...removeFromLeadersAndIsrs(
          machine.image,
          decisionContext.config,
          brokerId,
          electionOptions,
          brokerId,
        ),
        metadataRecord('UnregisterBrokerRecord', { brokerId, brokerEpoch: broker.brokerEpoch }),
      ];
      return { records, reply: { errorMessage: '' } };
    },
    errorFields,
  ),
  decisionHandler(
    UnregisterController,
    ({ controllerId }, { decisionContext }) => {
      throw controllerId === decisionContext.nodeId
        ? new KafkaError('INVALID_REQUEST', 'The active controller cannot be unregistered.')
        : new KafkaError('CONTROLLER_ID_NOT_REGISTERED', `No controller has the id ${controllerId}.`);
    },
    errorFields,
  ),
  decisionHandler(
    AddRaftVoter,
    (request, node) => {
      checkVoter(request, node);
      const [listener] = (
        node.decisionContext.config.text('controller.listener.names') || 'CONTROLLER'
      ).split(',');
      if (request.listeners.some(({ name }) => name.toUpperCase() === listener!.toUpperCase()))
        throw staticQuorumError();
      throw new KafkaError('INVALID_REQUEST', `Give the voter's address for the listener ${listener}.`);
    },
    errorFields,
  ),
  decisionHandler(
    RemoveRaftVoter,
    (request, node) => {
      checkVoter(request, node);
      throw staticQuorumError();
    },
    errorFields,
  ),
];
