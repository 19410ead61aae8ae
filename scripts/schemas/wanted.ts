/** Which of Kafka's schemas become tables. Add a name here, then run `npm run schemas`. */

/** Each gets a file of its own, with its request and its response. */
export const APIS = `
  ApiVersions Metadata Produce Fetch ListOffsets InitProducerId
  OffsetCommit OffsetFetch FindCoordinator JoinGroup SyncGroup Heartbeat LeaveGroup
  DescribeGroups ListGroups DeleteGroups CreateTopics DeleteTopics DescribeConfigs DescribeCluster
  DeleteRecords BrokerRegistration BrokerHeartbeat AllocateProducerIds FetchSnapshot
`;

/** Stored and embedded records, by the file that holds them. */
export const RECORDS = {
  'metadata-records': `
    RegisterBrokerRecord UnregisterBrokerRecord BrokerRegistrationChangeRecord FenceBrokerRecord
    UnfenceBrokerRecord TopicRecord PartitionRecord PartitionChangeRecord RemoveTopicRecord ConfigRecord
    FeatureLevelRecord ProducerIdsRecord BeginTransactionRecord EndTransactionRecord AbortTransactionRecord
    ClearElrRecord NoOpRecord
  `,
  'carried-metadata-records': `
    AccessControlEntryRecord RemoveAccessControlEntryRecord ClientQuotaRecord DelegationTokenRecord
    RemoveDelegationTokenRecord UserScramCredentialRecord RemoveUserScramCredentialRecord
    RegisterControllerRecord UnregisterControllerRecord ZkMigrationStateRecord
  `,
  'quorum-records': 'LeaderChangeMessage SnapshotHeaderRecord SnapshotFooterRecord',
  'group-records': `
    LegacyOffsetCommitKey LegacyOffsetCommitValue OffsetCommitKey OffsetCommitValue
    GroupMetadataKey GroupMetadataValue
  `,
  'consumer-protocol': 'ConsumerProtocolSubscription',
};
