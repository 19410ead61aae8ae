/** One set for the group scenarios that need other settings, because each distinct set costs a start of Kafka. */
export const GROUP_SETTINGS = {
  'group.max.size': '2',
  'group.consumer.max.size': '2',
  'group.consumer.assignors': 'range',
  'group.consumer.migration.policy': 'disabled',
  'group.consumer.min.heartbeat.interval.ms': '100',
  'group.consumer.min.session.timeout.ms': '1000',
  'offsets.retention.minutes': '1',
  'offsets.retention.check.interval.ms': '500',
};

/**
 * For a classic group's first member under those settings. A dynamic member joins in two calls, and between them the
 * check for expiry may delete its group as empty.
 */
export const FOUNDER = { groupInstanceId: 'founder' };
