export const HOUR_MS = 3_600_000;

/** Small internal topics, and locks and sessions that outlast any stall of a busy machine. */
export const SHARE_CONFIG = {
  'offsets.topic.num.partitions': 1,
  'share.coordinator.state.topic.num.partitions': 1,
  'group.share.record.lock.duration.ms': HOUR_MS,
  'group.share.max.record.lock.duration.ms': HOUR_MS,
  'group.share.session.timeout.ms': HOUR_MS,
  'group.share.max.session.timeout.ms': HOUR_MS,
};
