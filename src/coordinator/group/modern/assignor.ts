import type { Uuid } from '../../../protocol/uuid.ts';
import type { Assignment } from './assignment.ts';

export interface AssignorMember {
  readonly id: string;
  readonly instanceId: string | null;
  readonly topicNames: ReadonlySet<string>;
  /** The member's previous target assignment. A sticky assignor keeps as much of it as it can. */
  readonly target: Assignment;
}

export interface AssignorTopic {
  readonly name: string;
  readonly id: Uuid;
  readonly partitionCount: number;
}

/** The new target assignment of a whole group, by member id. */
export type TargetAssignment = ReadonlyMap<string, Assignment>;

/** A server-side assignor. This matches Kafka's `PartitionAssignor`. */
export interface Assignor {
  readonly name: string;
  assign(members: readonly AssignorMember[], topics: readonly AssignorTopic[]): TargetAssignment;
}
