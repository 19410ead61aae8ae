/**
 * Lists that Kafka fills from a hash table or in the order that work ends, with the fields that identify an item.
 * Every other list must be in Kafka's order.
 */
export const UNORDERED: Readonly<Record<string, readonly string[]>> = {
  'ApiVersions.apiKeys': ['apiKey'],
  'ApiVersions.supportedFeatures': ['name'],
  'ApiVersions.finalizedFeatures': ['name'],
  'Metadata.topics': ['name', 'topicId'],
  'Metadata.topics.partitions': ['partitionIndex'],
  'Produce.responses': ['name', 'topicId'],
  'Produce.responses.partitionResponses': ['index'],
  'ListOffsets.topics': ['name'],
  'ListOffsets.topics.partitions': ['partitionIndex'],
  'CreateTopics.topics': ['name'],
  'CreateTopics.topics.configs': ['name'],
  'DeleteTopics.responses': ['name', 'topicId'],
  'DeleteRecords.topics': ['name'],
  'DeleteRecords.topics.partitions': ['partitionIndex'],
  'DescribeConfigs.results.configs': ['name'],
  'JoinGroup.members': ['memberId'],
  'DescribeGroups.groups': ['groupId'],
  'DescribeGroups.groups.members': ['memberId'],
  'ListGroups.groups': ['groupId'],
  'DeleteGroups.results': ['groupId'],
  'OffsetCommit.topics': ['name', 'topicId'],
  'OffsetCommit.topics.partitions': ['partitionIndex'],
  'OffsetFetch.topics': ['name'],
  'OffsetFetch.topics.partitions': ['partitionIndex'],
  'OffsetFetch.groups.topics': ['name', 'topicId'],
  'OffsetFetch.groups.topics.partitions': ['partitionIndex'],
};
