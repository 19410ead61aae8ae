/** The table of all requests that the embedded controller serves. */
import { Lazy } from '../host/lazy.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import type { Api } from '../protocol/codec/schema.ts';
import { KafkaError } from '../protocol/errors.ts';
import { AllocateProducerIds } from '../protocol/messages/allocate-producer-ids.ts';
import { AlterConfigs } from '../protocol/messages/alter-configs.ts';
import { AlterPartitionReassignments } from '../protocol/messages/alter-partition-reassignments.ts';
import { AlterPartition } from '../protocol/messages/alter-partition.ts';
import { AssignReplicasToDirs } from '../protocol/messages/assign-replicas-to-dirs.ts';
import { BrokerHeartbeat } from '../protocol/messages/broker-heartbeat.ts';
import { BrokerRegistration } from '../protocol/messages/broker-registration.ts';
import { CreateDelegationToken } from '../protocol/messages/create-delegation-token.ts';
import { CreatePartitions } from '../protocol/messages/create-partitions.ts';
import { CreateTopics } from '../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../protocol/messages/delete-topics.ts';
import { ElectLeaders } from '../protocol/messages/elect-leaders.ts';
import { ExpireDelegationToken } from '../protocol/messages/expire-delegation-token.ts';
import { IncrementalAlterConfigs } from '../protocol/messages/incremental-alter-configs.ts';
import { ListPartitionReassignments } from '../protocol/messages/list-partition-reassignments.ts';
import { RenewDelegationToken } from '../protocol/messages/renew-delegation-token.ts';
import { UpdateFeatures } from '../protocol/messages/update-features.ts';
import { aclHandlers } from './acls.ts';
import {
  decideIncrementalAlterConfigs,
  alterConfigsErrorResponse,
  decideAlterConfigs,
} from './alter-configs.ts';
import { alterPartition } from './alter-partition.ts';
import { assignReplicasToDirs } from './assign-replicas-to-dirs.ts';
import { createPartitions, createPartitionsErrorResponse } from './create-partitions.ts';
import { createTopics, topicErrorResult } from './create-topics.ts';
import {
  type ControllerNode,
  decisionHandler,
  runElections,
  awaitMetadataPropagation,
  withClusterStep,
} from './decisions.ts';
import { deleteTopics, deleteTopicsErrorResponse } from './delete-topics.ts';
import { describeQuorum } from './describe-quorum.ts';
import {
  electLeaders,
  electLeadersForOfflinePartitions,
  electLeadersErrorResponse,
} from './elect-leaders.ts';
import { processBrokerHeartbeat, registerBroker } from './cluster-control.ts';
import { allocateProducerIds } from './producer-ids.ts';
import { quorumMemberHandlers } from './quorum-members.ts';
import { quotaHandlers } from './quotas.ts';
import { alterReassignments, listReassignments } from './reassignments.ts';
import { fetchMetadata, fetchSnapshot } from './fetch-metadata.ts';
import { scramHandlers } from './scram.ts';
import { updateFeatures } from './update-features.ts';
import { errorFields, topLevelError } from './responses.ts';

const errorCodeOnly = ({ code }: KafkaError): { errorCode: number } => ({ errorCode: code });

const BROKER_HANDLERS: RequestHandler<ControllerNode>[] = [
  fetchMetadata,
  fetchSnapshot,
  decisionHandler(
    BrokerRegistration,
    (request, { runner, partition, decisionContext, clusterId, electionOptions }) => {
      if (request.clusterId !== clusterId) throw new KafkaError('INCONSISTENT_CLUSTER_ID');
      return registerBroker(
        runner.machine.image,
        decisionContext.config,
        request,
        partition.log.endOffset,
        electionOptions,
      );
    },
    errorCodeOnly,
  ),
  withClusterStep(
    decisionHandler(
      BrokerHeartbeat,
      (request, { runner, decisionContext, heartbeatManager, electionOptions }, _version, { peer }) => {
        const decision = processBrokerHeartbeat(
          runner.machine.image,
          decisionContext.config,
          request,
          electionOptions,
        );
        if (!decision.reply.errorCode) heartbeatManager?.renew(request.brokerId, request.brokerEpoch, peer);
        return decision;
      },
      errorCodeOnly,
    ),
    // The response to a controlled shutdown waits until the other brokers know the new leaders, so that they
    // can redirect the clients.
    (node, { wantShutDown }) => (wantShutDown ? awaitMetadataPropagation(node) : undefined),
  ),
  decisionHandler(
    AlterPartition,
    (request, { runner, decisionContext }) =>
      alterPartition(runner.machine.image, decisionContext.config, request),
    errorCodeOnly,
  ),
  decisionHandler(
    AssignReplicasToDirs,
    (request, { runner }) => assignReplicasToDirs(runner.machine.image, request),
    errorCodeOnly,
  ),
  decisionHandler(
    AllocateProducerIds,
    (request, { runner }) => allocateProducerIds(runner.machine.image, request),
    errorCodeOnly,
  ),
];

