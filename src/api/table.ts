import { loadGroupType } from '../coordinator/group/group-types.ts';
import { AlterShareGroupOffsets } from '../protocol/messages/alter-share-group-offsets.ts';
import { DeleteShareGroupOffsets } from '../protocol/messages/delete-share-group-offsets.ts';
import { DeleteShareGroupState } from '../protocol/messages/delete-share-group-state.ts';
import { DescribeShareGroupOffsets } from '../protocol/messages/describe-share-group-offsets.ts';
import { InitializeShareGroupState } from '../protocol/messages/initialize-share-group-state.ts';
import { ReadShareGroupStateSummary } from '../protocol/messages/read-share-group-state-summary.ts';
import { ReadShareGroupState } from '../protocol/messages/read-share-group-state.ts';
import { ShareGroupDescribe } from '../protocol/messages/share-group-describe.ts';
import { ShareGroupHeartbeat } from '../protocol/messages/share-group-heartbeat.ts';
import { StreamsGroupDescribe } from '../protocol/messages/streams-group-describe.ts';
import { StreamsGroupHeartbeat } from '../protocol/messages/streams-group-heartbeat.ts';
import { StreamsGroupTopologyDescriptionUpdate } from '../protocol/messages/streams-group-topology-description-update.ts';
import { ShareAcknowledge } from '../protocol/messages/share-acknowledge.ts';
import { ShareFetch } from '../protocol/messages/share-fetch.ts';
import { WriteShareGroupState } from '../protocol/messages/write-share-group-state.ts';
import { GetTelemetrySubscriptions } from '../protocol/messages/get-telemetry-subscriptions.ts';
import { PushTelemetry } from '../protocol/messages/push-telemetry.ts';
import { adminHandlers } from './admin/index.ts';
import { apiVersions } from './api-versions.ts';
import { fetch } from './fetch/fetch.ts';
import { findCoordinator } from './find-coordinator.ts';
import { groupHandlers } from './group/index.ts';
import { ANYONE, type Guarded, guarded, IN_HANDLER } from './guards/guard.ts';
import * as topics from './guards/topics.ts';
import { lazyHandlers } from './lazy-handlers.ts';
import { listOffsets } from './list-offsets.ts';
import { metadata } from './metadata.ts';
import { produce } from './produce/produce.ts';
import { loginHandlers } from './security/login.ts';
import { quotaHandlers } from './security/quotas.ts';
import { transactionHandlers } from './transaction/index.ts';

const SERVED: Guarded[] = [
  guarded(produce, IN_HANDLER),
  guarded(fetch, IN_HANDLER),
  guarded(listOffsets, topics.listOffsets),
  guarded(metadata, IN_HANDLER),
  guarded(findCoordinator, IN_HANDLER),
  ...adminHandlers,
  ...groupHandlers,
  ...transactionHandlers,
  ...loginHandlers,
  ...quotaHandlers,
  ...lazyHandlers(
    [ShareFetch, ShareAcknowledge],
    async () => (await import('./share-fetch/index.ts')).shareFetchHandlers,
  ),
  ...lazyHandlers(
    [GetTelemetrySubscriptions, PushTelemetry],
    async () => (await import('./telemetry/index.ts')).telemetryHandlers,
  ),
  ...lazyHandlers(
    [
      ShareGroupHeartbeat,
      ShareGroupDescribe,
      DescribeShareGroupOffsets,
      AlterShareGroupOffsets,
      DeleteShareGroupOffsets,
    ],
    async () => {
      await loadGroupType('share');
      return (await import('./share-group/index.ts')).shareGroupHandlers;
    },
  ),
  ...lazyHandlers(
    [
      InitializeShareGroupState,
      ReadShareGroupState,
      WriteShareGroupState,
      DeleteShareGroupState,
      ReadShareGroupStateSummary,
    ],
    async () => (await import('./share-state/index.ts')).shareStateHandlers,
  ),
  ...lazyHandlers(
    [StreamsGroupHeartbeat, StreamsGroupDescribe, StreamsGroupTopologyDescriptionUpdate],
    async () => {
      await loadGroupType('streams');
      return (await import('./streams-group/index.ts')).streamsGroupHandlers;
    },
  ),
];

/**
 * The requests that every broker serves, each with its authorization check, like Kafka's KafkaApis. ApiVersions advertises
 * this list, but telemetry only if it is on.
 */
export const HANDLERS: readonly Guarded[] = [...SERVED, guarded(apiVersions(SERVED), ANYONE)];
