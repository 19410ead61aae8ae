/** The table of all requests that the embedded controller serves. */
import type { RequestHandler } from '../network/dispatch.ts';
import { KafkaError } from '../protocol/errors.ts';
import { AllocateProducerIds } from '../protocol/messages/allocate-producer-ids.ts';
import { AlterConfigs } from '../protocol/messages/alter-configs.ts';
import { AlterPartitionReassignments } from '../protocol/messages/alter-partition-reassignments.ts';
import { AlterPartition } from '../protocol/messages/alter-partition.ts';
import { BrokerHeartbeat } from '../protocol/messages/broker-heartbeat.ts';
import { BrokerRegistration } from '../protocol/messages/broker-registration.ts';
import { CreatePartitions } from '../protocol/messages/create-partitions.ts';
import { CreateTopics } from '../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../protocol/messages/delete-topics.ts';
import { ElectLeaders } from '../protocol/messages/elect-leaders.ts';
import { IncrementalAlterConfigs } from '../protocol/messages/incremental-alter-configs.ts';
import { ListPartitionReassignments } from '../protocol/messages/list-partition-reassignments.ts';
import { UpdateFeatures } from '../protocol/messages/update-features.ts';
import { aclHandlers } from './acls.ts';
import { amendConfigs, refuseAlterations, replaceConfigs } from './alter-configs.ts';
import { alterPartition } from './alter-partition.ts';
import { createPartitions, createPartitionsErrorResponse } from './create-partitions.ts';
import { createTopics, topicErrorResult } from './create-topics.ts';
import { type ControllerNode, decided, hold, seenByAll, thenInCluster } from './decided.ts';
import { deleteTopics, deleteTopicsErrorResponse } from './delete-topics.ts';
import { describeQuorum } from './describe-quorum.ts';
import { electLeaders, electLeadersForOfflinePartitions, refuseElections } from './elect-leaders.ts';
import { processBrokerHeartbeat, registerBroker } from './membership.ts';
import { allocateProducerIds } from './producer-ids.ts';
import { quotaHandlers } from './quotas.ts';
import { alterReassignments, listReassignments } from './reassignments.ts';
import { fetchMetadata, fetchSnapshot } from './replication.ts';
import { scramHandlers } from './scram.ts';
import { updateFeatures } from './update-features.ts';
import { errorFields, topLevelError } from './responses.ts';

const errorCodeOnly = ({ code }: KafkaError): { errorCode: number } => ({ errorCode: code });

const BROKER_HANDLERS: RequestHandler<ControllerNode>[] = [
  fetchMetadata,
  fetchSnapshot,
  decided(
    BrokerRegistration,
    (request, { runner, partition, rules, clusterId, caution }) => {
      if (request.clusterId !== clusterId) throw new KafkaError('INCONSISTENT_CLUSTER_ID');
      return registerBroker(runner.machine.image, rules.config, request, partition.log.endOffset, caution);
    },
    errorCodeOnly,
  ),
  thenInCluster(
    decided(
      BrokerHeartbeat,
      (request, { runner, rules, sessions, caution }, _version, peer) => {
        const decision = processBrokerHeartbeat(runner.machine.image, rules.config, request, caution);
        if (!decision.reply.errorCode) sessions?.renew(request.brokerId, request.brokerEpoch, peer);
        return decision;
      },
      errorCodeOnly,
    ),
    // The response to a controlled shutdown waits until the other brokers know the new leaders, so that they
    // can redirect the clients.
    (node, { wantShutDown }) => (wantShutDown ? seenByAll(node) : undefined),
  ),
  decided(
    AlterPartition,
    (request, { runner, rules }) => alterPartition(runner.machine.image, rules.config, request),
    errorCodeOnly,
  ),
  decided(
    AllocateProducerIds,
    (request, { runner }) => allocateProducerIds(runner.machine.image, request),
    errorCodeOnly,
  ),
];

const ADMIN_HANDLERS: RequestHandler<ControllerNode>[] = [
  decided(
    CreateTopics,
    (request, { runner, rules }) => createTopics(runner.machine.image, request, rules),
    (error, { topics }) => ({ topics: topics.map(({ name }) => topicErrorResult(name, error)) }),
  ),
  decided(
    DeleteTopics,
    (request, { runner, rules }, version) => {
      if (rules.config.get('delete.topic.enable')) return deleteTopics(runner.machine.image, request);
      throw new KafkaError(version < 3 ? 'INVALID_REQUEST' : 'TOPIC_DELETION_DISABLED');
    },
    deleteTopicsErrorResponse,
  ),
  decided(
    CreatePartitions,
    (request, { runner }) => createPartitions(runner.machine.image, request),
    createPartitionsErrorResponse,
  ),
  thenInCluster(
    decided(
      AlterConfigs,
      (request, { runner, rules }) => replaceConfigs(runner.machine.image, request, rules),
      refuseAlterations,
    ),
    (node) => hold(node, electLeadersForOfflinePartitions),
  ),
  thenInCluster(
    decided(
      IncrementalAlterConfigs,
      (request, { runner, rules }) => amendConfigs(runner.machine.image, request, rules),
      refuseAlterations,
    ),
    (node) => hold(node, electLeadersForOfflinePartitions),
  ),
  decided(
    UpdateFeatures,
    (request, { runner }, version) => updateFeatures(runner.machine.image, request, version),
    errorFields,
  ),
  decided(
    ElectLeaders,
    (request, { runner, rules }) => electLeaders(runner.machine.image, rules.config, request),
    (error, request) => refuseElections(topLevelError(error), request),
  ),
  decided(
    AlterPartitionReassignments,
    (request, { runner, rules }) => alterReassignments(runner.machine.image, rules.config, request),
    topLevelError,
  ),
  decided(
    ListPartitionReassignments,
    (request, { runner }) => ({ reply: listReassignments(runner.machine.image, request) }),
    topLevelError,
  ),
  describeQuorum,
  ...aclHandlers,
  ...scramHandlers,
  ...quotaHandlers,
];

/**
 * In the dev profile, the response to an admin request waits until every broker has replayed the change, so a
 * client can use the change on any broker at once. Kafka's brokers learn of a change shortly after the
 * response.
 */
export const HANDLERS: RequestHandler<ControllerNode>[] = [
  ...BROKER_HANDLERS,
  ...ADMIN_HANDLERS.map((handler) =>
    thenInCluster(handler, (node) =>
      node.rules.config.policies.awaitsMetadataPropagation ? seenByAll(node) : undefined,
    ),
  ),
];
