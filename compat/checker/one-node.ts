import { NODE_FIELD } from '../harness/masks.ts';
import type { Cluster } from './cluster.ts';

type Fields = Record<string, unknown>;

/**
 * Rewrites a response as if the home node were the whole cluster, because Kafka's answers were recorded from one node.
 * Only what agrees with the cluster's own metadata is rewritten. So an unknown node id, a wrong port, a repeated
 * replica or a list of brokers that lacks one still shows as a difference.
 */
export function asOneNode<T>(response: T, { nodes, target }: Cluster): T {
  const areNodes = (ids: unknown[]): boolean =>
    ids.length > 0 &&
    new Set(ids).size === ids.length &&
    ids.every((id) => nodes.some(({ nodeId }) => nodeId === id));
  const idOf = (item: Fields): unknown => item.nodeId ?? item.brokerId;
  const nodeAt = (item: Fields): Cluster['nodes'][number] | undefined =>
    nodes.find(({ nodeId, host, port }) => nodeId === idOf(item) && host === item.host && port === item.port);

  function rewrite(value: unknown, field: string): unknown {
    if (NODE_FIELD.test(field)) {
      if (!areNodes([value].flat())) return value;
      return Array.isArray(value) ? [target.nodeId] : target.nodeId;
    }
    if (Array.isArray(value)) {
      const items = value as Fields[];
      const isEveryNode =
        field === 'brokers' &&
        items.length === nodes.length &&
        items.every(nodeAt) &&
        areNodes(items.map(idOf));
      return (isEveryNode ? items.slice(0, 1) : items).map((item) => rewrite(item, ''));
    }
    if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) return value;
    const fields = Object.fromEntries(
      Object.entries(value).map(([name, inner]) => [name, rewrite(inner, name)]),
    );
    const node = nodeAt(value as Fields);
    if (!node) return fields;
    return { ...fields, ...target.advertised, ...(fields.rack === node.rack && { rack: null }) };
  }
  return rewrite(response, '') as T;
}
