import { boolean, type Definition, int, list, long, string } from '../definition.ts';

/**
 * The group settings of Kafka 4.4.0. If the broker has a setting `group.<name>`, that setting gives the default, and
 * its `min.` and `max.` variants give the bounds.
 */
export const GROUP_SETTINGS: Readonly<Record<string, Definition>> = {
  'consumer.assignment.interval.ms': int('1000', { min: 0 }),
  'consumer.assignor.offload.enable': boolean('true', { internal: true }),
  'consumer.heartbeat.interval.ms': int('5000', { min: 1 }),
  'consumer.session.timeout.ms': int('45000', { min: 1 }),
  'errors.deadletterqueue.copy.record.enable': boolean('false'),
  'errors.deadletterqueue.topic.name': string(''),
  'share.assignment.interval.ms': int('1000', { min: 0 }),
  'share.assignor.offload.enable': boolean('true', { internal: true }),
  'share.auto.offset.reset': string('latest'),
  'share.delivery.count.limit': int('5', { min: 2 }),
  'share.heartbeat.interval.ms': int('5000', { min: 1 }),
  'share.isolation.level': string('read_uncommitted', { choices: ['read_committed', 'read_uncommitted'] }),
  'share.partition.max.record.locks': int('2000', { min: 100 }),
  'share.record.lock.duration.ms': int('30000', { min: 1000 }),
  'share.renew.acknowledge.enable': boolean('true'),
  'share.session.timeout.ms': int('45000', { min: 1 }),
  'streams.acceptable.recovery.lag': long('10000', { min: 0, internal: true }),
  'streams.assignment.interval.ms': int('1000', { min: 0 }),
  'streams.assignor.name': string(null),
  'streams.assignor.offload.enable': boolean('true', { internal: true }),
  'streams.heartbeat.interval.ms': int('5000', { min: 1 }),
  'streams.initial.rebalance.delay.ms': int('3000', { min: 0 }),
  'streams.num.standby.replicas': int('0', { min: 0 }),
  'streams.num.warmup.replicas': int('2', { min: 0, internal: true }),
  'streams.rack.aware.assignment.tags': list(''),
  'streams.session.timeout.ms': int('45000', { min: 1 }),
  'streams.task.offset.interval.ms': int('60000', { min: 1, internal: true }),
};
