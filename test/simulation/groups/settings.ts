import { SHARE_STATE_TOPIC, TRANSACTIONS_TOPIC } from '../../../src/protocol/topic-name.ts';

export const QUEUE = 'queue';
export const DEAD_LETTERS = 'dlq.queue';
export const SHARE_GROUP = 'workers';
export const STREAMS_GROUP = 'app';
export const REPARTITION_TOPIC = 'app-repartition';
export const CHANGELOG_TOPIC = 'app-changelog';
/** The topics that the groups' clients create, or make the broker create. */
export const GROUP_TOPICS = [
  QUEUE,
  DEAD_LETTERS,
  REPARTITION_TOPIC,
  CHANGELOG_TOPIC,
  SHARE_STATE_TOPIC,
  TRANSACTIONS_TOPIC,
];

/** This is the shortest lock that Kafka allows. */
export const LOCK_MS = 1000;
export const DELIVERY_LIMIT = 3;
const SESSION_MS = 1500;

/** Broker settings under which locks and sessions end, and share state is snapshotted and pruned, within a seed. */
export const GROUP_BROKER_SETTINGS = {
  ...Object.fromEntries(
    ['share', 'streams'].flatMap((type) => [
      [`group.${type}.assignment.interval.ms`, 100],
      [`group.${type}.heartbeat.interval.ms`, 200],
      [`group.${type}.min.heartbeat.interval.ms`, 200],
      [`group.${type}.min.session.timeout.ms`, SESSION_MS],
      [`group.${type}.session.timeout.ms`, SESSION_MS],
    ]),
  ),
  'group.share.delivery.count.limit': DELIVERY_LIMIT,
  'group.share.initialize.retry.interval.ms': 500,
  'group.share.min.record.lock.duration.ms': LOCK_MS,
  'group.share.record.lock.duration.ms': LOCK_MS,
  'group.streams.initial.rebalance.delay.ms': 100,
  'group.streams.num.standby.replicas': 1,
  'share.coordinator.cold.partition.snapshot.interval.ms': 2000,
  'share.coordinator.snapshot.update.records.per.snapshot': 4,
  'share.coordinator.state.topic.num.partitions': 1,
  'share.coordinator.state.topic.prune.interval.ms': 700,
  'share.coordinator.state.topic.segment.bytes': 1 << 20,
  'transaction.state.log.num.partitions': 1,
};

/** A segment of `__consumer_offsets` must hold the batch that a join to the Streams group writes. */
export const MIN_OFFSETS_SEGMENT_BYTES = 3000;

export const DEAD_LETTER_TOPIC_SETTINGS = { 'errors.deadletterqueue.group.enable': 'true' };
