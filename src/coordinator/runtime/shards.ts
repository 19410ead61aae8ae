import type { MetadataImage } from '../../metadata/image.ts';
import { ErrorCode, refusal } from '../../protocol/errors.ts';
import type { Partition } from '../../replica/partition.ts';
import { coordinatorPartitionFor } from './partition-for.ts';
import type { Runner } from './runner.ts';
import type { Decision, StateMachine } from './state-machine.ts';
import { coordinatorErrorCode } from './write-errors.ts';

/** Makes the reply for a request that got no decision, or whose records were not written. */
export type Refuse<Reply> = (errorCode: number) => Reply;

/** The reply is a promise only if it must wait for a commit. Without a runner, this node is not the coordinator. */
export function runOn<Record, Machine extends StateMachine<Record>, Reply>(
  runner: Runner<Record, Machine> | undefined,
  decide: (machine: Machine) => Decision<Record, Reply>,
  refuse: Refuse<NoInfer<Reply>>,
): Reply | Promise<Reply> {
  if (!runner) return refuse(ErrorCode.NOT_COORDINATOR);
  const failed = (error: unknown): Reply => refuse(coordinatorErrorCode(refusal(error)));
  try {
    const reply = runner.run(decide);
    return reply instanceof Promise ? reply.catch(failed) : reply;
  } catch (error) {
    return failed(error);
  }
}

/** A runner for each partition of an internal topic that this node leads. */
export class Shards<Record, Machine extends StateMachine<Record>> {
  readonly #topicName: string;
  readonly #image: MetadataImage;
  readonly #load: (partition: Partition) => Runner<Record, Machine>;
  readonly #runners = new Map<number, Runner<Record, Machine>>();

  constructor(
    topicName: string,
    image: MetadataImage,
    load: (partition: Partition) => Runner<Record, Machine>,
  ) {
    this.#topicName = topicName;
    this.#image = image;
    this.#load = load;
  }

  /** Replays the partition, and returns its new runner. A new epoch for one that this node leads changes nothing. */
  lead(partition: Partition): Runner<Record, Machine> | undefined {
    if (this.#runners.get(partition.index)?.partition === partition) return undefined;
    this.resign(partition.index);
    const runner = this.#load(partition);
    this.#runners.set(partition.index, runner);
    return runner;
  }

  resign(index: number): void {
    this.#runners.get(index)?.close();
    this.#runners.delete(index);
  }

  close(): void {
    for (const index of this.#runners.keys()) this.resign(index);
  }

  at(index: number): Runner<Record, Machine> | undefined {
    return this.#runners.get(index);
  }

  /** The runner that holds a group id or a transactional id. */
  holding(key: string): Runner<Record, Machine> | undefined {
    const count = this.#image.topic(this.#topicName)?.partitions.length;
    return count ? this.at(coordinatorPartitionFor(key, count)) : undefined;
  }

  all(): Runner<Record, Machine>[] {
    return [...this.#runners.values()];
  }
}
