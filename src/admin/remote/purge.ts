/**
 * Empties a topic over the wire, by raising each log start offset to the high watermark with DeleteRecords (KIP-107).
 * The topic keeps its id, its settings and its offsets' numbering, so running clients go on.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterClient } from '../../client/cluster-client.ts';
import { BROKER_TIMEOUT_MS } from '../../client/connection.ts';
import { ClientError, onlyEntry, ResponseError, throwIfError } from '../../client/errors.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { DeleteRecords } from '../../protocol/messages/delete-records.ts';
import { alterSettings, type SettingChanges } from './alter-topic.ts';
import { commitOffsetChanges, fetchCommittedOffsets } from './group-offsets.ts';
import { listGroups, mapGroups } from './groups.ts';
import { partitionIndexes } from './offsets.ts';
import { describeTopicConfigs, ownSettings } from './topics.ts';

const HIGH_WATERMARK = -1;
/** A broker's log takes up a new setting a moment after the broker's metadata shows it. */
const POLICY_RETRY_MS = [25, 100, 400, 1600];

/**
 * Kafka refuses DeleteRecords unless `cleanup.policy` has `delete`. With retention turned off as well, a topic with these
 * settings still behaves as a compacted one. So it loses no record even if its own settings are never put back.
 */
const PURGEABLE: SettingChanges = new Map([
  ['cleanup.policy', 'compact,delete'],
  ['retention.ms', '-1'],
  ['retention.bytes', '-1'],
]);

/** Runs the step during which the topic lacks its own settings. `original` are the changes that put them back. */
export type SettingsGuard = (original: SettingChanges, step: () => Promise<void>) => Promise<void>;

const isPolicyViolation = (error: unknown): boolean =>
  error instanceof ResponseError && error.errorCode === ErrorCode.POLICY_VIOLATION;

/** Returns the new log start offset of each partition. */
export async function deleteAllRecords(
  cluster: ClusterClient,
  topic: string,
  guard: SettingsGuard,
): Promise<Map<number, number>> {
  const indexes = await partitionIndexes(cluster, topic);
  const starts = new Map<number, number>();
  const deleteRecords = (): Promise<void> =>
    cluster.withRetries(() => {
      const pending = indexes.filter((index) => !starts.has(index));
      return cluster.forEachLeader(topic, pending, async (leader, led) => {
        const partitions = led.map((partitionIndex) => ({ partitionIndex, offset: HIGH_WATERMARK }));
        const request = { topics: [{ name: topic, partitions }], timeoutMs: BROKER_TIMEOUT_MS };
        for (const result of onlyEntry((await leader.call(DeleteRecords, request)).topics).partitions) {
          throwIfError(`purge ${topic}-${result.partitionIndex}`, result);
          starts.set(result.partitionIndex, Number(result.lowWatermark));
        }
      });
    });

  const settings = await describeTopicConfigs(cluster, topic);
  const policies = settings.find(({ name }) => name === 'cleanup.policy')?.value ?? '';
  if (!policies.includes('compact') || policies.includes('delete')) return deleteRecords().then(() => starts);

  const own = ownSettings(settings);
  const changes = new Map(
    [...PURGEABLE].filter(([name, value]) => settings.find((each) => each.name === name)?.value !== value),
  );
  const original = new Map([...changes.keys()].map((name) => [name, own[name] ?? null]));
  await guard(original, async () => {
    // If the broker has refused the change, there is nothing to put back. After any other failure there may be.
    let isRefused = false;
    try {
      await alterSettings(cluster, topic, changes).catch((error: unknown) => {
        isRefused = error instanceof ResponseError && !error.isRetriable;
        throw error;
      });
      for (const delayMs of POLICY_RETRY_MS) {
        try {
          return await deleteRecords();
        } catch (error) {
          if (!isPolicyViolation(error)) throw error;
          await sleep(delayMs);
        }
      }
      await deleteRecords();
    } finally {
      if (!isRefused) await restoreSettings(cluster, topic, original);
    }
  });
  return starts;
}

async function restoreSettings(
  cluster: ClusterClient,
  topic: string,
  original: SettingChanges,
): Promise<void> {
  try {
    await alterSettings(cluster, topic, original);
  } catch (error) {
    if (!(error instanceof ClientError)) throw error;
    throw new ClientError('settings-not-restored', error.problem);
  }
}

/**
 * Raises the committed offsets that lie below the new starts. A consumer would otherwise apply `auto.offset.reset`, and
 * with `latest` it would miss what is written after the purge. Returns the groups that were moved, and those that could
 * not be, as Kafka allows it only while a group has no members.
 */
export async function raiseCommits(
  cluster: ClusterClient,
  topic: string,
  starts: ReadonlyMap<number, number>,
): Promise<{ movedGroups: string[]; unmovedGroups: string[] }> {
  const groups = (await listGroups(cluster)).filter(({ type }) => type !== 'share');
  const outcomes = await mapGroups(groups, async ({ group }) => {
    const committed = (await fetchCommittedOffsets(cluster, group)).get(topic) ?? [];
    const changes = [...committed]
      .map(([partition, previous]) => ({ topic, partition, previous, offset: starts.get(partition) ?? 0 }))
      .filter(({ previous, offset }) => previous < offset);
    if (changes.length === 0) return undefined;
    try {
      await commitOffsetChanges(cluster, group, changes);
      return 'moved';
    } catch (error) {
      if (error instanceof ClientError) return 'unmoved';
      throw error;
    }
  });
  const named = (outcome: string): string[] =>
    groups.filter((_, index) => outcomes[index] === outcome).map(({ group }) => group);
  return { movedGroups: named('moved'), unmovedGroups: named('unmoved') };
}
