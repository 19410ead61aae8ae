import { isFeatureAvailable } from '../feature-gate.ts';
import type { Node } from '../handler.ts';

export const STREAMS_FEATURE = 'streams.version';

export function areStreamsGroupsEnabled(node: Node): boolean {
  const protocols = node.config.get('group.coordinator.rebalance.protocols');
  return protocols.includes('streams') && isFeatureAvailable(node, STREAMS_FEATURE);
}
