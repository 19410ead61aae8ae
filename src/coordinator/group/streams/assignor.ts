/**
 * The `sticky` task assignor (KIP-1071). A member is one stream thread, and the members of one application instance
 * share a process id. Each task goes to the first of these that is below its fair share:
 *
 *   active    the member that runs it now; a member that has its state; the least loaded process
 *   standby   the member that runs it now; a member that has its state; the least loaded process that lacks it
 *
 * A process never gets one task twice, so a task has fewer standbys than configured if there are too few processes.
 * Kafka breaks ties by the order of its hash tables, and this assignor follows that order. The cost is
 * O(n log n) in the number of members, tasks and reported offsets.
 */
import { inJavaHashMapOrder, javaBucketCount } from '../java-order.ts';
import {
  addPartition,
  type Assignment,
  type MutablePartitionEpochs,
  type PartitionEpochs,
  withoutEpochs,
} from '../modern/assignment.ts';
import { Heap } from './heap.ts';
import { compareText, eachTask, Role, roleOf, subtopologyOf, taskKey } from './tasks.ts';

export const STICKY = 'sticky';

/** The sum of the changelog offsets of each task whose state a member has, by subtopology id and partition index. */
export type TaskOffsets = ReadonlyMap<string, ReadonlyMap<number, bigint>>;

export interface AssignableMember {
  readonly id: string;
  readonly processId: string;
  /** The member's current tasks, by task key. */
  readonly assigned: PartitionEpochs;
  readonly offsets: TaskOffsets | undefined;
}

export interface AssignableSubtopology {
  readonly id: string;
  readonly taskCount: number;
  /** Only a subtopology with a changelog topic has standby tasks. */
  readonly isStateful: boolean;
}

interface Process {
  readonly id: string;
  readonly threads: Thread[];
  /** The threads by their load. It is dropped whenever one of them gets a task in another way. */
  threadsByLoad?: Heap<Thread> | undefined;
  taskCount: number;
}

interface Thread {
  readonly member: AssignableMember;
  readonly process: Process;
  readonly tasks: MutablePartitionEpochs;
  taskCount: number;
}

interface Task {
  readonly subtopology: AssignableSubtopology;
  readonly partition: number;
  previousOwner?: Thread;
  /** The members that have the task's state: first its standbys, and then those with the highest offsets. */
  readonly withState: { thread: Thread; isStandby: boolean; offset: bigint }[];
  /** The processes that the new assignment gives the task to, in any role. */
  readonly processes: Set<Process>;
}

const load = ({ taskCount, threads }: Process): number => taskCount / threads.length;

/** An even share of the tasks, rounded up. Each member that reaches it leaves the count, so the others' share can fall. */
class FairShare {
  #tasks: number;
  #members: number;

  constructor(tasks: number, members: number) {
    this.#tasks = tasks;
    this.#members = members;
  }

  get #limit(): number {
    return this.#members > 0 ? Math.ceil(this.#tasks / this.#members) : 0;
  }

  hasRoom(thread: Thread | undefined): thread is Thread {
    return thread !== undefined && thread.taskCount < this.#limit;
  }

  onAssigned({ taskCount }: Thread): void {
    if (taskCount !== this.#limit) return;
    this.#tasks -= taskCount;
    this.#members--;
  }
}

function groupByProcess(members: readonly AssignableMember[]): { processes: Process[]; threads: Thread[] } {
  const byId = new Map<string, Process>();
  let sizeBeforeLast = 0;
  const threads = inJavaHashMapOrder(members, ({ id }) => id).map((member) => {
    const process = byId.get(member.processId) ?? { id: member.processId, threads: [], taskCount: 0 };
    sizeBeforeLast = byId.size;
    byId.set(process.id, process);
    const thread: Thread = { member, process, tasks: new Map(), taskCount: 0 };
    process.threads.push(thread);
    return thread;
  });
  // Kafka sizes its table of processes for the members, grows it before an insertion, and puts a new key first in its bucket.
  const buckets = javaBucketCount(sizeBeforeLast, members.length);
  return { processes: inJavaHashMapOrder([...byId.values()].reverse(), ({ id }) => id, buckets), threads };
}

