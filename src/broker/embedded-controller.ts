/**
 * Starts the controller in this process. For a lone broker, `logManager` manages the broker's own data directory. For a
 * local cluster, it manages a separate directory that belongs to the controller.
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import { activationRecords } from '../controller/activation.ts';
import { Controller } from '../controller/controller.ts';
import { recordKafkaTopics } from '../controller/kafka-topics.ts';
import { readStoredMetadata } from '../metadata/stored.ts';
import type { LogManager } from '../storage/log-manager.ts';
import type { Teardown } from './teardown.ts';

export async function startEmbeddedController(
  logManager: LogManager,
  config: BrokerConfig,
  fail: (error: unknown) => void,
  teardown: Teardown,
): Promise<Controller> {
  const { disk } = logManager.context;
  const stored = readStoredMetadata(disk, logManager.metadataLogPath);
  const activation = activationRecords(logManager, config, stored);

  // Nothing has been written so far, so a directory that is refused above is left untouched.
  await logManager.beginWriting();
  if (stored.image.metadataVersion === undefined || config.policies.acceptsPartialDirectory)
    await logManager.allowOffsetGaps();
  // The segments before the latest snapshot are about to be deleted, and a killed broker may not have synced the
  // snapshot's directory entry.
  if (stored.snapshot && stored.bytesSinceSnapshot === 0)
    await disk.syncDirectory(logManager.metadataLogPath);
  const kafkaTopics = await recordKafkaTopics(logManager, stored, activation);
  const controller = new Controller(logManager, config, stored, kafkaTopics, fail);
  teardown.push(() => controller.close());
  await controller.activate(activation);
  // The directory is formatted only now. If the start is interrupted while it generates metadata for existing
  // partitions (see controller/adoption.ts), the next start then does that again from the beginning.
  await logManager.format();
  // The deletions must be finished before the broker registers. Registering can trigger a snapshot, and a snapshot has
  // no record of which topics were deleted.
  await logManager.finishDeletions(
    (name) => controller.image.topic(name) !== undefined,
    () => controller.deletedTopicIds(),
  );
  return controller;
}
