/** What the controller must write before all else, so that this one node can serve what is on its disk. */
import { dirname } from 'node:path';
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
import type { LogStore } from '../storage/log-store.ts';
import { partitionName } from '../storage/names.ts';
import { adoptionRecords } from './adoption.ts';
import { warnOfUnenforced } from './quotas.ts';

/** A stray folder such as `backup-20240101` must not become a topic of that many partitions. */
const MAX_ADOPTED_INDEX = 100_000;

const LOOK_INSTEAD = 'or look at what is there with --from, which changes nothing';

const refuse = (message: string): UserError => new UserError('OTTLA_BAD_DIRECTORY', message);

/** Changes nothing. Throws UserError where serving the directory in place would harm it. */
export function activationRecords(
  store: LogStore,
  config: BrokerConfig,
  stored: StoredMetadata,
): MetadataRecord[] {
  const { image } = stored;
  if (!config.policies.acceptsPartialDirectory) refuseLostTopics(store, stored);
  const records = image.isInTransaction ? [metadataRecord('AbortTransactionRecord', {})] : [];
  if (image.level === undefined) return [...records, ...firstRecords(store, config, stored)];
  if (config.form === 'local') {
    refuseOtherSize(config, image);
    return records;
  }

  const { nodeId } = store;
  const quotaKeys = [...image.quotas.all()].flatMap(({ values }) => [...values.keys()]);
  warnOfUnenforced(quotaKeys, store.context.logger);
  if (store.isFromZooKeeper === undefined) {
    store.context.logger.warn(
      { clusterId: store.clusterId },
      'meta.properties is missing, and is made anew; restore it to keep the old cluster id',
    );
  }
  const shared = [...image.topics()]
    .flatMap(({ partitions }) => partitions)
    .filter(({ replicas }) => replicas.some((id) => id !== nodeId));
  if (!config.policies.acceptsPartialDirectory) {
    const otherId = [...stored.voterIds, ...(shared[0]?.replicas ?? [])].find((id) => id !== nodeId);
    if (otherId !== undefined) {
      throw refuse(
        `${store.metadataLogPath} is of a cluster with other nodes, such as ${otherId}, which it could not rejoin after Ottla wrote to it; open the directory with --from, which changes nothing.`,
      );
    }
    refuseMissingDirectory(store, image);
  }
  for (const partition of shared) records.push(takeOver(partition, nodeId));
  for (const { brokerId, brokerEpoch } of image.brokers.values()) {
    if (brokerId !== nodeId)
      records.push(metadataRecord('UnregisterBrokerRecord', { brokerId, brokerEpoch }));
  }
  return records;
}

function firstRecords(
  store: LogStore,
  config: BrokerConfig,
  { bootstrap }: StoredMetadata,
): MetadataRecord[] {
  const eligibleLeaders =
    config.form === 'local' ? [{ name: ELIGIBLE_LEADERS_FEATURE, featureLevel: 1 }] : [];
  const levels = [...INITIAL_FEATURES, ...eligibleLeaders].map((feature) =>
    metadataRecord('FeatureLevelRecord', feature),
  );
  const partitions = store
    .unopenedPartitions()
    .filter(({ path }) => store.context.disk.list(path).length > 0);
  if (partitions.length === 0) return bootstrap.length > 0 ? bootstrap : levels;
  // Kafka would boot, and set every partition aside as stray.
  if (store.isFromZooKeeper === false && !config.policies.acceptsPartialDirectory) {
    throw refuse(
      `The data directory has partitions, but no metadata in ${store.metadataLogPath}; restore that, set metadata.log.dir, ${LOOK_INSTEAD}.`,
    );
  }
  const odd = partitions.find(({ index }) => index > MAX_ADOPTED_INDEX);
  if (odd)
    throw refuse(`${odd.path} would be partition ${odd.index} of a topic; rename it, or move it away.`);
  const afterGap = partitions.find(
    ({ topic, index }) => index > 0 && !isInternalTopic(topic) && !store.holds({ topic, index: index - 1 }),
  );
  if (afterGap && !config.policies.acceptsPartialDirectory) {
    throw refuse(
      `${afterGap.path} is here without the partition before it, as on one broker of a cluster, which could not go back to that cluster; open the directory with --from, which changes nothing.`,
    );
  }
  store.context.logger.warn(
    { partitions: partitions.length },
    'Adopting partitions that have no metadata log. Topic settings lived in ZooKeeper or with that log, and are not here: ' +
      'each topic gets the defaults, but keeps its records for ever',
  );
  return [...levels, ...adoptionRecords(store, config, partitions)];
}

/** After a crash a torn end is normal, and so is the directory of a topic just deleted. After a clean stop, neither is. */
function refuseLostTopics(store: LogStore, { image, tornTail }: StoredMetadata): void {
  if (!tornTail || !store.wasClosedCleanly || store.isFromZooKeeper !== false) return;
  const unknown = store
    .unopenedPartitions()
    .find(({ topic, index }) => !image.topic(topic)?.partitions[index]);
  if (!unknown) return;
  const problem = `the metadata ends there, and does not know ${partitionName(unknown)}`;
  throw new DamagedFileError(
    tornTail.path,
    tornTail.position,
    problem,
    `Restore the file from a copy, or move ${unknown.path} away.`,
  );
}

/** A first start that was cut off may have registered only some of the brokers, but has made no topic. */
function refuseOtherSize({ brokerCount, logDirs }: BrokerConfig, image: MetadataImage): void {
  const topics = [...image.topics()];
  const size = Math.max(0, ...image.brokers.keys());
  if (size === brokerCount || (size < brokerCount && topics.length === 0)) return;
  throw refuse(
    `${dirname(logDirs[0]!)} holds a cluster of ${size}, and not of ${brokerCount}; open it with --brokers ${size} or startCluster({ size: ${size} }), or choose another directory.`,
  );
}

/** Going on would make those partitions anew, empty, beside the real ones. */
function refuseMissingDirectory(store: LogStore, image: MetadataImage): void {
  const knownIds = image.brokers.get(store.nodeId)?.logDirs ?? [];
  if (knownIds.every((id) => store.directoryIds.includes(id))) return;
  for (const { name: topic, partitions } of image.topics()) {
    const index = partitions.findIndex((_, each) => !store.holds({ topic, index: each }));
    if (index === -1) continue;
    throw refuse(
      `${partitionName({ topic, index })} is missing, and so is one of the ${knownIds.length} data directories that this broker had; name them all in log.dirs, ${LOOK_INSTEAD}.`,
    );
  }
}

function takeOver(partition: PartitionState, nodeId: number): MetadataRecord {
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
