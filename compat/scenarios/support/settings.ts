/** One set for all the scenarios that need other settings, because each distinct set costs a start of Kafka. */
export const CHANGED_SETTINGS = {
  'auto.create.topics.enable': 'false',
  'delete.topic.enable': 'false',
  'num.partitions': '3',
  'message.max.bytes': '2000',
  'log.retention.hours': '24',
  'fetch.max.bytes': '1024',
};