const DELEGATION_TOKEN_CODE = new Lazy(() => import('./delegation-tokens.ts'));

function tokenHandler(api: Api<unknown, unknown>): RequestHandler<ControllerNode> {
  return {
    api,
    handle: (request, context) =>
      DELEGATION_TOKEN_CODE.use(({ tokenHandlers }) =>
        tokenHandlers.find((handler) => handler.api === api)!.handle(request, context),
      ),
  };
}

const ADMIN_HANDLERS: RequestHandler<ControllerNode>[] = [
  decisionHandler(
    CreateTopics,
    (request, { runner, decisionContext, mutationQuotas }, version, client) =>
      mutationQuotas.decide(client, version >= 6, (charge) =>
        createTopics(runner.machine.image, request, decisionContext, charge),
      ),
    (error, { topics }) => ({ topics: topics.map(({ name }) => topicErrorResult(name, error)) }),
  ),
  decisionHandler(
    DeleteTopics,
    (request, { runner, decisionContext, mutationQuotas }, version, client) => {
      if (!decisionContext.config.get('delete.topic.enable'))
        throw new KafkaError(version < 3 ? 'INVALID_REQUEST' : 'TOPIC_DELETION_DISABLED');
      return mutationQuotas.decide(client, version >= 5, (charge) =>
        deleteTopics(runner.machine.image, request, charge),
      );
    },
    deleteTopicsErrorResponse,
  ),
  decisionHandler(
    CreatePartitions,
    (request, { runner, mutationQuotas }, version, client) =>
      mutationQuotas.decide(client, version >= 3, (charge) =>
        createPartitions(runner.machine.image, request, charge),
      ),
    createPartitionsErrorResponse,
  ),
  withClusterStep(
    decisionHandler(
      AlterConfigs,
      (request, { runner, decisionContext }) =>
        decideAlterConfigs(runner.machine.image, request, decisionContext),
      alterConfigsErrorResponse,
    ),
    (node) => runElections(node, electLeadersForOfflinePartitions),
  ),
  withClusterStep(
    decisionHandler(
      IncrementalAlterConfigs,
      (request, { runner, decisionContext }) =>
        decideIncrementalAlterConfigs(runner.machine.image, request, decisionContext),
      alterConfigsErrorResponse,
    ),
    (node) => runElections(node, electLeadersForOfflinePartitions),
  ),
  decisionHandler(
    UpdateFeatures,
    (request, { runner }, version) => updateFeatures(runner.machine.image, request, version),
    errorFields,
  ),
  decisionHandler(
    ElectLeaders,
    (request, { runner, decisionContext }) =>
      electLeaders(runner.machine.image, decisionContext.config, request),
    (error, request) => electLeadersErrorResponse(topLevelError(error), request),
  ),
  decisionHandler(
    AlterPartitionReassignments,
    (request, { runner, decisionContext }) =>
      alterReassignments(runner.machine.image, decisionContext.config, request),
    topLevelError,
  ),
  decisionHandler(
    ListPartitionReassignments,
    (request, { runner }) => ({ reply: listReassignments(runner.machine.image, request) }),
    topLevelError,
  ),
  describeQuorum,
  ...quorumMemberHandlers,
  ...aclHandlers,
  ...scramHandlers,
  ...quotaHandlers,
  ...[CreateDelegationToken, RenewDelegationToken, ExpireDelegationToken].map(tokenHandler),
];

/**
 * In the dev profile, the response to an admin request waits until every broker has replayed the change, so a
 * client can use the change on any broker at once. Kafka's brokers learn of a change shortly after the
 * response.
 */
export const CONTROLLER_HANDLERS: RequestHandler<ControllerNode>[] = [
  ...BROKER_HANDLERS,
  ...ADMIN_HANDLERS.map((handler) =>
    withClusterStep(handler, (node) =>
      node.decisionContext.config.policies.awaitsMetadataPropagation
        ? awaitMetadataPropagation(node)
        : undefined,
    ),
  ),
];
