/** Starts the controller in this process: in a lone broker's directory, or in one of its own for a local cluster. */
import type { BrokerConfig } from '../config/broker-config.ts';
import { activationRecords } from '../controller/activation.ts';
import { Controller } from '../controller/controller.ts';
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
  if (stored.image.level === undefined || config.isBorrowed) await store.allowGaps();
  // The segments before a snapshot are about to go, and a killed broker may not have synced its name.
  if (stored.snapshot && stored.bytesSinceSnapshot === 0) await disk.syncDirectory(store.metadataLogPath);
  const controller = new Controller(store, config, stored, fail);
  teardown.push(() => controller.close());
  await controller.activate(activation);
  // Only now, so that an adoption which is cut off starts over.
  await store.format();
  return controller;
}

export function loneLinks(controller: Controller): Links {
  const channel = new LocalChannel(controller.dispatch);
  return {
    controller: channel,
    channelTo: () => undefined,
    deletedTopicIds: () => controller.deletedTopicIds(),
    close: () => channel.close(),
  };
}
