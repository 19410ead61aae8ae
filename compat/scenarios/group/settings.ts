/** One set for the group scenarios that need other settings, because each distinct set costs a start of Kafka. */
export const GROUP_SETTINGS = {
  'group.max.size': '2',
  'offsets.retention.minutes': '1',
  'offsets.retention.check.interval.ms': '500',
};
