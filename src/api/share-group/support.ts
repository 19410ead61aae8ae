/** What the handlers of share groups have in common. */
import type { ChangeContext } from '../../coordinator/group/share/state-changes.ts';
import type { Outcome } from '../../coordinator/share/persister.ts';
import { asKafkaError, ErrorCode } from '../../protocol/errors.ts';
import { ensureFeature, isFeatureAvailable } from '../feature-gate.ts';
import type { Node } from '../handler.ts';

export const SHARE_FEATURE = 'share.version';

export const DISABLED: Outcome = {
  errorCode: ErrorCode.UNSUPPORTED_VERSION,
  errorMessage: 'Share groups are off. Run `kafka-features.sh upgrade --feature share.version=2`.',
};

/** Turns share groups on if this is their first use. Resolves to the error for the client if they are not on then. */
export async function ensureShareFeature(node: Node): Promise<Outcome | undefined> {
  if (await ensureFeature(node, SHARE_FEATURE)) return undefined;
  // The controller may be out of reach for a moment, and a client gives up for good on UNSUPPORTED_VERSION.
  const retriable = { errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE, errorMessage: null };
  return isFeatureAvailable(node, SHARE_FEATURE) ? retriable : DISABLED;
}

export const NO_GROUP_ID: Outcome = {
  errorCode: ErrorCode.INVALID_GROUP_ID,
  errorMessage: 'The group id is empty.',
};

export const UNKNOWN_PARTITION: Outcome = {
  errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  errorMessage: 'There is no such topic or partition.',
};

/** A `catch` handler that turns a KafkaError into the fields of a response, and rethrows any other error. */
export function toOutcome(error: unknown): Outcome {
  const { code, detail } = asKafkaError(error);
  return { errorCode: code, errorMessage: detail };
}

export async function changeContext(node: Node, groupId: string): Promise<ChangeContext> {
  const { groups, image, logger } = node;
  return { groupId, groups, image, logger, persister: await node.shares.persister() };
}

/** Runs a change to a group's state, once the group's earlier changes have ended. */
export async function changeState<Result>(
  node: Node,
  groupId: string,
  change: (context: ChangeContext) => Promise<Result>,
): Promise<Result> {
  const context = await changeContext(node, groupId);
  return context.persister.exclusively(groupId, () => change(context));
}
