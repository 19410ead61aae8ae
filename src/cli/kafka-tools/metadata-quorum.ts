/** `kafka-metadata-quorum describe --status`, which KRaft compose files use as a health check. */
import { onlyEntry, throwIfError } from '../../client/errors.ts';
import { formatAddress } from '../../config/listeners.ts';
import { DescribeQuorum, type Node, type ReplicaState } from '../../protocol/messages/describe-quorum.ts';
import { Metadata } from '../../protocol/messages/metadata.ts';
import { ZERO_UUID } from '../../protocol/uuid.ts';
import { Admin } from './admin.ts';
import { CONNECTION_OPTIONS, Options } from './options.ts';
import { type Tool, ToolError, USE_KAFKAS_TOOL } from './tool.ts';

const LABEL_WIDTH = 24;

function formatReplicas(replicas: readonly ReplicaState[], nodes: readonly Node[]): string {
  const objects = replicas.map(({ replicaId, replicaDirectoryId }) => {
    const endpoints = (nodes.find(({ nodeId }) => nodeId === replicaId)?.listeners ?? []).map(
      ({ name, host, port }) => `"${name}://${formatAddress(host, port)}"`,
    );
    const fields = [`"id": ${replicaId}`];
    if (replicaDirectoryId !== ZERO_UUID) fields.push(`"directoryId": "${replicaDirectoryId}"`);
    if (endpoints.length > 0) fields.push(`"endpoints": [${endpoints.join(', ')}]`);
    return `{${fields.join(', ')}}`;
  });
  return `[${objects.join(', ')}]`;
}

/** Returns -1 if either time is unknown. */
function lagTimeMs(leader: ReplicaState, follower: ReplicaState): bigint {
  if (follower === leader) return 0n;
  const isKnown = leader.lastCaughtUpTimestamp >= 0 && follower.lastCaughtUpTimestamp >= 0;
  return isKnown ? leader.lastCaughtUpTimestamp - follower.lastCaughtUpTimestamp : -1n;
}

export const metadataQuorum: Tool = async (args, streams) => {
  const options = new Options(args, { switches: ['status'], valued: CONNECTION_OPTIONS });
  if (options.positionals.join(' ') !== 'describe' || !options.has('status'))
    throw new ToolError(
      `In Ottla's image, the only command is describe --status; for another, ${USE_KAFKAS_TOOL}.`,
    );
  const status = await new Admin(options, streams).call('describeMetadataQuorum', async (broker) => {
    const topics = [{ topicName: '__cluster_metadata', partitions: [{ partitionIndex: 0 }] }];
    const response = await broker.call(DescribeQuorum, { topics });
    throwIfError('describe the quorum', response);
    const quorum = onlyEntry(onlyEntry(response.topics).partitions);
    throwIfError('describe the quorum', quorum);
    const voters = quorum.currentVoters;
    const leader = onlyEntry(voters.filter(({ replicaId }) => replicaId === quorum.leaderId));
    const slowest = voters.reduce((one, other) => (other.logEndOffset < one.logEndOffset ? other : one));
    return {
      ClusterId: (await broker.call(Metadata, { topics: [] })).clusterId,
      LeaderId: quorum.leaderId,
      LeaderEpoch: quorum.leaderEpoch,
      HighWatermark: quorum.highWatermark,
      MaxFollowerLag: leader.logEndOffset - slowest.logEndOffset,
      MaxFollowerLagTimeMs: lagTimeMs(leader, slowest),
      CurrentVoters: formatReplicas(voters, response.nodes),
      CurrentObservers: formatReplicas(quorum.observers, response.nodes),
    };
  });
  for (const [label, value] of Object.entries(status))
    streams.print(`${`${label}:`.padEnd(LABEL_WIDTH)}${value}`);
};
