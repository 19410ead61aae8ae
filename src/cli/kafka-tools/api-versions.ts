/** `kafka-broker-api-versions`. Unlike the other tools it does not wait for a broker, and neither does Kafka's. */
import { ApiVersions, type ApiVersion } from '../../protocol/messages/api-versions.ts';
import { onlyEntry } from '../../client/errors.ts';
import { UserError } from '../../host/errors.ts';
import { Admin } from './admin.ts';
import { CONNECTION_OPTIONS, Options } from './options.ts';
import type { Tool } from './tool.ts';

/** The requests that Kafka 4.4.0's client can send to a broker, by key, with the highest version that it can send. */
const CLIENT_APIS: Readonly<Record<number, readonly [name: string, maxVersion: number]>> = {
  0: ['Produce', 13],
  1: ['Fetch', 18],
  2: ['ListOffsets', 11],
  3: ['Metadata', 13],
  8: ['OffsetCommit', 10],
  9: ['OffsetFetch', 10],
  10: ['FindCoordinator', 6],
  11: ['JoinGroup', 9],
  12: ['Heartbeat', 4],
  13: ['LeaveGroup', 5],
  14: ['SyncGroup', 5],
  15: ['DescribeGroups', 6],
  16: ['ListGroups', 5],
  17: ['SaslHandshake', 1],
  18: ['ApiVersions', 5],
  19: ['CreateTopics', 7],
  20: ['DeleteTopics', 6],
  21: ['DeleteRecords', 2],
  22: ['InitProducerId', 5],
  23: ['OffsetForLeaderEpoch', 4],
  24: ['AddPartitionsToTxn', 5],
  25: ['AddOffsetsToTxn', 4],
  26: ['EndTxn', 5],
  27: ['WriteTxnMarkers', 2],
  28: ['TxnOffsetCommit', 6],
  29: ['DescribeAcls', 3],
  30: ['CreateAcls', 3],
  31: ['DeleteAcls', 3],
  32: ['DescribeConfigs', 4],
  33: ['AlterConfigs', 2],
  34: ['AlterReplicaLogDirs', 2],
  35: ['DescribeLogDirs', 5],
  36: ['SaslAuthenticate', 2],
  37: ['CreatePartitions', 3],
  38: ['CreateDelegationToken', 3],
  39: ['RenewDelegationToken', 2],
  40: ['ExpireDelegationToken', 2],
  41: ['DescribeDelegationToken', 3],
  42: ['DeleteGroups', 3],
  43: ['ElectLeaders', 2],
  44: ['IncrementalAlterConfigs', 1],
  45: ['AlterPartitionReassignments', 1],
  46: ['ListPartitionReassignments', 0],
  47: ['OffsetDelete', 0],
  48: ['DescribeClientQuotas', 1],
  49: ['AlterClientQuotas', 1],
  50: ['DescribeUserScramCredentials', 0],
  51: ['AlterUserScramCredentials', 0],
  55: ['DescribeQuorum', 2],
  57: ['UpdateFeatures', 2],
  60: ['DescribeCluster', 2],
  61: ['DescribeProducers', 0],
  64: ['UnregisterBroker', 0],
  65: ['DescribeTransactions', 0],
  66: ['ListTransactions', 2],
  68: ['ConsumerGroupHeartbeat', 1],
  69: ['ConsumerGroupDescribe', 1],
  71: ['GetTelemetrySubscriptions', 0],
  72: ['PushTelemetry', 0],
  74: ['ListConfigResources', 1],
  75: ['DescribeTopicPartitions', 0],
  76: ['ShareGroupHeartbeat', 1],
  77: ['ShareGroupDescribe', 1],
  78: ['ShareFetch', 2],
  79: ['ShareAcknowledge', 2],
  80: ['AddRaftVoter', 1],
  81: ['RemoveRaftVoter', 0],
  83: ['InitializeShareGroupState', 0],
  84: ['ReadShareGroupState', 0],
  85: ['WriteShareGroupState', 1],
  86: ['DeleteShareGroupState', 0],
  87: ['ReadShareGroupStateSummary', 1],
  88: ['StreamsGroupHeartbeat', 1],
  89: ['StreamsGroupDescribe', 1],
  90: ['DescribeShareGroupOffsets', 1],
  91: ['AlterShareGroupOffsets', 0],
  92: ['DeleteShareGroupOffsets', 0],
  93: ['StreamsGroupTopologyDescriptionUpdate', 0],
  94: ['UnregisterController', 0],
};

function describeApi(key: number, served: ApiVersion | undefined): string {
  const [name, clientMaxVersion] = CLIENT_APIS[key] ?? ['UNKNOWN'];
  if (!served) return `${name}(${key}): UNSUPPORTED`;
  const { minVersion, maxVersion } = served;
  const range = `${name}(${key}): ${minVersion === maxVersion ? '' : `${minVersion} to `}${maxVersion}`;
  if (clientMaxVersion === undefined) return range;
  if (clientMaxVersion < minVersion) return `${range} [unusable: node too new]`;
  return `${range} [usable: ${Math.min(maxVersion, clientMaxVersion)}]`;
}

function describeApis(apiKeys: readonly ApiVersion[]): string[] {
  const served = new Map(apiKeys.map((each) => [each.apiKey, each]));
  const keys = [...new Set([...Object.keys(CLIENT_APIS).map(Number), ...served.keys()])].sort(
    (a, b) => a - b,
  );
  return keys.map((key) => `\t${describeApi(key, served.get(key))}${key === keys.at(-1) ? '' : ','}`);
}

export const apiVersions: Tool = async (args, streams) => {
  const cluster = await new Admin(new Options(args, { valued: CONNECTION_OPTIONS }), streams).connect();
  const { brokers } = await cluster.metadata([]);
  for (const [index, connection] of cluster.brokers().entries()) {
    const { host, port, nodeId, rack } = onlyEntry(brokers.slice(index));
    const node = `${host}:${port} (id: ${nodeId} rack: ${rack} isFenced: false)`;
    try {
      const { apiKeys } = await connection.call(ApiVersions, {}, 0);
      for (const line of [`${node} -> (`, ...describeApis(apiKeys), ')']) streams.print(line);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // Kafka's tool still exits with 0, so a health check passes although only the host can reach the advertised address.
      streams.print(`${node} -> ERROR: ${error.message}`);
    }
  }
};
