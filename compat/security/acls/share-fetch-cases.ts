/** The rights that fetching and acknowledging in a share group need. */
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { ShareAcknowledge } from '../../../src/protocol/messages/share-acknowledge.ts';
import { ShareFetch, type ShareFetchRequest } from '../../../src/protocol/messages/share-fetch.ts';
import {
  ACCEPT,
  type Ack,
  ack,
  appendBatches,
  LONG_WAIT_MS,
  startAt,
  UNRECORDED,
} from '../../scenarios/share-fetch/queue.ts';
import { UNKNOWN_ID } from '../../scenarios/support/requests.ts';
import { type Case, rights, type World } from './rights.ts';

function opening(
  { groupId, topics, version }: World,
  acknowledgementBatches: Ack[] = [],
): Init<ShareFetchRequest> {
  const partitions = [{ partitionIndex: 0, acknowledgementBatches }];
  return {
    groupId,
    memberId: `v${version}`,
    maxWaitMs: LONG_WAIT_MS,
    maxRecords: 1,
    // With an authorizer, Kafka fails the whole request with UNKNOWN_SERVER_ERROR if it has an unknown topic id.
    topics: topics.filter(({ id }) => id !== UNKNOWN_ID).map(({ id }) => ({ topicId: id, partitions })),
  };
}

/** The group starts past offset 0, so an authorized acknowledgement of that offset succeeds without a lock. */
async function prepare(world: World): Promise<void> {
  await appendBatches(world.t, world.topic, [1]);
  await startAt(world.t, world, 1);
}

/** A super user opens the session. A request that is refused for its group does not use up the epoch. */
async function acknowledging(world: World): Promise<Init<ShareFetchRequest>> {
  await world.t.call(ShareFetch, 2, opening({ ...world, topics: [world.topic] }), UNRECORDED);
  return { ...opening(world, [ack(0, 0, ACCEPT)]), shareSessionEpoch: 1 };
}

const NEEDS = ['READ GROUP', 'READ TOPIC'] as const;

export const SHARE_FETCH_CASES: Case[] = [
  rights(ShareFetch, NEEDS, opening, { prepare }),
  rights(ShareFetch, NEEDS, acknowledging, { prepare, label: 'with acknowledgements' }),
  rights(ShareAcknowledge, NEEDS, acknowledging, { prepare }),
];
