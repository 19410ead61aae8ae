/** The metrics that are read from the brokers' state at each scrape. */
import { nonNegativeLag } from '../../admin/lag.ts';
import { listAllLags } from '../../admin/local/group-offsets.ts';
import { listShareLags } from '../../admin/local/share-progress.ts';
import { describePartitions } from '../../admin/local/topics.ts';
import type { View } from '../../cluster/view.ts';
import type { Access } from '../../security/authorizer.ts';
import type { MetricFamily, Sample } from './exposition.ts';

/** As in Metadata and OffsetFetch responses, a user sees only the topics and groups that it may describe. */
function mayDescribe(access: Access, { labels: { topic, group } }: Sample): boolean {
  return (
    access.isAllowed('DESCRIBE', 'TOPIC', String(topic)) &&
    (group === undefined || access.isAllowed('DESCRIBE', 'GROUP', String(group)))
  );
}

/** Reads the gauges that `access` may see. If `access` is undefined, nothing is left out. */
export async function readGauges(view: View, access: Access | undefined): Promise<MetricFamily[]> {
  const partitions = [...view.image.topics()].flatMap((topic) =>
    describePartitions(topic, view).map((description) => ({ topic: topic.name, ...description })),
  );
  const perPartition = (field: 'sizeBytes' | 'logEndOffset' | 'end'): Sample[] =>
    partitions.map((each) => ({
      labels: { topic: each.topic, partition: each.partition },
      value: each[field],
    }));
  const lags = [...(await listAllLags(view)), ...listShareLags(view)]
    .filter(({ lag }) => lag !== null)
    .map((each) => ({
      labels: { group: each.group, topic: each.topic, partition: each.partition },
      value: nonNegativeLag(each),
    }));
  const gauge = (name: string, help: string, samples: Sample[]): MetricFamily => ({
    name,
    type: 'gauge',
    help,
    samples: access ? samples.filter((sample) => mayDescribe(access, sample)) : samples,
  });
  return [
    gauge('ottla_log_size_bytes', "Bytes in a partition's segments.", perPartition('sizeBytes')),
    gauge(
      'ottla_log_end_offset',
      "A partition's log end offset on its leader.",
      perPartition('logEndOffset'),
    ),
    gauge('ottla_high_watermark', "A partition's high watermark.", perPartition('end')),
    gauge('ottla_group_lag', "A partition's high watermark minus a group's committed offset.", lags),
  ];
}
