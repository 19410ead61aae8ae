import { boolean, int, long } from '../definition.ts';

/** The supported settings that matter mainly when there are several brokers. */
export const REPLICATION_SETTINGS = {
  'add.partitions.to.txn.retry.backoff.max.ms': int('100', { min: 0 }),
  'add.partitions.to.txn.retry.backoff.ms': int('20', { min: 1 }),
  'auto.leader.rebalance.enable': boolean('true'),
  'broker.heartbeat.interval.ms': int('2000'),
  'broker.session.timeout.ms': int('9000'),
  'controller.quorum.request.timeout.ms': int('2000', { min: 0 }),
  'initial.broker.registration.timeout.ms': int('60000'),
  'leader.imbalance.check.interval.seconds': long('300', { min: 1 }),
  'min.insync.replicas': int('1', { min: 1, dynamic: true }),
  'offsets.commit.timeout.ms': int('5000', { min: 1 }),
  'replica.fetch.backoff.ms': int('1000', { min: 0 }),
  'replica.fetch.max.bytes': int('1048576', { min: 0 }),
  'replica.fetch.min.bytes': int('1'),
  'replica.fetch.response.max.bytes': int('10485760', { min: 0 }),
  'replica.fetch.wait.max.ms': int('500'),
  'replica.high.watermark.checkpoint.interval.ms': long('5000'),
  'replica.lag.time.max.ms': long('30000'),
  'request.timeout.ms': int('30000'),
  'unclean.leader.election.enable': boolean('false', { dynamic: true }),
};
