/** One set for the group scenarios that need other settings, because each distinct set costs a start of Kafka. */
export const GROUP_SETTINGS = {
  'group.max.size': '2',
  'group.consumer.max.size': '2',
  'group.consumer.assignors': 'range',
  'group.consumer.migration.policy': 'disabled',
  'group.consumer.min.heartbeat.interval.ms': '100',
  'group.consumer.min.session.timeout.ms': '1000',
  'group.streams.max.size': '2',
  'group.streams.min.heartbeat.interval.ms': '100',
  'group.streams.min.session.timeout.ms': '1000',
  'offsets.retention.minutes': '1',
  'offsets.retention.check.interval.ms': '500',
};

/**
 * The first member of a classic group is static under these settings. A dynamic member joins in two requests, and
 * between them the expiry check may delete its group as empty.
 */
export const FOUNDER = { groupInstanceId: 'founder' };
