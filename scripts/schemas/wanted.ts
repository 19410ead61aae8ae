/** Which of Kafka's schemas become tables. Add a name here, then run `npm run schemas`. */

/** Each API gets its own file, with its request and its response. */
export const APIS = `
  ApiVersions Metadata Produce Fetch ListOffsets InitProducerId
  OffsetCommit OffsetFetch FindCoordinator JoinGroup SyncGroup Heartbeat LeaveGroup
  DescribeGroups ListGroups DeleteGroups CreateTopics DeleteTopics DescribeConfigs DescribeCluster
  DeleteRecords BrokerRegistration BrokerHeartbeat AllocateProducerIds FetchSnapshot
  AddPartitionsToTxn AddOffsetsToTxn EndTxn TxnOffsetCommit WriteTxnMarkers
  DescribeProducers DescribeTransactions ListTransactions
  ConsumerGroupHeartbeat ConsumerGroupDescribe OffsetDelete
  CreatePartitions AlterConfigs IncrementalAlterConfigs ListConfigResources DescribeTopicPartitions
  DescribeLogDirs OffsetForLeaderEpoch DescribeQuorum ListPartitionReassignments DescribeAcls
  AlterPartitionReassignments UpdateFeatures
  SaslHandshake SaslAuthenticate CreateAcls DeleteAcls DescribeUserScramCredentials AlterUserScramCredentials
  DescribeClientQuotas AlterClientQuotas
  AlterPartition ElectLeaders Envelope AssignReplicasToDirs UnregisterBroker
  UnregisterController AddRaftVoter RemoveRaftVoter
  ShareGroupHeartbeat ShareGroupDescribe ShareFetch ShareAcknowledge
  DescribeShareGroupOffsets AlterShareGroupOffsets DeleteShareGroupOffsets
  InitializeShareGroupState ReadShareGroupState WriteShareGroupState DeleteShareGroupState ReadShareGroupStateSummary
  StreamsGroupHeartbeat StreamsGroupDescribe StreamsGroupTopologyDescriptionUpdate
  CreateDelegationToken RenewDelegationToken ExpireDelegationToken DescribeDelegationToken
  AlterReplicaLogDirs GetTelemetrySubscriptions PushTelemetry
`;

/** Stored and embedded records, by the file that holds them. */
export const RECORDS = {
  'metadata-records': `
    RegisterBrokerRecord UnregisterBrokerRecord BrokerRegistrationChangeRecord FenceBrokerRecord
    UnfenceBrokerRecord TopicRecord PartitionRecord PartitionChangeRecord RemoveTopicRecord ConfigRecord
    FeatureLevelRecord ProducerIdsRecord BeginTransactionRecord EndTransactionRecord AbortTransactionRecord
    ClearElrRecord NoOpRecord AccessControlEntryRecord RemoveAccessControlEntryRecord ClientQuotaRecord
    UserScramCredentialRecord RemoveUserScramCredentialRecord DelegationTokenRecord RemoveDelegationTokenRecord
  `,
  'carried-metadata-records': `
    RegisterControllerRecord UnregisterControllerRecord ZkMigrationStateRecord
  `,
  principal: 'DefaultPrincipalData',
  'quorum-records': 'LeaderChangeMessage SnapshotHeaderRecord SnapshotFooterRecord',
  'group-records': `
    LegacyOffsetCommitKey LegacyOffsetCommitValue OffsetCommitKey OffsetCommitValue
    GroupMetadataKey GroupMetadataValue
  `,
  'consumer-protocol': 'ConsumerProtocolSubscription',
  'consumer-assignment': 'ConsumerProtocolAssignment',
  'transaction-records': 'TransactionLogKey TransactionLogValue',
  'consumer-group-records': `
    ConsumerGroupMetadataKey ConsumerGroupMetadataValue ConsumerGroupPartitionMetadataKey
    ConsumerGroupPartitionMetadataValue ConsumerGroupMemberMetadataKey ConsumerGroupMemberMetadataValue
    ConsumerGroupTargetAssignmentMetadataKey ConsumerGroupTargetAssignmentMetadataValue
    ConsumerGroupTargetAssignmentMemberKey ConsumerGroupTargetAssignmentMemberValue
    ConsumerGroupCurrentMemberAssignmentKey ConsumerGroupCurrentMemberAssignmentValue
    ConsumerGroupRegularExpressionKey ConsumerGroupRegularExpressionValue
  `,
  // Only `ottla dump` reads the rest. They have files of their own, so that a broker's start does not load them.
  'voter-records': 'KRaftVersionRecord VotersRecord',
  'share-state-records': 'ShareSnapshotKey ShareSnapshotValue ShareUpdateKey ShareUpdateValue',
  'share-group-records': `
    ShareGroupMemberMetadataKey ShareGroupMemberMetadataValue ShareGroupMetadataKey ShareGroupMetadataValue
    ShareGroupTargetAssignmentMetadataKey ShareGroupTargetAssignmentMetadataValue
    ShareGroupTargetAssignmentMemberKey ShareGroupTargetAssignmentMemberValue
    ShareGroupCurrentMemberAssignmentKey ShareGroupCurrentMemberAssignmentValue
    ShareGroupStatePartitionMetadataKey ShareGroupStatePartitionMetadataValue
  `,
  'streams-group-records': `
    StreamsGroupMetadataKey StreamsGroupMetadataValue StreamsGroupMemberMetadataKey
    StreamsGroupMemberMetadataValue StreamsGroupTargetAssignmentMetadataKey
    StreamsGroupTargetAssignmentMetadataValue StreamsGroupTargetAssignmentMemberKey
    StreamsGroupTargetAssignmentMemberValue StreamsGroupCurrentMemberAssignmentKey
    StreamsGroupCurrentMemberAssignmentValue StreamsGroupTopologyKey StreamsGroupTopologyValue
  `,
};
