/** What each broker setting does, except for those of security and those that give a default to topics or groups. */
export const BROKER_LINES: Readonly<Record<string, string>> = {
  'add.partitions.to.txn.retry.backoff.max.ms':
    "How long a transactional write waits in all for the producer's previous transaction to end.",
  'add.partitions.to.txn.retry.backoff.ms':
    'The pause between two tries to add a partition while the previous transaction is ending.',
  'advertised.listeners': 'The address that clients are told to use for each listener.',
  'alter.log.dirs.replication.quota.window.num':
    'The number of windows over which the rate of moves between log directories is measured.',
  'alter.log.dirs.replication.quota.window.size.seconds':
    'The length of one window over which the rate of moves between log directories is measured.',
  'auto.create.topics.enable': 'Whether a Metadata request may create a topic that does not exist.',
  'auto.leader.rebalance.enable':
    "Whether each partition's first replica gets the lead back once it is in sync.",
  'broker.heartbeat.interval.ms': 'How often a broker of a cluster sends a heartbeat to the controller.',
  'broker.id': 'The older name of node.id.',
  'broker.rack': "The rack of this broker. A partition's replicas are spread over racks.",
  'broker.session.timeout.ms': 'The controller fences a broker after this long without a heartbeat.',
  'client.telemetry.enable':
    'Whether clients are asked to push their metrics, which /metrics then shows. Only Ottla has this setting.',
  'connections.max.idle.ms': 'A connection is closed after this long without a request.',
  'controller.listener.names':
    "The listeners that belong to controllers. Ottla reaches Kafka's controllers by the first.",
  'controller.quorum.bootstrap.servers':
    "The addresses at which this broker first looks for Kafka's controllers.",
  'controller.quorum.request.timeout.ms':
    "How long this broker waits for an answer from one of Kafka's controllers.",
  'controller.quorum.voters': "Kafka's controllers, each as id@host:port.",
  'default.replication.factor': 'The replicas of a new topic that asks for no number.',
  'delete.topic.enable': 'Whether clients may delete topics.',
  'errors.deadletterqueue.auto.create.topics.enable':
    "Whether a share group's topic for dead letters is created if it does not exist.",
  'errors.deadletterqueue.topic.name.prefix': 'The name of a topic for dead letters must start with this.',
  'fetch.max.bytes': 'The most bytes of records in one Fetch response, unless its first batch is larger.',
  'follower.replication.throttled.rate':
    'The bytes a second that this broker may fetch for throttled replicas that are not in sync.',
  'group.consumer.assignors': 'The assignors that consumer groups may choose from. The first is the default.',
  'group.consumer.max.size': 'The most members of a consumer group.',
  'group.consumer.migration.policy':
    'Whether a group with members may change from the classic protocol to the consumer protocol, or back.',
  'group.coordinator.rebalance.protocols': 'The group protocols that this broker serves.',
  'group.initial.rebalance.delay.ms':
    'How long an empty classic group waits for more members before its first rebalance.',
  'group.max.session.timeout.ms': 'The longest session timeout that a member of a classic group may ask for.',
  'group.max.size': 'The most members of a classic group.',
  'group.min.session.timeout.ms':
    'The shortest session timeout that a member of a classic group may ask for.',
  'group.share.assignors': 'The assignor that gives partitions to the members of share groups.',
  'group.share.initialize.retry.interval.ms':
    "How long the coordinator waits before it tries again to set up a share group's partitions.",
  'group.share.max.share.sessions': 'The most share sessions that this broker keeps.',
  'group.share.max.size': 'The most members of a share group.',
  'group.streams.max.size': 'The most members of a Streams group.',
  'group.streams.max.standby.replicas':
    "The highest value that a group's streams.num.standby.replicas may have.",
  'group.streams.max.warmup.replicas':
    "The highest value that a group's streams.num.warmup.replicas may have.",
  'initial.broker.registration.timeout.ms':
    "How long a starting broker tries to join Kafka's controllers before it gives up.",
  'inter.broker.listener.name':
    'The listener by which this broker reaches the other brokers of a Kafka cluster.',
  'leader.imbalance.check.interval.seconds':
    'How often the controller gives partitions back to their first replicas.',
  'leader.replication.throttled.rate':
    'The bytes a second that this broker may send to throttled replicas that are not in sync.',
  'listener.security.protocol.map': 'The security protocol of each listener, by its name.',
  listeners: 'The names and the addresses on which this broker accepts connections.',
  'log.cleaner.backoff.ms': 'The pause between two looks for logs to compact.',
  'log.cleaner.dedupe.buffer.size': 'The most memory that one pass of compaction may use for keys.',
  'log.cleaner.enable': 'Whether compaction runs.',
  'log.dir': 'The data directory, if log.dirs is not set.',
  'log.dir.failure.timeout.ms':
    'The broker stops if it cannot tell the controller of a failed log directory within this time.',
  'log.dirs': "The directories that hold the partitions' logs.",
  'log.flush.offset.checkpoint.interval.ms': 'How often the broker writes down how far each log is synced.',
  'log.flush.scheduler.interval.ms':
    'The default of the topic setting flush.ms, if log.flush.interval.ms is not set.',
  'log.initial.task.delay.ms': 'With --strict, the time from the start until the first check of retention.',
  'log.retention.check.interval.ms': 'How often the broker looks for segments that retention removes.',
  'log.retention.hours':
    'The default of the topic setting retention.ms in hours, if none is set in minutes or milliseconds.',
  'log.retention.minutes':
    'The default of the topic setting retention.ms in minutes, if log.retention.ms is not set.',
  'log.roll.hours': 'The default of the topic setting segment.ms in hours, if log.roll.ms is not set.',
  'max.connections': 'The most connections that this broker accepts.',
  'max.connections.per.ip': 'The most connections from one address.',
  'max.connections.per.ip.overrides': 'Other connection limits for some addresses, each as host:count.',
  'max.incremental.fetch.session.cache.slots': 'The most fetch sessions that this broker keeps.',
  'max.request.partition.size.limit': 'The most partitions in one DescribeTopicPartitions response.',
  'metadata.log.dir': 'The directory that holds the metadata log, if it is not the first of log.dirs.',
  'metadata.log.max.record.bytes.between.snapshots':
    'A metadata snapshot is written after this many bytes of new records.',
  'metadata.log.segment.bytes': 'The size at which the metadata log starts a new segment.',
  'node.id': 'The id of this broker in its cluster.',
  'num.partitions': 'The partitions of a new topic that asks for no number.',
  'offset.metadata.max.bytes': 'The longest metadata that a committed offset may have.',
  'offsets.commit.timeout.ms': "How long a group's write waits for the replicas of __consumer_offsets.",
  'offsets.retention.check.interval.ms':
    'How often the broker looks for committed offsets that have expired.',
  'offsets.retention.minutes':
    'How long committed offsets are kept once their group is empty or no longer reads their topic.',
  'offsets.topic.num.partitions': 'The partitions with which __consumer_offsets is created.',
  'offsets.topic.replication.factor': 'The replicas with which __consumer_offsets is created.',
  'offsets.topic.segment.bytes': 'The segment size with which __consumer_offsets is created.',
  'process.roles':
    "With broker alone, this node joins Kafka's controllers. Otherwise it runs its own controller.",
  'producer.id.expiration.check.interval.ms': 'How often the broker looks for producers that have expired.',
  'producer.id.expiration.ms':
    "A partition forgets a producer's sequence numbers after this long without a write.",
  'queued.max.request.bytes':
    'The most memory that all connections together may hold for requests and responses.',
  'replica.alter.log.dirs.io.max.bytes.per.second':
    'The bytes a second that this broker may copy between its log directories.',
  'replica.fetch.backoff.ms': 'How long a follower waits after a failed fetch.',
  'replica.fetch.max.bytes': 'The most bytes that a follower asks for from one partition.',
  'replica.fetch.min.bytes': "A follower's fetch waits until the leader has this many new bytes.",
  'replica.fetch.response.max.bytes': 'The most bytes that a follower asks for in one fetch.',
  'replica.fetch.wait.max.ms': "The longest time for which a follower's fetch waits for new records.",
  'replica.high.watermark.checkpoint.interval.ms': 'How often the high watermarks are written to disk.',
  'replica.lag.time.max.ms': 'A follower leaves the ISR if it has not caught up for this long.',
  'replica.selector.class':
    "With Kafka's RackAwareReplicaSelector, consumers are sent to a replica in their own rack.",
  'replication.quota.window.num':
    'The number of windows over which the rate of throttled replication is measured.',
  'replication.quota.window.size.seconds':
    'The length of one window over which the rate of throttled replication is measured.',
  'request.timeout.ms': 'How long this broker waits for an answer from another node.',
  'security.inter.broker.protocol':
    'Chooses the listener for other brokers by its protocol, if inter.broker.listener.name is not set.',
  'share.coordinator.cold.partition.snapshot.interval.ms':
    'How often an idle share partition gets a new snapshot, so that its old records can be removed.',
  'share.coordinator.snapshot.update.records.per.snapshot':
    "A share partition's state is written whole after this many updates.",
  'share.coordinator.state.topic.min.isr':
    'The min.insync.replicas with which __share_group_state is created.',
  'share.coordinator.state.topic.num.partitions': 'The partitions with which __share_group_state is created.',
  'share.coordinator.state.topic.prune.interval.ms':
    'How often the records that snapshots have replaced are removed from __share_group_state.',
  'share.coordinator.state.topic.replication.factor':
    'The replicas with which __share_group_state is created.',
  'share.coordinator.state.topic.segment.bytes':
    'The segment size with which __share_group_state is created.',
  'share.coordinator.write.timeout.ms':
    'How long a write of share state waits for the replicas of __share_group_state.',
  'socket.request.max.bytes': 'The largest request. A larger one closes its connection.',
  'telemetry.max.bytes':
    'The most bytes of metrics that a client may push at once, before and after decompression.',
  'transaction.abort.timed.out.transaction.cleanup.interval.ms':
    'How often the broker looks for transactions that have timed out.',
  'transaction.max.timeout.ms': 'The longest transaction timeout that a producer may ask for.',
  'transaction.partition.verification.enable':
    "Whether a transaction's first write to a partition is checked with its coordinator.",
  'transaction.remove.expired.transaction.cleanup.interval.ms':
    'How often the broker looks for transactional ids that have expired.',
  'transaction.state.log.min.isr': 'The min.insync.replicas with which __transaction_state is created.',
  'transaction.state.log.num.partitions': 'The partitions with which __transaction_state is created.',
  'transaction.state.log.replication.factor': 'The replicas with which __transaction_state is created.',
  'transaction.state.log.segment.bytes': 'The segment size with which __transaction_state is created.',
  'transactional.id.expiration.ms': 'A transactional id is forgotten after this long without a transaction.',
};
