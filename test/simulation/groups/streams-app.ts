/**
 * The threads of a Kafka Streams application (KIP-1071), which join, leave, vanish and are slow to give up tasks.
 *
 * A thread that was fenced does not know it yet, and so may still run a task that another has been given. Two threads
 * with one active task are therefore a fault only if the current coordinator afterwards accepts a heartbeat of each.
 */
import assert from 'node:assert/strict';
import { StreamsGroupDescribe } from '../../../src/protocol/messages/streams-group-describe.ts';
import {
  StreamsGroupHeartbeat,
  type TaskIds,
} from '../../../src/protocol/messages/streams-group-heartbeat.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import { callOnce, type Connection, type Link, outcomeOf } from './link.ts';
import { CHANGELOG_TOPIC, QUEUE, REPARTITION_TOPIC, STREAMS_GROUP } from './settings.ts';

const REPARTITION = { name: REPARTITION_TOPIC, partitions: 2, replicationFactor: 1 };
const TOPOLOGY = {
  epoch: 0,
  subtopologies: [
    { subtopologyId: 'map', sourceTopics: [QUEUE], repartitionSinkTopics: [REPARTITION.name] },
    {
      subtopologyId: 'count',
      repartitionSourceTopics: [REPARTITION],
      stateChangelogTopics: [{ name: CHANGELOG_TOPIC, replicationFactor: 1 }],
    },
  ],
};
const ALL_TASKS = ['count 0', 'count 1', 'map 0'];
const LOST_MEMBERSHIP = ['FENCED_MEMBER_EPOCH', 'GROUP_ID_NOT_FOUND', 'UNKNOWN_MEMBER_ID'];
const [JOIN_EPOCH, LEAVE_EPOCH] = [0, -1];

type Tasks = Record<'activeTasks' | 'standbyTasks' | 'warmupTasks', TaskIds[]>;
const NO_TASKS: Tasks = { activeTasks: [], standbyTasks: [], warmupTasks: [] };

const namesOf = (tasks: readonly TaskIds[]): string[] =>
  tasks.flatMap(({ subtopologyId, partitions }) => partitions.map((index) => `${subtopologyId} ${index}`));

/** Two members have run one task. `unconfirmed` holds those that have not shown since that they are still members. */
interface Overlap {
  readonly text: string;
  readonly unconfirmed: Set<Member>;
}

/** One membership of a thread. A thread that joins again gets a new member id. */
class Member {
  readonly id: string;
  epoch = JOIN_EPOCH;
  owned = NO_TASKS;
  /** The assignment that the member has been sent and has not taken up yet. */
  next: Tasks | undefined;
  /** After a failed heartbeat, Kafka Streams reports its tasks again. */
  isUnanswered = false;
  overlaps: Overlap[] = [];

  constructor(id: string) {
    this.id = id;
  }
}

export class StreamsApp {
  /** Once this is set, the threads stay and follow each assignment at once. */
  isDraining = false;
  /** The first two threads share a process. */
  readonly threads = [0, 1, 2].map((index) => ({ act: (link: Link) => this.#act(link, index) }));
  readonly #members: (Member | undefined)[] = [];
  /** The dev profile may remove a member that has no connection, so each thread keeps one. */
  readonly #connections: (Connection | undefined)[] = [];
  readonly #lastOwners = new Map<string, Member>();
  #joinCount = 0;

  /** Says what has not settled. Each task must be active on one thread, and no thread may be left without one. */
  async unsettled(link: Link): Promise<string | undefined> {
    const active = this.threads.map((_, index) =>
      namesOf(this.#members[index]?.owned.activeTasks ?? []).join(),
    );
    if (active.toSorted().join() !== ALL_TASKS.join())
      return `the Streams group does not settle: its threads run [${active.join('], [')}]`;
    const reply = await callOnce(link, OFFSETS_TOPIC, StreamsGroupDescribe, 0, { groupIds: [STREAMS_GROUP] });
    const { groupState, members = [] } = reply?.groups[0] ?? {};
    if (groupState === 'Stable' && members.length === this.threads.length) return undefined;
    return `the Streams group does not settle: it stays ${groupState} with ${members.length} members`;
  }

  async #act(link: Link, index: number): Promise<void> {
    const { dice } = link;
    const member = (this.#members[index] ??= new Member(`thread-${this.#joinCount++}`));
    // A thread takes longer to give up tasks than to start them.
    const slowness = member.owned.activeTasks.length > 0 ? 6 : 1;
    if (member.next && (this.isDraining || member.isUnanswered || dice.oneIn(slowness)))
      this.#takeUp(link, member, member.next);
    const isGoing = !this.isDraining && member.epoch > 0 && dice.oneIn(15);
    if (isGoing) this.#members[index] = undefined;
    if (isGoing && dice.oneIn(3)) return this.#connections[index]?.close();

    const memberEpoch = isGoing ? LEAVE_EPOCH : member.epoch;
    const joining = { rebalanceTimeoutMs: 1000, topology: TOPOLOGY, processId: index < 2 ? 'one' : 'two' };
    if (!this.#connections[index]?.isOpen) this.#connections[index] = link.connect(OFFSETS_TOPIC);
    const connection = this.#connections[index]!;
    const overlaps = connection.leaderEpoch === link.latestEpoch(OFFSETS_TOPIC) ? [...member.overlaps] : [];
    // The response to a join may be lost, and a repeated join would drop the tasks that it gave.
    if (memberEpoch === JOIN_EPOCH) this.#members[index] = undefined;
    member.isUnanswered = true;
    const reply = await connection.call(StreamsGroupHeartbeat, 0, {
      groupId: STREAMS_GROUP,
      memberId: member.id,
      memberEpoch,
      ...(memberEpoch === JOIN_EPOCH && joining),
      // As Kafka Streams does, the member reports no tasks while it takes up a new assignment.
      ...(!isGoing && !member.next && member.owned),
    });
    const what = `${member.id}: heartbeat in epoch ${memberEpoch} with [${namesOf(member.owned.activeTasks).join()}]`;
    const error = outcomeOf(link, what, reply?.errorCode, memberEpoch === JOIN_EPOCH ? [] : LOST_MEMBERSHIP);
    if (LOST_MEMBERSHIP.includes(error) && !isGoing) {
      link.count('fenced Streams members');
      this.#members[index] = undefined;
    }
    if (error === 'NOT_COORDINATOR') connection.close();
    if (error !== 'NONE' || isGoing) return;

    this.#members[index] = member;
    for (const { text, unconfirmed } of overlaps)
      assert(!unconfirmed.delete(member) || unconfirmed.size > 0, text);
    member.isUnanswered = false;
    member.epoch = reply!.memberEpoch;
    const { activeTasks, standbyTasks, warmupTasks } = reply!;
    if (activeTasks) member.next = { activeTasks, standbyTasks: standbyTasks!, warmupTasks: warmupTasks! };
  }

  #takeUp(link: Link, member: Member, tasks: Tasks): void {
    member.owned = tasks;
    member.next = undefined;
    for (const task of namesOf(tasks.activeTasks)) {
      if ((this.#lastOwners.get(task) ?? member) !== member) link.count('tasks that changed their member');
      this.#lastOwners.set(task, member);
      for (const other of this.#members) {
        if (!other || other === member || !namesOf(other.owned.activeTasks).includes(task)) continue;
        const text = `the task ${task} is active on both ${other.id} and ${member.id}`;
        const overlap = { text, unconfirmed: new Set([member, other]) };
        for (const each of overlap.unconfirmed) each.overlaps.push(overlap);
      }
    }
  }
}
