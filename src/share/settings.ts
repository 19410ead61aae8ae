/** The settings that decide how a share group gets its records (KIP-1240). They are read at each use. */
import { effectiveFeatures } from '../metadata/features.ts';
import { ResourceType } from '../metadata/image.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { Partition } from '../replica/partition.ts';
import type { FetchIsolation } from '../replica/read-params.ts';
import type { ShareContext } from './context.ts';

export interface ShareSettings {
  readonly lockDurationMs: number;
  readonly deliveryCountLimit: number;
  readonly maxRecordLocks: number;
  readonly allowsRenewal: boolean;
  readonly isolation: FetchIsolation;
  readonly autoOffsetReset: string;
  /** This is undefined if the group names no topic, or if `share.version` is below 2. */
  readonly deadLetterTopic: string | undefined;
  readonly copiesDeadRecords: boolean;
}

export function shareSettings(
  { config, image }: Pick<ShareContext, 'config' | 'image'>,
  groupId: string,
): ShareSettings {
  const overrides = image.configs(ResourceType.GROUP, groupId);
  const text = (name: string): string | undefined => overrides.get(name)?.trim();
  // The broker's limits may have changed since the group's value was accepted.
  const limited = (
    name: 'record.lock.duration.ms' | 'delivery.count.limit' | 'partition.max.record.locks',
  ): number => {
    const value = parseInt(text(`share.${name}`) ?? '');
    if (Number.isNaN(value)) return config.get(`group.share.${name}`);
    return Math.min(
      Math.max(value, config.get(`group.share.min.${name}`)),
      config.get(`group.share.max.${name}`),
    );
  };
  const deadLetterTopic = text('errors.deadletterqueue.topic.name');
  return {
    lockDurationMs: limited('record.lock.duration.ms'),
    deliveryCountLimit: limited('delivery.count.limit'),
    maxRecordLocks: limited('partition.max.record.locks'),
    allowsRenewal: text('share.renew.acknowledge.enable')?.toLowerCase() !== 'false',
    isolation: text('share.isolation.level') === 'read_committed' ? 'TXN_COMMITTED' : 'HIGH_WATERMARK',
    autoOffsetReset: text('share.auto.offset.reset') ?? 'latest',
    deadLetterTopic:
      deadLetterTopic && effectiveFeatures(image, config).get('share.version') === 2
        ? deadLetterTopic
        : undefined,
    copiesDeadRecords: text('errors.deadletterqueue.copy.record.enable')?.toLowerCase() === 'true',
  };
}

const UNIT_MS = { D: 86_400_000, H: 3_600_000, M: 60_000, S: 1000 };

/** Converts a validated ISO 8601 duration, such as `P1DT2.5S`. */
function durationMs(text: string): number {
  let totalMs = 0;
  for (const [, amount, unit] of text.toUpperCase().matchAll(/([\d.,]+)([DHMS])/g))
    totalMs += Number(amount!.replace(',', '.')) * UNIT_MS[unit as keyof typeof UNIT_MS];
  return totalMs;
}

/**
 * Returns the offset at which `share.auto.offset.reset` starts a share partition. Throws OFFSET_NOT_AVAILABLE until
 * there is one. As in Kafka, `by_duration` has none while every record is older than the duration.
 */
export function resetOffset(strategy: string, partition: Partition, nowMs: number): number {
  if (strategy === 'earliest') return partition.log.startOffset;
  if (strategy === 'latest') {
    if (partition.hasStaleHighWatermark) throw new KafkaError('OFFSET_NOT_AVAILABLE');
    return partition.highWatermark;
  }
  const fromMs = Math.max(0, Math.floor(nowMs - durationMs(strategy.slice(strategy.indexOf(':')))));
  const found = partition.log.findOffsetByTimestamp(BigInt(fromMs));
  if (!found || found.offset >= partition.highWatermark) throw new KafkaError('OFFSET_NOT_AVAILABLE');
  return found.offset;
}
