/** What is read from the broker's state at each scrape. */
import type { Node } from '../../api/handler.ts';
import { belongsTo, type Offsets } from '../../coordinator/group/offsets.ts';
import type { Partition } from '../../replica/partition.ts';
import type { Family, Sample } from './exposition.ts';

/** By topic name, then by index. */
type Hosted = ReadonlyMap<string, ReadonlyMap<number, Partition>>;

function perPartition(hosted: Hosted, measure: (partition: Partition) => number): Sample[] {
  return [...hosted].flatMap(([topic, partitions]) =>
    [...partitions].map(([index, each]) => ({ labels: { topic, partition: index }, value: measure(each) })),
  );
}

function* lags({ image }: Node, hosted: Hosted, offsets: Offsets): Iterable<Sample> {
  for (const group of offsets.groupIds()) {
    for (const [topic, commits] of offsets.of(group)) {
      for (const [partition, commit] of commits) {
        const end = hosted.get(topic)?.get(partition)?.highWatermark;
        if (end === undefined || commit.offset < 0n || !belongsTo(commit, image.topic(topic)!.id)) continue;
        yield { labels: { group, topic, partition }, value: Math.max(0, end - Number(commit.offset)) };
      }
    }
  }
}

export async function gauges(node: Node): Promise<Family[]> {
  const hosted: Hosted = new Map(
    [...node.image.topics()].map(({ name, id }) => [
      name,
      new Map(node.replicas.partitionsOf(id).map((partition) => [partition.index, partition])),
    ]),
  );
  const sizes = perPartition(hosted, ({ log }) =>
    log.segments.all.reduce((sum, each) => sum + each.sizeBytes, 0),
  );
  const ends = perPartition(hosted, ({ highWatermark }) => highWatermark);
  const lagsByShard = await node.groups.runOnAll<Sample[]>(
    ({ offsets }) => ({ reply: [...lags(node, hosted, offsets)] }),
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
