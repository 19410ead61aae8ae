import { ErrorCode } from '../../src/protocol/errors.ts';
import { ConsumerGroupDescribe } from '../../src/protocol/messages/consumer-group-describe.ts';
import { DeleteGroups } from '../../src/protocol/messages/delete-groups.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { DescribeGroups } from '../../src/protocol/messages/describe-groups.ts';
import { LeaveGroup } from '../../src/protocol/messages/leave-group.ts';
import { ListGroups } from '../../src/protocol/messages/list-groups.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { commonVersion, type Target } from './target.ts';
import { until } from './wait.ts';
import { type Wire, withWire } from './wire.ts';

/** Removes the topics and groups whose names start with the run's prefix, and no others. */
export function removeOwn(target: Target, prefix: string): Promise<void> {
  return withWire(target.address, async (wire) => {
    const isEmpty = (names: string[]): boolean => names.length === 0;
    await until("the run's topics to go", () => deleteTopics(wire, target, prefix), isEmpty);
    await until("the run's groups to go", () => deleteGroups(wire, target, prefix), isEmpty);
  });
}

/** Deletes the run's topics, and returns the names that it found. */
async function deleteTopics(wire: Wire, { apis }: Target, prefix: string): Promise<string[]> {
  const { topics } = await wire.call(Metadata, commonVersion(apis, Metadata), { topics: null });
  const names = topics.map(({ name }) => name ?? '').filter((name) => name.startsWith(prefix));
  if (names.length === 0) return names;
  const request = { topicNames: names, topics: names.map((name) => ({ name })), timeoutMs: 30_000 };
  const { responses } = await wire.call(DeleteTopics, commonVersion(apis, DeleteTopics), request);
  if (responses.some(({ errorCode }) => errorCode === ErrorCode.TOPIC_DELETION_DISABLED)) {
    throw new Error(`The broker does not delete topics, so those that start with ${prefix} stay.`);
  }
  return names;
}

/**
 * Deletes the run's groups, and returns the names that it found. Members are removed first, because only an empty group
 * can be deleted.
 */
async function deleteGroups(wire: Wire, { apis }: Target, prefix: string): Promise<string[]> {
  const listing = await wire.call(ListGroups, 0, {});
  const names = listing.groups.map(({ groupId }) => groupId).filter((name) => name.startsWith(prefix));
  if (names.length === 0) return names;
  const classic = await wire.call(DescribeGroups, 0, { groups: names });
  const consumer = apis.some(({ apiKey }) => apiKey === ConsumerGroupDescribe.key)
    ? await wire.call(ConsumerGroupDescribe, 0, { groupIds: names })
    : { groups: [] };
  for (const { groupId, members } of [...classic.groups, ...consumer.groups]) {
    for (const { memberId } of members) await wire.call(LeaveGroup, 0, { groupId, memberId });
  }
  await wire.call(DeleteGroups, commonVersion(apis, DeleteGroups), { groupsNames: names });
  return names;
}
