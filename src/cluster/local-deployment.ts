/** A broker as a node of a local cluster. It reaches the controller and the other nodes through the `Switchboard`. */
import { ClusterLifecycle } from '../broker/cluster-lifecycle.ts';
import type { BrokerParts, DeploymentFactory, Deployment, StartupContext } from '../broker/deployment.ts';
import { embeddedReader } from '../controller-client/metadata-reader.ts';
import type { Dispatch } from '../network/dispatch.ts';
import type { Uuid } from '../protocol/uuid.ts';
import { IsolationHandler } from './isolation.ts';

/** The objects that a local cluster passes to a node each time the node starts. */
export interface ClusterLinks extends Pick<
  Deployment,
  'controller' | 'channelTo' | 'kafkaTopics' | 'deliveries' | 'close'
> {
  /** Lets the other nodes send requests to this one. Those requests do not pass through a listener. */
  serve(dispatch: Dispatch): void;
  /** Returns the dispatcher of another node that is connected, even while this node is isolated. */
  otherNodeDispatch(): Dispatch | undefined;
  /** The topics that the controller has deleted since its last snapshot. */
  deletedTopicIds(): ReadonlySet<Uuid>;
  /** Whether the whole cluster is stopping, so that no node is left to take over this node's partitions. */
  isClusterStopping(): boolean;
}

export function deployInLocalCluster(links: ClusterLinks): DeploymentFactory {
  return (context) => {
    context.teardown.push(() => links.close());
    const isolation = context.config.policies.fencesBrokersOnDisconnect
      ? new IsolationHandler(links.controller, context.fail)
      : undefined;
    const controller = isolation?.controller ?? links.controller;
    return {
      controller,
      readMetadata: embeddedReader(controller),
      kafkaTopics: links.kafkaTopics,
      deliveries: links.deliveries,
      channelTo: (broker) => links.channelTo(broker),
      createLifecycle: (parts) => new LocalLifecycle(context, parts, links, isolation),
      close: () => links.close(),
    };
  };
}

class LocalLifecycle extends ClusterLifecycle {
  readonly #links: ClusterLinks;
  readonly #isolation: IsolationHandler | undefined;

  constructor(
    context: StartupContext,
    parts: BrokerParts,
    links: ClusterLinks,
    isolation: IsolationHandler | undefined,
  ) {
    super(context, parts);
    this.#links = links;
    this.#isolation = isolation;
  }

  override get clientDispatch(): Dispatch {
    const { dispatch } = this.parts;
    return this.#isolation?.wrapDispatch(dispatch, () => this.#links.otherNodeDispatch()) ?? dispatch;
  }

  override unfence(): Promise<void> {
    this.#links.serve(this.parts.dispatch);
    return super.unfence();
  }

  override onServing(): void {
    this.#isolation?.start(this.parts);
    this.context.teardown.push(() => this.#isolation?.stop());
    super.onServing();
  }

  protected override deletedTopicIds(): ReadonlySet<Uuid> {
    return this.#links.deletedTopicIds();
  }

  protected override leave(): void | Promise<void> {
    return this.#links.isClusterStopping() ? this.disconnect() : super.leave();
  }

  protected override disconnect(): void {
    this.#isolation?.stop();
    this.#links.close();
  }
}
