/** Starts the controller in this process: in a lone broker's directory, or in one of its own for a local cluster. */
import type { BrokerConfig } from '../config/broker-config.ts';
import { activationRecords } from '../controller/activation.ts';
import { Controller } from '../controller/controller.ts';
import { recordTakeover } from '../controller/takeover.ts';
import { readStoredMetadata } from '../metadata/stored.ts';
import { LocalChannel } from '../network/channel.ts';
import type { LogStore } from '../storage/log-store.ts';
import type { Links } from './links.ts';
import type { Teardown } from './teardown.ts';

export async function startController(
  store: LogStore,
  config: BrokerConfig,
  fail: (error: unknown) => void,
  teardown: Teardown,
): Promise<Controller> {
  const { disk } = store.context;
  const stored = readStoredMetadata(disk, store.metadataLogPath);
  const activation = activationRecords(store, config, stored);

  // Up to here a refusal has left the directory as it was.
  await store.beginWriting();
  if (stored.image.level === undefined || config.policies.acceptsPartialDirectory) await store.allowGaps();
  // The segments before a snapshot are about to go, and a killed broker may not have synced its name.
  if (stored.snapshot && stored.bytesSinceSnapshot === 0) await disk.syncDirectory(store.metadataLogPath);
  const kafkaTopics = await recordTakeover(store, stored, activation);
  const controller = new Controller(store, config, stored, kafkaTopics, fail);
  teardown.push(() => controller.close());
  await controller.activate(activation);
  // Only now, so that an adoption which is cut off starts over.
  await store.format();
  // Before the broker registers, which can bring on a snapshot in which no record tells of a deletion.
  await store.finishDeletions(
    (name) => controller.image.topic(name) !== undefined,
    () => controller.deletedTopicIds(),
  );
  return controller;
}

export function loneLinks(controller: Controller): Links {
  const channel = new LocalChannel(controller.dispatch);
  return {
    controller: channel,
    channelTo: () => undefined,
    kafkaTopics: controller.kafkaTopics,
    close: () => channel.close(),
  };
}
