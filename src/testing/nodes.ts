/** The calls that only a cluster has. */
import type { Cluster } from '../broker/cluster.ts';
import { badOption, required, wholeNumber, wrongType } from '../config/shapes.ts';
import { UserError } from '../host/errors.ts';
import { NO_LEADER } from '../metadata/image.ts';
import type { ClusterNode } from './types.ts';

/** `use` runs its work in turn with the kit's other calls. */
export function nodeOf(
  given: unknown,
  size: number,
  use: (work: (cluster: Cluster) => Promise<void>) => Promise<void>,
): ClusterNode {
  if (typeof given !== 'number') throw wrongType('The node id', given, `a number from 1 to ${size}`);
  const id = given;
  if (!Number.isInteger(id) || id < 1 || id > size)
    throw badOption(`The cluster has no node ${id}; use an id from 1 to ${size}.`);

  const settling = (work: (cluster: Cluster) => void | Promise<void>) => (): Promise<void> =>
    use(async (cluster) => {
      await work(cluster);
      await cluster.settled();
    });

  return {
    kill: settling(async (cluster) => {
      await cluster.killNode(id);
      cluster.switchboard.rejoin(id);
    }),
    stop: settling(async (cluster) => {
      await cluster.stopNode(id);
      cluster.switchboard.rejoin(id);
    }),
    start: settling((cluster) => cluster.startNode(id)),
    isolate: settling((cluster) => {
      if (!cluster.broker(id))
        throw new UserError('OTTLA_NODE_DOWN', `Node ${id} is down; start() it before you isolate it.`);
      cluster.switchboard.isolate(id);
    }),
    rejoin: settling((cluster) => cluster.switchboard.rejoin(id)),
  };
}

export function leaderOf({ image }: Cluster, topic: unknown, partition: unknown): number {
  const name = required('The topic', topic);
  const index = wholeNumber('The partition', partition, 0) ?? 0;
  const leader = image.topic(name)?.partitions[index]?.leader ?? NO_LEADER;
  if (leader === NO_LEADER) throw new UserError('OTTLA_NO_LEADER', `${name}-${index} has no leader.`);
  return leader;
}
