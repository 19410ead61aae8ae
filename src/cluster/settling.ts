/** Checks whether a local cluster has finished reacting to its last change, such as a node's start or stop. */
import type { Node } from '../api/handler.ts';
import { listCoordinators } from '../coordinator/table.ts';
import type { MetadataImage, PartitionState, Topic } from '../metadata/image.ts';
import { partitionName } from '../storage/names.ts';

/**
 * Yields each change that has not finished, as a clause for an error message. `image` is the controller's, and `nodes`
 * are the nodes that can reach the controller. Unless `fencesOnDisconnect` is set, a node that is down or isolated
 * stays unfenced until its session expires. A change that waits only for such a session to expire is not counted as
 * pending.
 */
export function* pendingChanges(
  image: MetadataImage,
  nodes: readonly Node[],
  fencesOnDisconnect: boolean,
): Generator<string> {
  // A node that a client has unregistered joins nothing until its next start.
  const registered = nodes.filter(({ nodeId }) => image.brokers.has(nodeId));
  const byId = new Map(registered.map((node) => [node.nodeId, node]));
  for (const { brokerId, brokerEpoch, fenced } of image.brokers.values()) {
    if (byId.has(brokerId) ? fenced : !fenced && fencesOnDisconnect)
      yield `node ${brokerId} is ${fenced ? 'still' : 'not yet'} fenced`;
    for (const node of nodes) {
      const known = node.image.brokers.get(brokerId);
      if (known?.brokerEpoch !== brokerEpoch || known.fenced !== fenced)
        yield `node ${node.nodeId} has not yet replayed the latest state of node ${brokerId}`;
    }
  }
  for (const { nodeId, replicas } of nodes)
    if (replicas.isCutOff) yield `node ${nodeId} has not reached the controller again`;
  for (const node of nodes)
    for (const { topic, coordinator } of listCoordinators(node))
      if (coordinator.runtime.isLoading) yield `node ${node.nodeId} is loading ${topic}`;
  for (const topic of image.topics())
    for (const state of topic.partitions) yield* pendingPartitionChanges(topic, state, byId);
}

function* pendingPartitionChanges(
  topic: Topic,
  state: PartitionState,
  nodes: ReadonlyMap<number, Node>,
): Generator<string> {
  const { partitionId: index, partitionEpoch, leader, replicas, isr } = state;
  const name = (): string => partitionName({ topic: topic.name, index });
  for (const { nodeId, image } of nodes.values()) {
    if (image.topicById(topic.id)?.partitions[index]?.partitionEpoch !== partitionEpoch)
      yield `node ${nodeId} has not yet replayed the latest state of ${name()}`;
  }
  const partition = nodes.get(leader)?.replicas.hosted(topic.id, index);
  if (!partition) return;
  // A replica that a throttle holds back may take any time to catch up.
  const isHeldBack = (id: number): boolean =>
    nodes.get(leader)!.replicas.quotas.leader.holdsBack(topic.name, index) ||
    nodes.get(id)!.replicas.quotas.follower.holdsBack(topic.name, index);
  const lagging = replicas.find((id) => nodes.has(id) && !isr.includes(id) && !isHeldBack(id));
  if (lagging !== undefined) yield `node ${lagging} is not in the ISR of ${name()}`;
  if (partition.hasStaleHighWatermark && !partition.isUnderMinIsr && isr.every((id) => nodes.has(id)))
    yield `the high watermark of ${name()} has not caught up`;
}

/** Whether, for every partition, all the ISR members among `nodes` have the same log end offset. */
export function isFullyReplicated(image: MetadataImage, nodes: readonly Node[]): boolean {
  return [...image.topics()].every(({ id, partitions }) =>
    partitions.every(({ partitionId, isr }) => {
      const inSync = nodes.filter(({ nodeId }) => isr.includes(nodeId));
      const ends = inSync.flatMap(({ replicas }) => replicas.hosted(id, partitionId)?.log.endOffset ?? []);
      return new Set(ends).size <= 1;
    }),
  );
}
