import { ErrorCode, errorNameOf } from '../../src/protocol/errors.ts';
import type { ApiVersion } from '../../src/protocol/messages/api-versions.ts';
import { ConsumerGroupDescribe } from '../../src/protocol/messages/consumer-group-describe.ts';
import { DeleteGroups } from '../../src/protocol/messages/delete-groups.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { DescribeGroups } from '../../src/protocol/messages/describe-groups.ts';
import { LeaveGroup } from '../../src/protocol/messages/leave-group.ts';
import { ListGroups } from '../../src/protocol/messages/list-groups.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { ShareGroupDescribe } from '../../src/protocol/messages/share-group-describe.ts';
import { ShareGroupHeartbeat } from '../../src/protocol/messages/share-group-heartbeat.ts';
import { StreamsGroupDescribe } from '../../src/protocol/messages/streams-group-describe.ts';
import { StreamsGroupHeartbeat } from '../../src/protocol/messages/streams-group-heartbeat.ts';
import { type Caller, commonVersion, rangeOf } from './target.ts';
import { until } from './wait.ts';

type Apis = readonly ApiVersion[];
type IsOwn = (name: string) => boolean;

/** Repeating a deletion that got one of these errors would not help. */
const REFUSALS: readonly number[] = [
  ErrorCode.TOPIC_DELETION_DISABLED,
  ErrorCode.TOPIC_AUTHORIZATION_FAILED,
  ErrorCode.GROUP_AUTHORIZATION_FAILED,
];

const isEmpty = (names: string[]): boolean => names.length === 0;

export async function listTopics(caller: Caller, apis: Apis): Promise<string[]> {
  const version = commonVersion(apis, Metadata);
  const { topics } = await caller.call(Metadata, version, { topics: version === 0 ? [] : null });
  return topics.map(({ name }) => name ?? '');
}

export async function listGroups(caller: Caller, apis: Apis): Promise<string[]> {
  const { groups } = await caller.call(ListGroups, commonVersion(apis, ListGroups), {});
  return groups.map(({ groupId }) => groupId);
}

/** Deletes the topics that `isOwn` accepts, and waits until the broker lists none of them. */
export async function removeTopics(caller: Caller, apis: Apis, isOwn: IsOwn): Promise<void> {
  async function deleteListed(): Promise<string[]> {
    const names = (await listTopics(caller, apis)).filter(isOwn);
    if (names.length === 0) return names;
    const request = { topicNames: names, topics: names.map((name) => ({ name })), timeoutMs: 30_000 };
    const { responses } = await caller.call(DeleteTopics, commonVersion(apis, DeleteTopics), request);
    const refusal = responses.find(({ errorCode }) => REFUSALS.includes(errorCode));
    if (refusal) throw new Error(`DeleteTopics gives ${errorNameOf(refusal.errorCode)}`);
    return names;
  }
  await until("the run's topics to go", deleteListed, isEmpty);
}

/** Deletes the groups that `isOwn` accepts. Members are removed first, because only an empty group can be deleted. */
export async function removeGroups(caller: Caller, apis: Apis, isOwn: IsOwn): Promise<void> {
  async function deleteListed(): Promise<string[]> {
    const names = (await listGroups(caller, apis)).filter(isOwn);
    if (names.length === 0) return names;
    const classic = await caller.call(DescribeGroups, commonVersion(apis, DescribeGroups), { groups: names });
    const consumer = rangeOf(apis, ConsumerGroupDescribe)
      ? await caller.call(ConsumerGroupDescribe, 0, { groupIds: names })
      : { groups: [] };
    for (const { groupId, members } of [...classic.groups, ...consumer.groups]) {
      for (const { memberId } of isOwn(groupId) ? members : []) {
        const request = { groupId, memberId, members: [{ memberId }] };
        await caller.call(LeaveGroup, commonVersion(apis, LeaveGroup), request);
      }
    }
    // LeaveGroup cannot remove the members of a share group or a Streams group.
    const shares =
      rangeOf(apis, ShareGroupDescribe) && (await caller.call(ShareGroupDescribe, 1, { groupIds: names }));
    for (const { groupId, members } of shares ? shares.groups : [])
      for (const { memberId } of members)
        await caller.call(ShareGroupHeartbeat, 1, { groupId, memberId, memberEpoch: -1 });
    const streams =
      rangeOf(apis, StreamsGroupDescribe) &&
      (await caller.call(StreamsGroupDescribe, 0, { groupIds: names }));
    for (const { groupId, members } of streams ? streams.groups : [])
      for (const { memberId } of members)
        await caller.call(StreamsGroupHeartbeat, 0, { groupId, memberId, memberEpoch: -1 });
    const { results } = await caller.call(DeleteGroups, commonVersion(apis, DeleteGroups), {
      groupsNames: names,
    });
    const refusal = results.find(({ errorCode }) => REFUSALS.includes(errorCode));
    if (refusal) throw new Error(`DeleteGroups gives ${errorNameOf(refusal.errorCode)}`);
    return names;
  }
  await until("the run's groups to go", deleteListed, isEmpty);
}
