import { expect } from 'vitest';
import { errorNameOf } from '../../src/protocol/errors.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { IncrementalAlterConfigs } from '../../src/protocol/messages/incremental-alter-configs.ts';
import { InitializeShareGroupState } from '../../src/protocol/messages/initialize-share-group-state.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { ShareAcknowledge } from '../../src/protocol/messages/share-acknowledge.ts';
import { ShareFetch } from '../../src/protocol/messages/share-fetch.ts';
import { acquiredIn, errorIn } from '../../compat/scenarios/share-fetch/queue.ts';
import { rawClient } from '../support/broker.ts';
import { eventually } from '../support/eventually.ts';

export const GROUP = 'workers';
export const ONE_STATE_PARTITION = { 'share.coordinator.state.topic.num.partitions': 1 };

/** Gives the group its settings, and the state to read the topic `jobs` from offset 0. */
export async function initializeQueue(client, settings = {}) {
  const configs = Object.entries(settings).map(([name, value]) => ({ name, value: String(value) }));
  const resources = [{ resourceType: 32, resourceName: GROUP, configs }];
  expect((await client.call(IncrementalAlterConfigs, 1, { resources })).responses[0].errorMessage).toBeNull();
  const { topicId } = (await client.call(Metadata, 12, { topics: [{ name: 'jobs' }] })).topics[0];
  const request = { keyType: 2, coordinatorKeys: [`${GROUP}:${topicId}:0`] };
  await eventually(async () => {
    const coordinator = await rawClient((await client.call(FindCoordinator, 6, request)).coordinators[0]);
    const topics = [{ topicId, partitions: [{ partition: 0, stateEpoch: 1, startOffset: 0 }] }];
    const { results } = await coordinator.call(InitializeShareGroupState, 0, { groupId: GROUP, topics });
    expect(errorNameOf(results[0].partitions[0].errorCode)).toBe('NONE');
  });
  return topicId;
}

/** A member's share session on a raw client, for partition 0. */
export function sessionOn(client, topicId, memberId = 'a') {
  let epoch = 0;
  const common = (acknowledgementBatches = []) => ({
    groupId: GROUP,
    memberId,
    shareSessionEpoch: epoch++,
    topics: [{ topicId, partitions: [{ acknowledgementBatches }] }],
  });
  const fetch = (fields) =>
    client.call(ShareFetch, 2, {
      maxWaitMs: 600_000,
      maxRecords: 500,
      batchSize: 500,
      ...common(),
      ...fields,
    });
  return {
    client,
    fetch,
    take: async (fields) => acquiredIn(await fetch(fields)),
    async acknowledge(firstOffset, lastOffset, ...acknowledgeTypes) {
      const request = { isRenewAck: true, ...common([{ firstOffset, lastOffset, acknowledgeTypes }]) };
      return errorIn(await client.call(ShareAcknowledge, 2, request));
    },
  };
}
