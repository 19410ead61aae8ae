/** Cleaning, retention and the expiry of producers all run many times a second. */
export const EAGER_CLEANING = {
  'log.cleaner.backoff.ms': '20',
  // Kafka zeroes the whole map before each pass.
  'log.cleaner.dedupe.buffer.size': `${2 ** 21}`,
  'log.initial.task.delay.ms': '0',
  'log.retention.check.interval.ms': '20',
  'producer.id.expiration.check.interval.ms': '20',
};

/** Neither the cleaner nor retention runs. */
export const NO_CLEANING = {
  'log.cleaner.enable': 'false',
  'log.initial.task.delay.ms': '86400000',
};
