/** The metrics that clients have pushed to the brokers (KIP-714). */
import type { View } from '../../cluster/view.ts';
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import type { Access } from '../../security/authorizer.ts';
import type { MetricFamily, Sample } from './exposition.ts';

/** With ACLs, only a user who may describe the cluster sees them, and only for the topics and groups it may describe. */
export function readClientMetrics(view: View, access: Access | undefined): MetricFamily[] {
  if (access?.isAllowed('DESCRIBE', 'CLUSTER', CLUSTER_NAME) === false) return [];
  const mayDescribe = (kind: 'TOPIC' | 'GROUP' | 'TRANSACTIONAL_ID', name: string | undefined): boolean =>
    !access || name === undefined || access.isAllowed('DESCRIBE', kind, name);
  const families = new Map<string, MetricFamily & { samples: Sample[] }>();
  for (const { series } of view.nodes.flatMap(({ telemetry }) => telemetry.instances?.live() ?? [])) {
    for (const { name, labels, value, isCounter } of series.byKey.values()) {
      const isVisible =
        mayDescribe('TOPIC', labels.topic) &&
        mayDescribe('GROUP', labels.group_id) &&
        mayDescribe('TRANSACTIONAL_ID', labels.transactional_id);
      if (!isVisible || !Number.isFinite(value)) continue;
      const family = families.get(name) ?? {
        name: `ottla_client_${name}`,
        type: isCounter ? 'counter' : 'gauge',
        help: 'A metric that clients push.',
        samples: [],
      };
      family.samples.push({ labels, value });
      families.set(name, family);
    }
  }
  return [...families.values()];
}
