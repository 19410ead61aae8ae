/**
 * A Streams group assigns tasks (KIP-1071). A task is one partition index of one subtopology, and a member holds it in
 * one of three roles. The base classes in modern/ keep partition indexes by topic id. A Streams group uses the same
 * maps with a task key in place of the topic id: one letter for the role, followed by the subtopology id.
 */
import type { TaskIds } from '../../../protocol/messages/streams-group-records.ts';
import type { PartitionEpochs, PartitionList } from '../modern/assignment.ts';

export const Role = {
  /** The member processes the task's records. */
  ACTIVE: 'a',
  /** The member keeps a copy of the task's state, so that it can take the task over quickly. */
  STANDBY: 's',
  /** The member builds a copy of the state because the task will move to it. Kafka 4.4's assignor does not use it. */
  WARMUP: 'w',
} as const;
export type Role = (typeof Role)[keyof typeof Role];

export const taskKey = (role: Role, subtopologyId: string): string => role + subtopologyId;
export const roleOf = (key: string): Role => key[0] as Role;
export const subtopologyOf = (key: string): string => key.slice(1);

/** Tasks as they appear in requests and records. Kafka calls this a `TasksTuple`. */
export interface TaskLists<Entry extends TaskIds = TaskIds> {
  activeTasks: Entry[];
  standbyTasks: Entry[];
  warmupTasks: Entry[];
}

type Keyed<Entry> = Omit<Entry, 'subtopologyId'> & { topicId: string };

/** Joins the three lists into one, in which `topicId` holds the task key. */
export function joinRoles<Entry extends TaskIds>(lists: TaskLists<Entry>): Keyed<Entry>[] {
  const keyed = (role: Role, entries: Entry[]): Keyed<Entry>[] =>
    entries.map(({ subtopologyId, ...rest }) => ({ ...rest, topicId: taskKey(role, subtopologyId) }));
  return [
    ...keyed(Role.ACTIVE, lists.activeTasks),
    ...keyed(Role.STANDBY, lists.standbyTasks),
    ...keyed(Role.WARMUP, lists.warmupTasks),
  ];
}

/** The reverse of `joinRoles`. Each list is sorted by subtopology id. */
export function splitRoles<Entry extends PartitionList[number] & { partitions: number[] }>(
  entries: readonly Entry[],
): TaskLists<Omit<Entry, 'topicId'> & TaskIds> {
  const sorted = entries.toSorted((a, b) => compareText(a.topicId, b.topicId));
  const ofRole = (role: Role): (Omit<Entry, 'topicId'> & TaskIds)[] =>
    sorted
      .filter(({ topicId }) => roleOf(topicId) === role)
      .map(
        ({ topicId, ...rest }) =>
          ({ ...rest, subtopologyId: subtopologyOf(topicId) }) as Omit<Entry, 'topicId'> & TaskIds,
      );
  return {
    activeTasks: ofRole(Role.ACTIVE),
    standbyTasks: ofRole(Role.STANDBY),
    warmupTasks: ofRole(Role.WARMUP),
  };
}

/** Yields the key, the partition index and the assignment epoch of each task. */
export function* eachTask(tasks: PartitionEpochs): Iterable<[key: string, partition: number, epoch: number]> {
  for (const [key, epochs] of tasks) for (const [partition, epoch] of epochs) yield [key, partition, epoch];
}

/** Compares by UTF-16 code units, as Java does. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
