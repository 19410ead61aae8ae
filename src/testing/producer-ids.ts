/**
 * A restore takes the count of producer ids back, but a live producer keeps its id. Were that given out again, the
 * broker would take one producer's batches for repeats of the other's, and drop them without an error.
 */
import { Cluster } from '../cluster/cluster.ts';
import type { Service } from '../cluster/service.ts';
import type { View } from '../cluster/view.ts';
import { AllocateProducerIds } from '../protocol/messages/allocate-producer-ids.ts';

/** A snapshot that is further behind is another cluster's, and its ids stay far from these. */
const MOST_PASSED = 100_000n;
const MOST_PASSED_IN_BLOCKS = 10_000_000n;

/** Gives the step that takes a later broker past all the ids that this one has given out. */
export async function passingProducerIds(earlier: Service): Promise<(later: View) => Promise<void>> {
  if (earlier instanceof Cluster) return passingBlocks(earlier.image.nextProducerId);
  const { node } = earlier;
  const unused = node.image.nextProducerId === 0n ? 0n : await node.controller.nextProducerId();
  return async ({ image, entry: { controller } }) => {
    const behind = unused - image.nextProducerId;
    for (let left = behind > MOST_PASSED ? 0n : behind; left > 0n; left--) await controller.nextProducerId();
  };
}

/** Each node has drawn blocks of its own, so all of those are passed whole. */
function passingBlocks(unused: bigint): (later: View) => Promise<void> {
  return async ({ image, entry: { nodeId, controller } }) => {
    if (unused - image.nextProducerId > MOST_PASSED_IN_BLOCKS) return;
    const request = { brokerId: nodeId, brokerEpoch: controller.brokerEpoch };
    while (image.nextProducerId < unused)
      if ((await controller.forward(AllocateProducerIds, request)).errorCode) return;
  };
}
