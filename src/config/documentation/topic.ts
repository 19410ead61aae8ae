/** What each topic setting does. The broker settings that give their defaults reuse these lines. */
export const TOPIC_LINES: Readonly<Record<string, string>> = {
  'cleanup.policy':
    'With delete, old segments are removed. With compact, only the last record of each key stays. A topic may have both.',
  'compression.gzip.level': 'The level at which the broker compresses with gzip.',
  'compression.type':
    'The codec in which batches are stored. With producer, each batch keeps the codec that it came in.',
  'compression.zstd.level': 'The level at which the broker compresses with zstd.',
  'delete.retention.ms':
    'How long compaction keeps a tombstone, so that slow consumers still see the deletion.',
  'errors.deadletterqueue.group.enable': 'Whether share groups may write their dead letters to this topic.',
  'file.delete.delay.ms': 'How long the files of a removed segment stay on disk.',
  'flush.messages': 'The log is synced to disk after this many records.',
  'flush.ms': 'The longest time for which a record stays unsynced.',
  'follower.replication.throttled.replicas':
    'The partition:broker pairs that fetch no faster than follower.replication.throttled.rate, or * for all.',
  'index.interval.bytes': 'The bytes of records between two entries of the offset index.',
  'leader.replication.throttled.replicas':
    'The partition:broker pairs that send no faster than leader.replication.throttled.rate, or * for all.',
  'max.compaction.lag.ms':
    'A log is compacted once a record has waited this long, however little of it has changed.',
  'max.message.bytes': 'The largest batch that a producer may write, measured after compression.',
  'message.timestamp.after.max.ms':
    "A record is refused if its timestamp is further than this ahead of the broker's clock.",
  'message.timestamp.before.max.ms':
    "A record is refused if its timestamp is further than this behind the broker's clock.",
  'message.timestamp.type':
    "With CreateTime, a record keeps its producer's timestamp. With LogAppendTime, it gets the broker's.",
  'min.cleanable.dirty.ratio': 'Compaction starts once this share of a log has not been compacted yet.',
  'min.compaction.lag.ms': 'Compaction leaves a record alone until it is this old.',
  'min.insync.replicas':
    'With fewer in-sync replicas than this, acks=all is refused and the high watermark does not advance.',
  'retention.bytes':
    'The oldest segments are removed while the rest of a partition has at least this size. -1 means no limit.',
  'retention.ms': 'A segment is removed once its newest record is this old. -1 means never.',
  'segment.bytes': 'A new segment is started before the current one would pass this size.',
  'segment.index.bytes': 'A new segment is started when an index of the current one reaches this size.',
  'segment.ms': 'A new segment is started when the current one spans this much time.',
  'unclean.leader.election.enable':
    'Whether a replica that is not in sync may become the leader, which can lose records.',
};
