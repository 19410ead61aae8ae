/**
 * The table of a broker's coordinators, each with its internal topic.
 *
 * To add a coordinator, write a class that implements `Coordinator` in a folder of its own, and add a row to
 * `COORDINATORS`. The broker then creates it, exposes it to handlers as `node.<row name>`, loads and unloads its
 * partitions as leadership moves, and waits for it at the start.
 */
import type { Topic } from '../metadata/image.ts';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import { GroupCoordinator, type GroupCoordinatorOptions } from './group/coordinator.ts';
import type { PartitionLoader } from './runtime/runtime.ts';
import { TransactionCoordinator, type TransactionCoordinatorOptions } from './transaction/coordinator.ts';

/** What the broker needs of every coordinator. */
export interface Coordinator {
  readonly runtime: PartitionLoader;
  /** The metadata image has created, altered or deleted these topics. */
  topicsChanged?(topics: readonly Topic[]): void;
  /** Unloads every partition and cancels all timers. The coordinator may be elected for partitions again afterwards. */
  close(): void;
}

/** What the broker offers to every coordinator. */
export type CoordinatorOptions = GroupCoordinatorOptions & TransactionCoordinatorOptions;

export interface CoordinatorDefinition {
  /** The internal topic that holds the coordinator's state. */
  readonly topic: string;
  readonly create: (options: CoordinatorOptions) => Coordinator;
}

const COORDINATORS = {
  groups: {
    topic: OFFSETS_TOPIC,
    create: (options) => new GroupCoordinator(options),
  },
  transactions: {
    topic: TRANSACTIONS_TOPIC,
    create: (options) => new TransactionCoordinator(options),
  },
} satisfies Record<string, CoordinatorDefinition>;

type CoordinatorName = keyof typeof COORDINATORS;

/** One broker's coordinators, by the names of their rows. */
export type Coordinators = {
  readonly [Name in CoordinatorName]: ReturnType<(typeof COORDINATORS)[Name]['create']>;
};

const NAMES = Object.keys(COORDINATORS) as CoordinatorName[];

export function createCoordinators(options: CoordinatorOptions): Coordinators {
  return Object.fromEntries(NAMES.map((name) => [name, COORDINATORS[name].create(options)])) as Coordinators;
}

export function listCoordinators(node: Coordinators): { topic: string; coordinator: Coordinator }[] {
  return NAMES.map((name) => ({ topic: COORDINATORS[name].topic, coordinator: node[name] }));
}

export function isAnyCoordinatorLoading(node: Coordinators): boolean {
  return NAMES.some((name) => node[name].runtime.isLoading);
}
