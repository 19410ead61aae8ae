/** What each group setting does. The broker settings that give their defaults and bounds reuse these lines. */
export const GROUP_LINES: Readonly<Record<string, string>> = {
  'consumer.assignment.interval.ms': 'The shortest time between two assignments of a consumer group.',
  'consumer.heartbeat.interval.ms': 'How often the members of a consumer group are told to send a heartbeat.',
  'consumer.session.timeout.ms':
    'A member of a consumer group is removed after this long without a heartbeat.',
  'errors.deadletterqueue.copy.record.enable':
    'Whether a dead letter has the key and the value of its record, and not only headers.',
  'errors.deadletterqueue.topic.name':
    'The topic that gets the records which a share group rejects or delivers too often.',
  'share.assignment.interval.ms': 'The shortest time between two assignments of a share group.',
  'share.auto.offset.reset':
    'Where a share group starts in a partition that is new to it: earliest, latest or by_duration:<duration>.',
  'share.delivery.count.limit': 'A share group gives up on a record after this many deliveries.',
  'share.heartbeat.interval.ms': 'How often the members of a share group are told to send a heartbeat.',
  'share.isolation.level':
    'With read_committed, a share group gets no records of open or aborted transactions.',
  'share.partition.max.record.locks':
    'The most records of one partition that a share group may have in flight.',
  'share.record.lock.duration.ms':
    'How long a member of a share group may hold a record before it is delivered again.',
  'share.renew.acknowledge.enable': 'Whether the members of a share group may renew their locks.',
  'share.session.timeout.ms': 'A member of a share group is removed after this long without a heartbeat.',
  'streams.acceptable.recovery.lag':
    "The lag, in records, up to which an instance counts as caught up with a task's state.",
  'streams.assignment.interval.ms': 'The shortest time between two assignments of a Streams group.',
  'streams.assignor.name': 'The assignor that gives out the tasks of a Streams group.',
  'streams.heartbeat.interval.ms': 'How often the members of a Streams group are told to send a heartbeat.',
  'streams.initial.rebalance.delay.ms':
    'How long a new Streams group waits for more members before its first assignment.',
  'streams.num.standby.replicas': 'The number of standby copies of each stateful task.',
  'streams.num.warmup.replicas': 'The most extra copies of tasks that may restore their state at one time.',
  'streams.rack.aware.assignment.tags':
    'The client tags that each member of a Streams group should have. A member that lacks one is told so.',
  'streams.session.timeout.ms': 'A member of a Streams group is removed after this long without a heartbeat.',
  'streams.task.offset.interval.ms':
    'How often the members of a Streams group are told to report the offsets of their tasks.',
};

/** What each setting of a client metrics subscription does. */
export const CLIENT_METRICS_LINES: Readonly<Record<string, string>> = {
  'interval.ms': 'How often a matching client pushes its metrics.',
  match:
    'Selects clients by patterns such as client_id=billing-.*, all of which must match. If it is empty, every client matches.',
  metrics: 'The prefixes of the names of the metrics to push, or * for all.',
};
