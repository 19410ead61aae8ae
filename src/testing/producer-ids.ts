/**
 * A restore takes the count of producer ids back, but a live producer keeps its id. Were that given out again, the
 * broker would take one producer's batches for repeats of the other's, and drop them without an error.
 */
import type { Node } from '../api/handler.ts';

/** Ids are passed one by one. A snapshot that is further behind is another cluster's, and its ids stay far from these. */
const MOST_PASSED = 100_000n;

/** Gives the step that takes a later broker past all the ids that this one has given out. */
export async function passingProducerIds(earlier: Node): Promise<(later: Node) => Promise<void>> {
  const unused = earlier.image.nextProducerId === 0n ? 0n : await earlier.controller.nextProducerId();
  return async ({ image, controller }) => {
    const behind = unused - image.nextProducerId;
    for (let left = behind > MOST_PASSED ? 0n : behind; left > 0n; left--) await controller.nextProducerId();
  };
}
