/**
 * The five requests that brokers send to a share coordinator (KIP-932). They all name a group and its share-partitions,
 * need CLUSTER_ACTION, and fail for each partition on its own.
 *
 *   InitializeShareGroupState v0     from the group coordinator, at a first assignment or when offsets are altered
 *   ReadShareGroupState v0           from a partition's leader, at a group's first fetch
 *   WriteShareGroupState v0-1        from that leader. v1 adds the count of completed deliveries (KIP-1226).
 *   DeleteShareGroupState v0         from the group coordinator, when a group or its offsets are deleted
 *   ReadShareGroupStateSummary v0-1  from the group coordinator, to describe offsets. v1 adds the same count.
 */
import * as operations from '../../coordinator/share/operations.ts';
import type { StateRequest, StateResponse } from '../../coordinator/share/persister.ts';
import type { Api } from '../../protocol/codec/schema.ts';
import { DeleteShareGroupState } from '../../protocol/messages/delete-share-group-state.ts';
import { InitializeShareGroupState } from '../../protocol/messages/initialize-share-group-state.ts';
import { ReadShareGroupStateSummary } from '../../protocol/messages/read-share-group-state-summary.ts';
import { ReadShareGroupState } from '../../protocol/messages/read-share-group-state.ts';
import { WriteShareGroupState } from '../../protocol/messages/write-share-group-state.ts';
import { clusterGuard, type Guarded, guarded } from '../guards/guard.ts';
import { handler } from '../handler.ts';

function stateHandler<Data extends { partition: number }>(
  api: Api<StateRequest<Data>, StateResponse<object>>,
  operation: operations.Operation<NoInfer<Data>, object>,
): Guarded {
  const serve = handler(api, async ({ groupId, topics }, { node }) => {
    // Kafka gives no results at all to a request with an empty list. Only an initialization may have an empty topic.
    const hasEmptyTopic = topics.some(({ partitions }) => partitions.length === 0);
    if (groupId === '' || (hasEmptyTopic && api.key !== InitializeShareGroupState.key))
      return { results: [] };
    const service = await node.shares.service();
    const results = topics
      .filter(({ partitions }) => partitions.length > 0)
      .map(async ({ topicId, partitions }) => {
        const outcomes = partitions.map(async (data) => {
          const { partition } = data;
          return { partition, ...(await service.run({ groupId, topicId, partition }, operation, data)) };
        });
        return { topicId, partitions: await Promise.all(outcomes) };
      });
    return { results: await Promise.all(results) };
  });
  const guard = clusterGuard<StateRequest<Data>, StateResponse<object>>(
    'CLUSTER_ACTION',
    (denial, { topics }) => {
      const results = topics.map(({ topicId, partitions }) => ({
        topicId,
        partitions: partitions.map(({ partition }) => ({ partition, ...denial })),
      }));
      return { results };
    },
  );
  return guarded(serve, guard);
}

export const shareStateHandlers: readonly Guarded[] = [
  stateHandler(InitializeShareGroupState, operations.initializeState),
  stateHandler(ReadShareGroupState, operations.readState),
  stateHandler(WriteShareGroupState, operations.writeState),
  stateHandler(DeleteShareGroupState, operations.deleteState),
  stateHandler(ReadShareGroupStateSummary, operations.readStateSummary),
];
