/** Every request that the embedded controller serves. */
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
import { createPartitions, refuseGrowth } from './create-partitions.ts';
import { createTopics, refusedTopic } from './create-topics.ts';
import { type ControllerNode, decided, hold, seenByAll, thenInCluster } from './decided.ts';
import { deleteTopics, refuseDeletions } from './delete-topics.ts';
import { describeQuorum } from './describe-quorum.ts';
import { electLeaders, overdueElections, refuseElections } from './elect-leaders.ts';
import { allocateProducerIds, heartbeat, register } from './membership.ts';
import { quotaHandlers } from './quotas.ts';
import { alterReassignments, listReassignments } from './reassignments.ts';
import { fetchMetadata, fetchSnapshot } from './replication.ts';
import { scramHandlers } from './scram.ts';
import { refuseUpdates, updateFeatures } from './update-features.ts';

const withCode = ({ code }: KafkaError): { errorCode: number } => ({ errorCode: code });

const wholly = ({ code, detail, message }: KafkaError): { errorCode: number; errorMessage: string } => ({
  errorCode: code,
  errorMessage: detail ?? message,
});

const OF_BROKERS: RequestHandler<ControllerNode>[] = [
  fetchMetadata,
  fetchSnapshot,
  decided(
    BrokerRegistration,
    (request, { runner, partition, rules, clusterId, caution }) => {
      if (request.clusterId !== clusterId) throw new KafkaError('INCONSISTENT_CLUSTER_ID');
      return register(runner.machine.image, rules.config, request, partition.log.endOffset, caution);
    },
    withCode,
  ),
  thenInCluster(
    decided(
      BrokerHeartbeat,
      (request, { runner, rules, sessions, caution }, _version, peer) => {
        const decision = heartbeat(runner.machine.image, rules.config, request, caution);
        if (!decision.reply.errorCode) sessions?.renew(request.brokerId, request.brokerEpoch, peer);
        return decision;
      },
      withCode,
    ),
    // A broker goes only once the others can tell its clients where to turn.
    (node, { wantShutDown }) => (wantShutDown ? seenByAll(node) : undefined),
  ),
  decided(
    AlterPartition,
    (request, { runner, rules }) => alterPartition(runner.machine.image, rules.config, request),
    withCode,
  ),
  decided(
    AllocateProducerIds,
    (request, { runner }) => allocateProducerIds(runner.machine.image, request),
    withCode,
  ),
];

const OF_CLIENTS: RequestHandler<ControllerNode>[] = [
  decided(
    CreateTopics,
    (request, { runner, rules }) => createTopics(runner.machine.image, request, rules),
    (error, { topics }) => ({ topics: topics.map(({ name }) => refusedTopic(name, error)) }),
  ),
  decided(
    DeleteTopics,
    (request, { runner, rules }, version) => {
      if (rules.config.get('delete.topic.enable')) return deleteTopics(runner.machine.image, request);
      throw new KafkaError(version < 3 ? 'INVALID_REQUEST' : 'TOPIC_DELETION_DISABLED');
    },
    (error, request) => refuseDeletions(request, error),
  ),
  decided(
    CreatePartitions,
    (request, { runner }) => createPartitions(runner.machine.image, request),
    refuseGrowth,
  ),
  thenInCluster(
    decided(
      AlterConfigs,
      (request, { runner, rules }) => replaceConfigs(runner.machine.image, request, rules),
      refuseAlterations,
    ),
    (node) => hold(node, overdueElections),
  ),
  thenInCluster(
    decided(
      IncrementalAlterConfigs,
      (request, { runner, rules }) => amendConfigs(runner.machine.image, request, rules),
      refuseAlterations,
    ),
    (node) => hold(node, overdueElections),
  ),
  decided(
    UpdateFeatures,
    (request, { runner }, version) => updateFeatures(runner.machine.image, request, version),
    refuseUpdates,
  ),
  decided(
    ElectLeaders,
    (request, { runner, rules }) => electLeaders(runner.machine.image, rules.config, request),
    (error, request) => refuseElections(wholly(error), request),
  ),
  decided(
    AlterPartitionReassignments,
    (request, { runner, rules }) => alterReassignments(runner.machine.image, rules.config, request),
    wholly,
  ),
  decided(
    ListPartitionReassignments,
    (request, { runner }) => ({ reply: listReassignments(runner.machine.image, request) }),
    wholly,
  ),
  describeQuorum,
  ...aclHandlers,
  ...scramHandlers,
  ...quotaHandlers,
];

/** In the dev profile a client can use on any broker what it has just changed. Kafka's brokers learn of it a moment later. */
export const HANDLERS: RequestHandler<ControllerNode>[] = [
  ...OF_BROKERS,
  ...OF_CLIENTS.map((handler) =>
    thenInCluster(handler, (node) =>
      node.rules.config.policies.awaitsMetadataPropagation ? seenByAll(node) : undefined,
    ),
  ),
];
