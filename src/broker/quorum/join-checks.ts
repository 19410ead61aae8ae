/**
 * The checks that a broker makes before it registers with Kafka's controllers, whose own errors do not name the cause.
 */
import type { BrokerConfig } from '../../config/broker-config.ts';
import { formatAddress } from '../../config/listeners.ts';
import type { ControllerAddress } from '../../config/quorum.ts';
import { escapeControls } from '../../host/wording.ts';
import { type ActiveController, metadataFetch } from '../../controller-client/quorum/active-controller.ts';
import { UserError } from '../../host/errors.ts';
import { SUPPORTED_FEATURES } from '../../metadata/features.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import { unreachableError } from '../../network/channel.ts';
import { ErrorCode, errorNameOf } from '../../protocol/errors.ts';
import { DescribeCluster } from '../../protocol/messages/describe-cluster.ts';
import { DescribeQuorum } from '../../protocol/messages/describe-quorum.ts';
import { Fetch } from '../../protocol/messages/fetch.ts';
import { METADATA_TOPIC } from '../../protocol/topic-name.ts';
import type { LogManager } from '../../storage/log-manager.ts';

/** The endpoint type with which DescribeCluster asks about controllers (KIP-919). */
const CONTROLLER_ENDPOINTS = 2;

const refused = (message: string): UserError =>
  new UserError('OTTLA_REFUSED_BY_CLUSTER', escapeControls(message));

/**
 * Checks the broker's cluster id against the controllers', or adopts their id if the broker has none. A known id is
 * checked with a Fetch, which fails with INCONSISTENT_CLUSTER_ID if the id is wrong. That works for every broker,
 * whereas a controller answers DescribeCluster only for a user who may alter the cluster.
 */
export async function resolveClusterId(
  active: ActiveController,
  logManager: LogManager,
  config: BrokerConfig,
  label: string,
): Promise<void> {
  if (logManager.knowsClusterId) {
    const request = { ...metadataFetch({ lastFetchedEpoch: 0 }, 1), clusterId: logManager.clusterId };
    if ((await active.call(Fetch, request)).errorCode !== ErrorCode.INCONSISTENT_CLUSTER_ID) return;
  }
  const { errorCode, clusterId } = await active.call(DescribeCluster, { endpointType: CONTROLLER_ENDPOINTS });
  if (logManager.knowsClusterId) {
    const controllersId = errorCode ? 'another' : `the cluster id ${clusterId}`;
    const isFormatted = logManager.isFromZooKeeper !== undefined;
    const [source, fix] = isFormatted
      ? [`${config.logDirs[0]} has`, 'give this broker a directory of that cluster, or an empty one']
      : ['CLUSTER_ID gives', 'correct it'];
    throw refused(
      `${source} the cluster id ${logManager.clusterId}, but the controllers have ${controllersId}; check ${label}, or ${fix}.`,
    );
  }
  // A new quorum also returns UNSUPPORTED_VERSION until it has written its first records. So this throws an error that
  // makes the caller retry.
  if (errorCode === ErrorCode.UNSUPPORTED_VERSION)
    throw unreachableError(
      'The controllers do not tell their cluster id; below metadata.version 3.7, set CLUSTER_ID.',
    );
  if (errorCode || !/^[!-~]+$/.test(clusterId) || clusterId.includes('\\')) {
    throw refused(
      `The controllers tell this broker no usable cluster id (${errorNameOf(errorCode)}); set CLUSTER_ID, or format the directory with kafka-storage.sh.`,
    );
  }
  logManager.learnClusterId(clusterId);
}

/**
 * Refuses a node id that a controller has. Kafka's controllers would let a broker register under one of their own ids.
 */
export async function checkNodeId(
  active: ActiveController,
  nodeId: number,
  controllers: readonly ControllerAddress[],
): Promise<void> {
  const topics = [{ topicName: METADATA_TOPIC, partitions: [{ partitionIndex: 0 }] }];
  // If this broker's user may not describe the cluster, the response lists no voters.
  const voters =
    (await active.call(DescribeQuorum, { topics })).topics[0]?.partitions[0]?.currentVoters ?? [];
  const ids = [await active.term(), ...controllers].map((each) => each.nodeId);
  if (ids.includes(nodeId) || voters.some(({ replicaId }) => replicaId === nodeId))
    throw refused(`A controller has the node id ${nodeId}; set node.id to one that no other node has.`);
}

/** Throws UserError if the cluster has finalized a feature level (KIP-584) above what Ottla supports. */
export function checkFeatures(image: MetadataImage, [first]: readonly ControllerAddress[]): void {
  if (image.metadataVersion === undefined)
    throw unreachableError('The controllers have not written their first records.');
  const unsupported = [...image.features].flatMap(([name, level]) => {
    const max = SUPPORTED_FEATURES.get(name)?.max ?? 0;
    return level > max ? [{ name, level, max }] : [];
  });
  if (unsupported.length === 0 || !first) return;
  const found = unsupported.map(({ name, level }) => `${name}=${level}`).join(' and ');
  if (unsupported.some(({ name }) => name === 'metadata.version')) {
    throw refused(
      `The cluster has finalized ${found}, which is newer than Kafka 4.4's; use a newer Ottla, or give --release-version 4.4 to kafka-storage.sh format for a new cluster.`,
    );
  }
  const flags = unsupported.map(({ name, max }) => `--feature ${name}=${max}`).join(' ');
  throw refused(
    `The cluster has finalized ${found}, which Ottla lacks; if no client uses that, run kafka-features.sh --bootstrap-controller ${formatAddress(first.host, first.port)} downgrade ${flags}, or give the same --feature flags to kafka-storage.sh format for a new cluster.`,
  );
}
