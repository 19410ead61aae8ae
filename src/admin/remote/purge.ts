/** The steps of a purge over the wire. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterClient } from '../../client/cluster-client.ts';
import { BROKER_TIMEOUT_MS } from '../../client/connection.ts';
import { ClientError, onlyEntry, ResponseError, throwIfError } from '../../client/errors.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { DeleteRecords } from '../../protocol/messages/delete-records.ts';
import { type CommitMove, purge, type StartOffsets } from '../purge.ts';
import { alterSettings, type SettingChanges } from './alter-topic.ts';
import { commitOffsetChanges, fetchCommittedOffsets } from './group-offsets.ts';
import { listGroups, mapGroups } from './groups.ts';
import { partitionIndexes } from './offsets.ts';
import { originalSettings, purgeableSettings } from './purge-settings.ts';
import { describeTopicConfigs, ownSettings } from './topics.ts';

const HIGH_WATERMARK = -1;
/** A broker's log takes up a new setting a moment after the broker's metadata shows it. */
const POLICY_RETRY_MS = [25, 100, 400, 1600];

/** Kafka lets a group's offsets be moved only while the group has no members. */
export interface PurgedGroups {
  readonly movedGroups: string[];
  readonly unmovedGroups: string[];
}

/** Runs the step during which the topic lacks its own settings. `original` are the changes that put them back. */
export type SettingsGuard = (original: SettingChanges, step: () => Promise<void>) => Promise<void>;

const isPolicyViolation = (error: unknown): boolean =>
  error instanceof ResponseError && error.errorCode === ErrorCode.POLICY_VIOLATION;

async function deleteAllRecords(
  cluster: ClusterClient,
  topic: string,
  guard: SettingsGuard,
): Promise<StartOffsets> {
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
  const own = ownSettings(settings);
  const policies = settings.find(({ name }) => name === 'cleanup.policy')?.value ?? '';
  const isOnlyCompacted = policies.includes('compact') && !policies.includes('delete');
  // An earlier purge may have been killed before it put the settings back.
  const leftOver = originalSettings(own);
  if (!isOnlyCompacted && leftOver.size === 0) return deleteRecords().then(() => starts);

  const changes: SettingChanges = isOnlyCompacted ? purgeableSettings(own) : new Map();
  const original = new Map([...changes.keys()].map((name) => [name, own[name] ?? null]));
  for (const [name, value] of leftOver) original.set(name, value);
  await guard(original, async () => {
    // If the broker has refused the change, there is nothing to put back. After any other failure there may be.
    let isRefused = false;
    try {
      if (changes.size > 0)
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

async function moveCommits(cluster: ClusterClient, topic: string, move: CommitMove): Promise<PurgedGroups> {
  const groups = (await listGroups(cluster)).filter(({ type }) => type !== 'share');
  const outcomes = await mapGroups(groups, async ({ group }) => {
    const committed = (await fetchCommittedOffsets(cluster, group)).get(topic) ?? [];
    const changes = [...committed].flatMap(([partition, previous]) => {
      const offset = move(partition, previous);
      return offset === undefined ? [] : { topic, partition, previous, offset };
    });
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

export function purgeTopic(
  cluster: ClusterClient,
  topic: string,
  guard: SettingsGuard,
): Promise<PurgedGroups> {
  return purge(topic, {
    deleteAllRecords: () => deleteAllRecords(cluster, topic, guard),
    moveCommits: (move) => moveCommits(cluster, topic, move),
  });
}
