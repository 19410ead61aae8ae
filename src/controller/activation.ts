/**
 * Controller activation: computes the records that the embedded controller writes at each start, before it
 * serves any request. Kafka's counterpart is ActivationRecordsGenerator.
 *
 * A metadata transaction (KIP-868) that a crash left open is always aborted. The other records depend on what
 * the data directory holds:
 *
 * - A new directory gets its feature levels, or the bootstrap records of `kafka-storage.sh format`.
 * - Partitions without a metadata log get generated metadata (see adoption.ts).
 * - A single broker that opens a directory of a larger cluster becomes the only replica of every partition,
 *   and the other brokers are unregistered.
 *
 * Activation also refuses to start on a directory that Ottla would harm by writing to it. Most of these
 * checks are skipped with `--from`, which never writes to the original directory.
 */
import { dirname, join } from 'node:path';
import type { BrokerConfig } from '../config/broker-config.ts';
import { UserError } from '../host/errors.ts';
import { ELIGIBLE_LEADERS_FEATURE, INITIAL_FEATURES } from '../metadata/features.ts';
import {
  type MetadataImage,
  NO_ELIGIBLE_LEADERS,
  NO_LEADER,
  type PartitionState,
  UNASSIGNED_DIRECTORY,
} from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { StoredMetadata } from '../metadata/stored.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';
import { DamagedFileError } from '../storage/damage.ts';
import type { LogManager } from '../storage/log-manager.ts';
import { META_PROPERTIES_FILE } from '../storage/meta-properties.ts';
import { partitionName } from '../storage/names.ts';
import { adoptionRecords } from './adoption.ts';

/**
 * The highest partition index that is adopted. Without this limit, an unrelated folder such as
 * `backup-20240101` would become a topic with 20 million partitions.
 */
const MAX_ADOPTED_INDEX = 100_000;

const OR_USE_FROM = 'or open the directory with --from, which changes nothing';

const badDirectory = (message: string): UserError => new UserError('OTTLA_BAD_DIRECTORY', message);

/**
 * Returns the records to write at activation, without writing anything. Throws UserError if serving the
 * directory in place would harm it.
 */
export function activationRecords(
  logManager: LogManager,
  config: BrokerConfig,
  stored: StoredMetadata,
): MetadataRecord[] {
  const { image } = stored;
  if (!config.policies.acceptsPartialDirectory) checkNoLostMetadata(logManager, stored);
  const records = image.isInTransaction ? [metadataRecord('AbortTransactionRecord', {})] : [];
  if (image.metadataVersion === undefined)
    return [...records, ...recordsForEmptyLog(logManager, config, stored)];
  if (config.form === 'local') {
    checkClusterSize(logManager, config, image);
    return records;
  }

  const { nodeId } = logManager;
  if (logManager.isFromZooKeeper === undefined) {
    logManager.context.logger.warn(
      { clusterId: logManager.clusterId },
      'meta.properties is missing, so a new one is created; restore the old file to keep the old cluster id',
    );
  }
  const onOtherBrokers = [...image.topics()]
    .flatMap(({ partitions }) => partitions)
    .filter(({ replicas }) => replicas.some((id) => id !== nodeId));
  if (!config.policies.acceptsPartialDirectory) {
    // A broker's copy of the log may begin after the last election. Only the registrations then show the controllers.
    const controllerIds = stored.controllerIds.has(nodeId) ? [] : stored.controllerIds;
    const otherId = [...stored.voterIds, ...controllerIds, ...(onOtherBrokers[0]?.replicas ?? [])].find(
      (id) => id !== nodeId,
    );
    if (otherId !== undefined) {
      throw badDirectory(
        `${logManager.metadataLogPath} belongs to a cluster with other nodes, such as ${otherId}, and could not rejoin that cluster after Ottla wrote to it; open the directory with --from, which changes nothing.`,
      );
    }
    checkLogDirectoriesPresent(logManager, image);
  }
  for (const partition of onOtherBrokers) records.push(makeSoleReplica(partition, nodeId));
  for (const { brokerId, brokerEpoch } of image.brokers.values()) {
    if (brokerId !== nodeId)
      records.push(metadataRecord('UnregisterBrokerRecord', { brokerId, brokerEpoch }));
  }
  return records;
}

