import type { Uuid } from '../../../../protocol/uuid.ts';
import type { Assignment } from '../partitions.ts';

export interface Assignee {
  readonly id: string;
  readonly instanceId: string | null;
  readonly topicNames: ReadonlySet<string>;
  /** From the last assignment. No partition is in two members' targets. */
  readonly target: Assignment;
}

export interface AssignedTopic {
  readonly name: string;
  readonly id: Uuid;
  readonly partitionCount: number;
}

export interface Assignor {
  readonly name: string;
  /** Gives each partition that has a subscriber to exactly one of them. The result is by member id. */
  assign(members: readonly Assignee[], topics: readonly AssignedTopic[]): ReadonlyMap<string, Assignment>;
}
