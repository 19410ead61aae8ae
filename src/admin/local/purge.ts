/** The steps of a purge in this process. They change no setting, and also move the commits of a group that has members. */
import type { Node } from '../../api/handler.ts';
import { runningBrokers, type Service } from '../../cluster/service.ts';
import { OutageError, throwOnOutage, type View } from '../../cluster/view.ts';
import type { Groups } from '../../coordinator/group/groups.ts';
import { matchesTopicId } from '../../coordinator/group/offsets.ts';
import type { OffsetRecord } from '../../coordinator/group/record-types.ts';
import type { Clock } from '../../host/clock.ts';
import { UserError } from '../../host/errors.ts';
import type { Topic } from '../../metadata/image.ts';
import { errorNameOf } from '../../protocol/errors.ts';
import type { Partition } from '../../replica/partition.ts';
import { quoteIfNeeded } from '../names.ts';
import { type CommitMove, purge, type StartOffsets } from '../purge.ts';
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

/** Returns the records for those of the group's commits in the topic that move. */
function movedCommits(groups: Groups, group: string, topic: Topic, move: CommitMove): OffsetRecord[] {
  return [...(groups.offsets.forGroup(group).get(topic.name) ?? [])].flatMap(([partition, commit]) => {
    const offset = move(partition, Number(commit.offset));
    if (offset === undefined || !matchesTopicId(commit, topic.id)) return [];
    const key = { group, topic: topic.name, partition };
    return { kind: 'offset', key, value: { ...commit, offset: BigInt(offset), leaderEpoch: -1 } };
  });
}

async function moveCommits({ groups }: Node, topic: Topic, move: CommitMove): Promise<void> {
  for (const group of groups.groupIds()) {
    const machine = groups.stateMachineFor(group);
    const count = machine ? movedCommits(machine, group, topic, move).length : 0;
    for (let done = 0; done < count; done += COMMITS_PER_BATCH) {
      await groups.run(
        group,
        (current) => ({
          records: movedCommits(current, group, topic, move).slice(0, COMMITS_PER_BATCH),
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

/** Deletes the records durably, and on every running replica. */
async function deleteAllRecords(service: Service, view: View, topic: Topic): Promise<StartOffsets> {
  const { name } = topic;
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
  return new Map(starts.entries());
}

export function purgeTopic(service: Service, view: View, name: string): Promise<void> {
  let topic: Topic;
  return purge(name, {
    deleteAllRecords: () => deleteAllRecords(service, view, (topic = requireTopic(name, view))),
    async moveCommits(move) {
      for (const node of view.nodes) await moveCommits(node, topic, move);
    },
  });
}