/** Lists the tasks by subtopology and then by partition, each with the members that had it. */
function listTasks(subtopologies: readonly AssignableSubtopology[], threads: readonly Thread[]): Task[] {
  const byId = new Map<string, Task[]>();
  for (const subtopology of subtopologies.toSorted((a, b) => compareText(a.id, b.id))) {
    const create = (_: unknown, partition: number): Task => ({
      subtopology,
      partition,
      withState: [],
      processes: new Set(),
    });
    byId.set(subtopology.id, Array.from({ length: subtopology.taskCount }, create));
  }
  for (const thread of threads) {
    const { assigned, offsets = new Map<string, Map<number, bigint>>() } = thread.member;
    for (const [key, partition] of eachTask(assigned)) {
      const task = byId.get(subtopologyOf(key))?.[partition];
      if (task && roleOf(key) === Role.ACTIVE) task.previousOwner = thread;
      if (roleOf(key) !== Role.STANDBY) continue;
      task?.withState.push({
        thread,
        isStandby: true,
        offset: offsets.get(subtopologyOf(key))?.get(partition) ?? 0n,
      });
    }
    for (const [id, reported] of offsets) {
      const standbys = assigned.get(taskKey(Role.STANDBY, id));
      for (const [partition, offset] of reported)
        if (!standbys?.has(partition))
          byId.get(id)?.[partition]?.withState.push({ thread, isStandby: false, offset });
    }
  }
  const tasks = [...byId.values()].flat();
  for (const { withState } of tasks)
    withState.sort((a, b) => Number(b.isStandby) - Number(a.isStandby) || Number(b.offset - a.offset));
  return tasks;
}

/** A member further down the task's list is chosen only if both it and its process have less to do. */
function bestWithState({ withState, processes }: Task): Thread | undefined {
  let best: Thread | undefined;
  for (const { thread } of withState) {
    if (processes.has(thread.process)) continue;
    if (!best || (load(thread.process) < load(best.process) && thread.taskCount < best.taskCount))
      best = thread;
  }
  return best;
}

type Give = (thread: Thread, task: Task) => void;

/** Gives each task to the least loaded thread of the least loaded process, until `copies` processes have it. */
function fillByLoad(processes: readonly Process[], tasks: readonly Task[], copies: number, give: Give): void {
  const byLoad = new Heap(processes, (a, b) => load(a) - load(b));
  for (const task of tasks) {
    while (task.processes.size < Math.min(copies, processes.length)) {
      const passedOver = [];
      let process;
      while (task.processes.has((process = byLoad.pop()!))) passedOver.push(process);
      const threads =
        process.threadsByLoad ??
        new Heap(
          inJavaHashMapOrder(process.threads, ({ member }) => member.id),
          (a, b) => a.taskCount - b.taskCount,
        );
      const thread = threads.pop()!;
      give(thread, task);
      threads.push(thread);
      process.threadsByLoad = threads;
      for (const each of [process, ...passedOver.reverse()]) byLoad.push(each);
    }
  }
}

/** Returns the target assignment of each member, by task key. */
export function assignSticky(
  members: readonly AssignableMember[],
  subtopologies: readonly AssignableSubtopology[],
  standbyCount: number,
): Map<string, Assignment> {
  const { processes, threads } = groupByProcess(members);
  const tasks = listTasks(subtopologies, threads);
  const stateful = tasks.filter(({ subtopology }) => subtopology.isStateful);
  const activeShare = new FairShare(tasks.length, threads.length);
  const totalShare = new FairShare(tasks.length + stateful.length * standbyCount, threads.length);
  const giveAs =
    (role: Role): Give =>
    (thread, task) => {
      addPartition(thread.tasks, taskKey(role, task.subtopology.id), task.partition, 0);
      task.processes.add(thread.process);
      thread.taskCount++;
      thread.process.taskCount++;
      thread.process.threadsByLoad = undefined;
      if (role === Role.ACTIVE) activeShare.onAssigned(thread);
      totalShare.onAssigned(thread);
    };
  const [giveActive, giveStandby] = [giveAs(Role.ACTIVE), giveAs(Role.STANDBY)];

  // In this order, a member that must give up tasks keeps some of every subtopology.
  const byPartition = tasks.toSorted((a, b) => a.partition - b.partition);
  for (const task of byPartition)
    if (activeShare.hasRoom(task.previousOwner)) giveActive(task.previousOwner, task);
  for (const task of byPartition) {
    const thread = task.processes.size === 0 ? bestWithState(task) : undefined;
    if (activeShare.hasRoom(thread)) giveActive(thread, task);
  }
  fillByLoad(processes, tasks, 1, giveActive);

  // Standbys are placed in the opposite order, so that the tasks that have just moved leave a standby behind.
  for (const task of byPartition.toReversed()) {
    while (task.subtopology.isStateful && task.processes.size <= standbyCount) {
      const { previousOwner: owner } = task;
      const thread =
        totalShare.hasRoom(owner) && !task.processes.has(owner.process) ? owner : bestWithState(task);
      if (!totalShare.hasRoom(thread)) break;
      giveStandby(thread, task);
    }
  }
  fillByLoad(processes, stateful.toReversed(), 1 + standbyCount, giveStandby);
  return new Map(threads.map((thread) => [thread.member.id, withoutEpochs(thread.tasks)]));
}
