/** What is read from the broker's state at each scrape. */
import type { Node } from '../../api/handler.ts';
import { belongsTo, type Offsets } from '../../coordinator/group/offsets.ts';
import type { Partition } from '../../replica/partition.ts';
import type { Family, Sample } from './exposition.ts';

function perPartition({ image, replicas }: Node, measure: (partition: Partition) => number): Sample[] {
  return [...image.topics()].flatMap(({ name: topic, id }) =>
    replicas
      .partitionsOf(id)
      .map((each) => ({ labels: { topic, partition: each.index }, value: measure(each) })),
  );
}

function* lags({ image, replicas }: Node, offsets: Offsets): Iterable<Sample> {
  for (const group of offsets.groupIds()) {
    for (const [topic, commits] of offsets.of(group)) {
      const topicId = image.topic(topic)?.id;
      if (topicId === undefined) continue;
      for (const [partition, commit] of commits) {
        const end = replicas.hosted(topicId, partition)?.highWatermark;
        if (end === undefined || commit.offset < 0n || !belongsTo(commit, topicId)) continue;
        yield { labels: { group, topic, partition }, value: Math.max(0, end - Number(commit.offset)) };
      }
    }
  }
}

export async function gauges(node: Node): Promise<Family[]> {
  const sizes = perPartition(node, ({ log }) =>
    log.segments.all.reduce((sum, each) => sum + each.sizeBytes, 0),
  );
  const ends = perPartition(node, ({ highWatermark }) => highWatermark);
  const lagsByShard = await node.groups.runOnAll<Sample[]>(
    ({ offsets }) => ({ reply: [...lags(node, offsets)] }),
    () => [],
  );
  return [
    { name: 'ottla_log_size_bytes', type: 'gauge', help: "Bytes in a partition's segments.", samples: sizes },
    { name: 'ottla_log_end_offset', type: 'gauge', help: "A partition's high watermark.", samples: ends },
    {
      name: 'ottla_group_lag',
      type: 'gauge',
      help: "A partition's end offset less the offset that a group has committed.",
      samples: lagsByShard.flat(),
    },
  ];
}
