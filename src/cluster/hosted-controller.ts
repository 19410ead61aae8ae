import type { BrokerConfig } from '../config/broker-config.ts';
import { CONTROLLER_ID, controllerConfig } from '../config/cluster.ts';
import type { Controller } from '../controller/controller.ts';
import { DeliveryTracker } from '../coordinator/group/deliveries.ts';
import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';
import type { Channel } from '../network/channel.ts';
import type { Switchboard } from './switchboard.ts';
import { LogManager } from '../storage/log-manager.ts';
import { deletedPartitionDirectories } from '../broker/cluster-layout.ts';
import { startEmbeddedController } from '../broker/embedded-controller.ts';
import type { ClusterLinks } from './local-deployment.ts';
import { startError } from '../broker/start-error.ts';
import { catchTaskErrors, tearDown, type Teardown } from '../broker/teardown.ts';

export interface HostedOptions {
  /** The configuration of the whole cluster, from which the controller's is derived. */
  readonly config: BrokerConfig;
  readonly host: Host;
  readonly logger: Logger;
  readonly switchboard: Switchboard;
  /** Is called with an error that the controller cannot recover from. The caller must then close the cluster. */
  readonly fail: (error: unknown) => void;
}

/** The controller of a local cluster. It has its own directory, and keeps running while brokers stop and start. */
export class HostedController {
  readonly clusterId: string;
  readonly controller: Controller;
  readonly #options: HostedOptions;
  readonly #teardown: Teardown;
  readonly #deliveries = new DeliveryTracker();
  #isClusterStopping = false;

  private constructor(options: HostedOptions, clusterId: string, controller: Controller, teardown: Teardown) {
    this.#options = options;
    this.clusterId = clusterId;
    this.controller = controller;
    this.#teardown = teardown;
  }

  /** Starts the controller. A start that fails leaves nothing open. */
  static async start(options: HostedOptions): Promise<HostedController> {
    const { host, logger, switchboard, fail } = options;
    const config = controllerConfig(options.config);
    const teardown: Teardown = [];
    try {
      const logManager = new LogManager(
        { ...host, clock: catchTaskErrors(host.clock, fail) },
        config,
        logger,
        fail,
      );
      teardown.push(() => logManager.unlock());
      // The nodes share this disk, which may be full. Their deleted partitions are removed now, because the controller
      // must write before any node starts.
      await logManager.context.trash.remove(deletedPartitionDirectories(host.disk, options.config));
      const controller = await startEmbeddedController(logManager, config, fail, teardown);
      switchboard.addNode(CONTROLLER_ID, controller.dispatch);
      teardown.push(
        () => switchboard.removeNode(CONTROLLER_ID),
        () => controller.stopTimers(),
      );
      return new HostedController(options, logManager.clusterId, controller, teardown);
    } catch (error) {
      await tearDown(teardown, () => false, logger);
      throw startError(error);
    }
  }

  /**
   * Returns the channels and callbacks that connect a broker to the cluster. They are valid for one run of that broker,
   * from its start to its stop.
   */
  createLinks(nodeId: number): ClusterLinks {
    const { switchboard } = this.#options;
    const channels = new Map<number, Channel>();
    let isClosed = false;
    const channelTo = (id: number): Channel => {
      const channel = channels.get(id) ?? switchboard.channel(nodeId, id);
      channels.set(id, channel);
      return channel;
    };
    return {
      controller: channelTo(CONTROLLER_ID),
      channelTo: ({ brokerId }) => (isClosed ? undefined : channelTo(brokerId)),
      otherNodeDispatch: () => {
        const other = this.controller.image.liveBrokers().find(({ brokerId }) => brokerId !== nodeId);
        return other && switchboard.connectedDispatch(other.brokerId);
      },
      serve: (dispatch) => switchboard.addNode(nodeId, dispatch),
      kafkaTopics: this.controller.kafkaTopics,
      deletedTopicIds: () => this.controller.deletedTopicIds(),
      deliveries: this.#deliveries,
      isClusterStopping: () => this.#isClusterStopping,
      close() {
        if (isClosed) return;
        isClosed = true;
        switchboard.removeNode(nodeId);
        for (const channel of channels.values()) channel.close();
      },
    };
  }

  /**
   * From now on brokers stop without being fenced or leaving their ISRs, so that the next start can elect any of them.
   */
  beginClusterStop(): void {
    this.#isClusterStopping = true;
    this.controller.stopTimers();
  }

  /** Stops the controller. Resolves to an error if the stop was not clean. */
  close(): Promise<Error | undefined> {
    return tearDown(this.#teardown, () => true, this.#options.logger);
  }
}
