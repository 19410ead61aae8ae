/** The topology and the tasks of a Streams group (KIP-1071), from a StreamsGroupDescribe response. */
import type {
  DescribedGroup,
  Member,
  TaskIds,
  TopicInfo,
} from '../protocol/messages/streams-group-describe.ts';
import { compareNames } from './names.ts';

export interface Subtopology {
  readonly id: string;
  readonly sourceTopics: string[];
  readonly repartitionSourceTopics: string[];
  readonly repartitionSinkTopics: string[];
  readonly changelogTopics: string[];
}

export interface StreamsDetails {
  /** A sentence that says why the group assigns no task. It is null unless the group's state is NotReady. */
  readonly notReady: string | null;
  readonly topology: Subtopology[];
}

/** Tasks have the ids that Kafka Streams logs: `0_1` is partition 1 of subtopology 0. */
export interface MemberTasks {
  /** The instance of the application in which this stream thread runs. */
  readonly processId: string;
  readonly active: string[];
  readonly standby: string[];
  readonly warmup: string[];
}

const namesOf = (topics: readonly TopicInfo[]): string[] => topics.map(({ name }) => name);

export function topologyOf({ topology }: DescribedGroup): Subtopology[] {
  return (topology?.subtopologies ?? []).map((each) => ({
    id: each.subtopologyId,
    sourceTopics: each.sourceTopics,
    repartitionSourceTopics: namesOf(each.repartitionSourceTopics),
    repartitionSinkTopics: each.repartitionSinkTopics,
    changelogTopics: namesOf(each.stateChangelogTopics),
  }));
}

function taskIds(tasks: readonly TaskIds[]): string[] {
  return tasks
    .toSorted((a, b) => compareNames(a.subtopologyId, b.subtopologyId))
    .flatMap(({ subtopologyId, partitions }) =>
      partitions.toSorted((a, b) => a - b).map((partition) => `${subtopologyId}_${partition}`),
    );
}

export function tasksOf({ processId, assignment }: Member): MemberTasks {
  return {
    processId,
    active: taskIds(assignment.activeTasks),
    standby: taskIds(assignment.standbyTasks),
    warmup: taskIds(assignment.warmupTasks),
  };
}
