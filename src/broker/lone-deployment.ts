/**
 * A lone broker is a cluster of one. Its controller runs in the same process and keeps the metadata log in the broker's
 * data directory. The two start and stop together, so the broker has no session and sends no periodic heartbeats.
 */
import { embeddedReader } from '../controller-client/metadata-reader.ts';
import { LocalChannel } from '../network/channel.ts';
import type { BrokerParts, Deployment, Lifecycle, StartupContext } from './deployment.ts';
import { startEmbeddedController } from './embedded-controller.ts';
import { HangingTransactions } from './hanging-transactions.ts';

export async function deployAlone(context: StartupContext): Promise<Deployment> {
  const { logManager, config, fail, teardown } = context;
  const controller = await startEmbeddedController(logManager, config, fail, teardown);
  const channel = new LocalChannel(controller.dispatch);
  return {
    controller: channel,
    readMetadata: embeddedReader(channel),
    kafkaTopics: controller.kafkaTopics,
    channelTo: () => undefined,
    createLifecycle: (parts) => loneLifecycle(context, parts),
    close: () => channel.close(),
  };
}

function loneLifecycle({ fail, teardown }: StartupContext, parts: BrokerParts): Lifecycle {
  const { controller } = parts.node;
  const hangingTransactions = new HangingTransactions(parts.node, fail);
  parts.metadataListeners.add({ onChange: () => hangingTransactions.findAndAbort() });
  parts.coordinatorLeadership.watchLoads(() => hangingTransactions.findAndAbort());
  return {
    clientDispatch: parts.dispatch,
    // The embedded controller has already written to the directory.
    hasWrittenDirectory: true,
    register: (request) => controller.register(request),
    unfence() {
      // A clean stop fences the broker. Otherwise Kafka, started on this directory, would wait for its session to expire.
      teardown.push((isClean) => (isClean ? controller.setServing(false) : undefined));
      return controller.setServing(true);
    },
  };
}
