/**
 * Keeps producer ids unique across `restore()`. A restore resets the producer id counter, but a running
 * producer keeps its id. If the broker gave that id out again, it would treat one producer's batches as
 * duplicates of the other's, and drop them without an error.
 */
import { Cluster } from '../cluster/cluster.ts';
import type { Service } from '../cluster/service.ts';
import type { View } from '../cluster/view.ts';
import { AllocateProducerIds } from '../protocol/messages/allocate-producer-ids.ts';

/**
 * The most producer ids that a restored broker, or a restored cluster, skips. If a snapshot's producer id counter is
 * further behind than this, the snapshot comes from another cluster, and its ids stay far from the ids in use.
 */
const MAX_SKIPPED_IDS = 100_000n;
const MAX_SKIPPED_IDS_IN_BLOCKS = 10_000_000n;

/** Returns a function that makes the restored broker skip all the producer ids that `earlier` has given out. */
export async function prepareProducerIdSkip(earlier: Service): Promise<(later: View) => Promise<void>> {
  if (earlier instanceof Cluster) return skipBlocks(earlier.image.nextProducerId);
  const { node } = earlier;
  const firstUnusedId = node.image.nextProducerId === 0n ? 0n : await node.controller.nextProducerId();
  return async ({ image, forwardingNode: { controller } }) => {
    const behind = firstUnusedId - image.nextProducerId;
    for (let left = behind > MAX_SKIPPED_IDS ? 0n : behind; left > 0n; left--)
      await controller.nextProducerId();
  };
}

/** In a cluster each node has allocated its own blocks of ids, so whole blocks are skipped. */
function skipBlocks(firstUnusedId: bigint): (later: View) => Promise<void> {
  return async ({ image, forwardingNode: { nodeId, controller } }) => {
    if (firstUnusedId - image.nextProducerId > MAX_SKIPPED_IDS_IN_BLOCKS) return;
    const request = { brokerId: nodeId, brokerEpoch: controller.brokerEpoch };
    while (image.nextProducerId < firstUnusedId)
      if ((await controller.forward(AllocateProducerIds, request)).errorCode) return;
  };
}