/** Returns the first records of a metadata log that has no `metadata.version` yet. */
function recordsForEmptyLog(
  logManager: LogManager,
  config: BrokerConfig,
  { bootstrap }: StoredMetadata,
): MetadataRecord[] {
  const eligibleLeaders =
    config.form === 'local' ? [{ name: ELIGIBLE_LEADERS_FEATURE, featureLevel: 1 }] : [];
  const levels = [...INITIAL_FEATURES, ...eligibleLeaders].map((feature) =>
    metadataRecord('FeatureLevelRecord', feature),
  );
  const partitions = logManager
    .unopenedPartitions()
    .filter(({ path }) => logManager.context.disk.list(path).length > 0);
  if (partitions.length === 0) return bootstrap.length > 0 ? bootstrap : levels;
  // The directory was formatted for KRaft, so its metadata log has been lost. Kafka would start, and rename
  // every partition directory as stray.
  if (logManager.isFromZooKeeper === false && !config.policies.acceptsPartialDirectory) {
    throw badDirectory(
      `The data directory has partitions, but no metadata in ${logManager.metadataLogPath}; restore that, set metadata.log.dir, ${OR_USE_FROM}.`,
    );
  }
  const implausible = partitions.find(({ index }) => index > MAX_ADOPTED_INDEX);
  if (implausible)
    throw badDirectory(
      `${implausible.path} would be partition ${implausible.index} of a topic; rename it, or move it away.`,
    );
  const afterGap = partitions.find(
    ({ topic, index }) =>
      index > 0 && !isInternalTopic(topic) && !logManager.holds({ topic, index: index - 1 }),
  );
  if (afterGap && !config.policies.acceptsPartialDirectory) {
    throw badDirectory(
      `${afterGap.path} is here without the partition before it, so the directory seems to be one broker of a cluster, and could not rejoin that cluster after Ottla wrote to it; open the directory with --from, which changes nothing.`,
    );
  }
  logManager.context.logger.warn(
    { partitions: partitions.length },
    'Adopting partitions that have no metadata log. Their topic settings were in ZooKeeper or in that log, so they are unknown: ' +
      'each topic gets the defaults, but keeps its records for ever',
  );
  return [...levels, ...adoptionRecords(logManager, config, partitions)];
}

/**
 * Throws if the damaged end of the metadata log may have held the records of a partition that is on disk.
 * After a crash, both a torn tail and the directory of a just-deleted topic are normal. After a clean
 * shutdown, neither is normal, so together they mean that metadata was lost.
 */
function checkNoLostMetadata(logManager: LogManager, { image, tornTail }: StoredMetadata): void {
  if (!tornTail || !logManager.wasClosedCleanly || logManager.isFromZooKeeper !== false) return;
  const unknown = logManager
    .unopenedPartitions()
    .find(({ topic, index }) => !image.topic(topic)?.partitions[index]);
  if (!unknown) return;
  const problem = `the readable metadata ends there, and has no record of ${partitionName(unknown)}`;
  throw new DamagedFileError(
    tornTail.path,
    tornTail.position,
    problem,
    `Restore the file from a copy, or move ${unknown.path} away.`,
  );
}

/**
 * Throws if a local cluster is opened with a different number of brokers than it was created with. Fewer
 * registered brokers are accepted while there is no topic, because the first start may have been interrupted
 * before all brokers had registered. They are also accepted if the last node has a directory, because it was then
 * unregistered.
 */
function checkClusterSize(
  { context }: LogManager,
  { brokerCount, logDirs }: BrokerConfig,
  image: MetadataImage,
): void {
  const topics = [...image.topics()];
  const size = Math.max(0, ...image.brokers.keys());
  const hasLastNode = context.disk.stat(
    join(dirname(logDirs[0]!), `node-${brokerCount}`, META_PROPERTIES_FILE),
  );
  if (size === brokerCount || (size < brokerCount && (topics.length === 0 || hasLastNode))) return;
  throw badDirectory(
    `${dirname(logDirs[0]!)} holds a cluster of ${size}, and not of ${brokerCount}; open it with --brokers ${size} or startCluster({ size: ${size} }), or choose another directory.`,
  );
}

/**
 * Throws if one of the broker's log directories is missing, and a partition is missing too. The broker would
 * otherwise create that partition again, empty, while its records are in the missing directory.
 */
function checkLogDirectoriesPresent(logManager: LogManager, image: MetadataImage): void {
  const knownIds = image.brokers.get(logManager.nodeId)?.logDirs ?? [];
  if (knownIds.every((id) => logManager.directoryIds.includes(id))) return;
  for (const { name: topic, partitions } of image.topics()) {
    const index = partitions.findIndex((_, each) => !logManager.holds({ topic, index: each }));
    if (index === -1) continue;
    throw badDirectory(
      `${partitionName({ topic, index })} is missing, and so is one of the ${knownIds.length} data directories that this broker had; name them all in log.dirs, ${OR_USE_FROM}.`,
    );
  }
}

/** Makes this broker the partition's only replica. The broker is elected leader when it is unfenced. */
function makeSoleReplica(partition: PartitionState, nodeId: number): MetadataRecord {
  const { topicId, partitionId, directories, eligibleLeaderReplicas, lastKnownElr } = partition;
  return metadataRecord('PartitionChangeRecord', {
    topicId,
    partitionId,
    leader: NO_LEADER,
    replicas: [nodeId],
    isr: [nodeId],
    addingReplicas: [],
    removingReplicas: [],
    directories: directories.length > 0 ? [UNASSIGNED_DIRECTORY] : null,
    ...((eligibleLeaderReplicas ?? lastKnownElr) && NO_ELIGIBLE_LEADERS),
  });
}
