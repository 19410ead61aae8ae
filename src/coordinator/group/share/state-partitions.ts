/**
 * A share group lists the partitions for which the share coordinators hold its state. The list and the state are in
 * different logs, so each change has a step before it and a step after it:
 *
 *   unlisted -> initializing -> initialized -> deleting -> unlisted
 *
 * Only an initialized partition is assigned to members. After a crash between two steps, the list still names all the
 * state that may exist, so that none is left behind.
 */
import type { MetadataImage } from '../../../metadata/image.ts';
import type { Uuid } from '../../../protocol/uuid.ts';
import { type Assignment, EMPTY_ASSIGNMENT, toAssignment, toPartitionList } from '../modern/assignment.ts';
import type { PartValues } from './records.ts';

export interface StatePartitions {
  /** A partition whose offset is being altered is both here and in `initialized`. */
  readonly initializing: Assignment;
  readonly initialized: Assignment;
  readonly deleting: ReadonlySet<Uuid>;
}

export const NO_STATE_PARTITIONS: StatePartitions = {
  initializing: EMPTY_ASSIGNMENT,
  initialized: EMPTY_ASSIGNMENT,
  deleting: new Set(),
};

const union = (one: Assignment, other: Assignment): Assignment =>
  toAssignment(
    [...new Set([...one.keys(), ...other.keys()])].map((topicId) => ({
      topicId,
      partitions: [...(one.get(topicId) ?? []), ...(other.get(topicId) ?? [])],
    })),
  );

export const difference = (all: Assignment, removed: Assignment): Assignment =>
  toAssignment(
    [...all].map(([topicId, partitions]) => {
      const indexes = new Set(removed.get(topicId));
      return { topicId, partitions: partitions.filter((index) => !indexes.has(index)) };
    }),
  );

/** Returns every partition of those topics that exist. */
export function partitionsOf(topicIds: Iterable<Uuid>, image: MetadataImage): Assignment {
  return toAssignment(
    Array.from(topicIds, (topicId) => ({
      topicId,
      partitions: [...(image.topicById(topicId)?.partitions.keys() ?? [])],
    })),
  );
}

export function listedTopics({ initializing, initialized, deleting }: StatePartitions): Set<Uuid> {
  return new Set([...initialized.keys(), ...initializing.keys(), ...deleting]);
}

export function beginInitializing(list: StatePartitions, partitions: Assignment): StatePartitions {
  const deleting = new Set([...list.deleting].filter((topicId) => !partitions.has(topicId)));
  return { ...list, initializing: union(list.initializing, partitions), deleting };
}

export function endInitializing(list: StatePartitions, partitions: Assignment): StatePartitions {
  const initializing = difference(list.initializing, partitions);
  return { ...list, initializing, initialized: union(list.initialized, partitions) };
}

export function withoutTopics(list: StatePartitions, topicIds: ReadonlySet<Uuid>): StatePartitions {
  const keep = (partitions: Assignment): Assignment =>
    new Map([...partitions].filter(([id]) => !topicIds.has(id)));
  const deleting = new Set([...list.deleting].filter((id) => !topicIds.has(id)));
  return { initializing: keep(list.initializing), initialized: keep(list.initialized), deleting };
}

export function beginDeleting(list: StatePartitions, topicIds: ReadonlySet<Uuid>): StatePartitions {
  return { ...withoutTopics(list, topicIds), deleting: new Set([...list.deleting, ...topicIds]) };
}

export function readStatePartitions(value: PartValues['partitions']): StatePartitions {
  return {
    initializing: toAssignment(value.initializingTopics),
    initialized: toAssignment(value.initializedTopics),
    deleting: new Set(value.deletingTopics.map(({ topicId }) => topicId)),
  };
}

/** Topics that no longer exist are left out. The share coordinators delete their state by themselves. */
export function writeStatePartitions(list: StatePartitions, image: MetadataImage): PartValues['partitions'] {
  const withNames = <Entry extends { topicId: Uuid }>(entries: Entry[]): (Entry & { topicName: string })[] =>
    entries.flatMap((entry) => {
      const topicName = image.topicById(entry.topicId)?.name;
      return topicName === undefined ? [] : [{ ...entry, topicName }];
    });
  return {
    initializingTopics: withNames(toPartitionList(list.initializing)),
    initializedTopics: withNames(toPartitionList(list.initialized)),
    deletingTopics: withNames(Array.from(list.deleting, (topicId) => ({ topicId }))),
  };
}
