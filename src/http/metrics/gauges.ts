/** What is read from the broker's state at each scrape. */
import type { View } from '../../cluster/view.ts';
import { belongsTo, type Offsets } from '../../coordinator/group/offsets.ts';
import type { Partition } from '../../replica/partition.ts';
import type { Access } from '../../security/authorizer.ts';
import type { Family, Sample } from './exposition.ts';

function perPartition(view: View, measure: (partition: Partition) => number): Sample[] {
  return [...view.image.topics()].flatMap((topic) =>
    view
      .partitionsOf(topic)
      .map((each) => ({ labels: { topic: topic.name, partition: each.index }, value: measure(each) })),
  );
}

function* lags(view: View, offsets: Offsets): Iterable<Sample> {
  for (const group of offsets.groupIds()) {
    for (const [topic, commits] of offsets.of(group)) {
      const known = view.image.topic(topic);
      if (!known) continue;
      for (const [partition, commit] of commits) {
        const end = view.partition(known, partition)?.highWatermark;
        if (end === undefined || commit.offset < 0n || !belongsTo(commit, known.id)) continue;
        yield { labels: { group, topic, partition }, value: Math.max(0, end - Number(commit.offset)) };
      }
    }
  }
}

/** As in Metadata and OffsetFetch, a user is shown only the topics and groups that it may describe. */
function mayDescribe(access: Access, { labels: { topic, group } }: Sample): boolean {
  return (
    access.has('DESCRIBE', 'TOPIC', String(topic)) &&
    (group === undefined || access.has('DESCRIBE', 'GROUP', String(group)))
  );
}

/** `access` is undefined for one who may see everything. */
export async function gauges(view: View, access: Access | undefined): Promise<Family[]> {
  const sizes = perPartition(view, ({ log }) =>
    log.segments.all.reduce((sum, each) => sum + each.sizeBytes, 0),
  );
  const ends = perPartition(view, ({ highWatermark }) => highWatermark);
  const lagsByShard = await Promise.all(
    view.nodes.map(({ groups }) =>
      groups.runOnAll<Sample[]>(
        ({ offsets }) => ({ reply: [...lags(view, offsets)] }),
        () => [],
      ),
    ),
  );
  const families: Family[] = [
    { name: 'ottla_log_size_bytes', type: 'gauge', help: "Bytes in a partition's segments.", samples: sizes },
    { name: 'ottla_log_end_offset', type: 'gauge', help: "A partition's high watermark.", samples: ends },
    {
      name: 'ottla_group_lag',
      type: 'gauge',
      help: "A partition's end offset less the offset that a group has committed.",
      samples: lagsByShard.flat(2),
    },
  ];
  if (!access) return families;
  return families.map((family) => ({
    ...family,
    samples: family.samples.filter((sample) => mayDescribe(access, sample)),
  }));
}
