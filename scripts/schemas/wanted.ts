/** Which of Kafka's schemas become tables. Add a name here, then run `npm run schemas`. */

/** Each gets a file of its own, with its request and its response. */
export const APIS = `
  ApiVersions Metadata Produce Fetch ListOffsets InitProducerId
  OffsetCommit OffsetFetch FindCoordinator JoinGroup SyncGroup Heartbeat LeaveGroup
  DescribeGroups ListGroups DeleteGroups CreateTopics DeleteTopics DescribeConfigs DescribeCluster
  BrokerRegistration BrokerHeartbeat AllocateProducerIds
`;

/** Stored and embedded records, by the file that holds them. */
export const RECORDS = {
  'metadata-records': `
    RegisterBrokerRecord UnregisterBrokerRecord BrokerRegistrationChangeRecord FenceBrokerRecord
    UnfenceBrokerRecord TopicRecord PartitionRecord PartitionChangeRecord RemoveTopicRecord ConfigRecord
    FeatureLevelRecord ProducerIdsRecord BeginTransactionRecord EndTransactionRecord AbortTransactionRecord
  `,
  'group-records': `
    LegacyOffsetCommitKey LegacyOffsetCommitValue OffsetCommitKey OffsetCommitValue
    GroupMetadataKey GroupMetadataValue
  `,
  'consumer-protocol': 'ConsumerProtocolSubscription',
};
