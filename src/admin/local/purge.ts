/**
 * Empties a topic by raising each partition's log start offset to its end, as DeleteRecords does (KIP-107). The topic
 * keeps its id, its offsets and its producers' state, so running clients carry on. Unlike DeleteRecords, a purge also
 * takes a compacted topic.
 *
 * An open transaction stays open. It loses the records that it has written to the topic so far, and keeps later ones.
 */
import type { Node } from '../../api/handler.ts';
import { runningBrokers, type Service } from '../../cluster/service.ts';
import { OutageError, throwOnOutage, type View } from '../../cluster/view.ts';
import { badOption } from '../../config/argument-checks.ts';
import type { Groups } from '../../coordinator/group/groups.ts';
import { matchesTopicId } from '../../coordinator/group/offsets.ts';
import type { OffsetRecord } from '../../coordinator/group/record-types.ts';
import type { Clock } from '../../host/clock.ts';
import { UserError } from '../../host/errors.ts';
import type { Topic } from '../../metadata/image.ts';
import { errorNameOf } from '../../protocol/errors.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import { quoteIfNeeded } from '../names.ts';
import { requireTopic } from './topics.ts';

const REPLICATION_TIMEOUT_MS = 30_000;
/** With the largest metadata that Kafka allows by default, this many commits still fit in one batch. */
const COMMITS_PER_BATCH = 100;

/** Resolves once `isDone` is true of the leader's replica. Throws OutageError if the replica stops leading. */
async function whenReplicated(
  topic: Topic,
  partition: Partition,
  clock: Clock,
  isDone: () => boolean,
): Promise<void> {
  await new Promise<void>((resolve) => {
    const end = (): void => {
      timer.cancel();
      partition.unwatch(check);
      resolve();
    };
    const check = (): void => {
      if (isDone() || !partition.isLeader) end();
    };
    const timer = clock.after(REPLICATION_TIMEOUT_MS, end);
    partition.watch(check);
    check();
  });
  if (partition.isLeader && isDone()) return;
  const name = `partition ${topic.name}-${partition.index}`;
  throw new OutageError(
    partition.isLeader
      ? { reason: `${name} has a follower that does not keep up`, isPassing: false, fix: 'purge it again' }
      : { reason: `${name} is changing its leader`, isPassing: true },
  );
}

/** Returns the group's commits in the topic that lie below the log start offset, moved up to that offset. */
function movedCommits(groups: Groups, group: string, topic: Topic, starts: number[]): OffsetRecord[] {
  return [...(groups.offsets.forGroup(group).get(topic.name) ?? [])].flatMap(([partition, commit]) => {
    const offset = BigInt(starts[partition] ?? 0);
    if (commit.offset < 0n || commit.offset >= offset || !matchesTopicId(commit, topic.id)) return [];
    const key = { group, topic: topic.name, partition };
    return { kind: 'offset', key, value: { ...commit, offset, leaderEpoch: -1 } };
  });
}

/**
 * A consumer that starts at a commit below the log start offset applies `auto.offset.reset`. With `latest`, it would
 * skip the records that were written since the purge. So such commits are moved up.
 */
async function moveCommits({ groups }: Node, topic: Topic, starts: number[]): Promise<void> {
  for (const group of groups.groupIds()) {
    const machine = groups.stateMachineFor(group);
    const count = machine ? movedCommits(machine, group, topic, starts).length : 0;
    for (let done = 0; done < count; done += COMMITS_PER_BATCH) {
      await groups.run(
        group,
        (current) => ({
          records: movedCommits(current, group, topic, starts).slice(0, COMMITS_PER_BATCH),
          reply: undefined,
        }),
        (errorCode) => {
          throw new UserError(
            'OTTLA_REFUSED',
            `Topic ${topic.name} is empty, but the offsets of group ${quoteIfNeeded(group)} could not be moved (${errorNameOf(errorCode)}); purge it again.`,
          );
        },
      );
    }
  }
}

/** Deletes all records of a topic, durably and on every running replica. Throws UserError. */
export async function purgeTopic(service: Service, view: View, name: string): Promise<void> {
  if (isInternalTopic(name)) throw badOption(`Cannot purge ${name}: only the broker writes there.`);
  const topic = requireTopic(name, view);
  throwOnOutage(topic.partitions.map((_, index) => view.writeOutage(topic, index)));
  const leaders = view.leaderReplicas(topic);
  const starts = leaders.map(({ log }) => log.endOffset);
  const stuck = leaders.find((each) => each.isUnderMinIsr && each.highWatermark < each.log.endOffset);
  if (stuck)
    throw new OutageError({
      reason: `partition ${name}-${stuck.index} has records that too few replicas hold`,
      isPassing: false,
    });
  const { clock } = view.forwardingNode;
  const onAllLeaders = (isDone: (partition: Partition, start: number) => boolean): Promise<unknown> =>
    Promise.all(
      leaders.map((each) => whenReplicated(topic, each, clock, () => isDone(each, starts[each.index]!))),
    );

  // Records that were acknowledged with acks=1 may still lie above the high watermark, which limits a log start offset.
  await onAllLeaders(({ highWatermark }, start) => highWatermark >= start);
  for (const leader of leaders) leader.maybeIncrementLogStartOffset(starts[leader.index]!);
  await onAllLeaders(({ lowWatermark }, start) => lowWatermark >= start);

  for (const { node, logMaintenance } of runningBrokers(service)) {
    if (!(await logMaintenance.deletePurged(node.replicas.partitionsOf(topic.id))))
      throw new UserError(
        'OTTLA_REFUSED',
        `The purge of ${name} could not be written to the disk, so a restart may undo it; the broker's log says why.`,
      );
  }
  for (const node of view.nodes) await moveCommits(node, topic, starts);
}
