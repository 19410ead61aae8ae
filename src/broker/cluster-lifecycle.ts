import type { Dispatch } from '../network/dispatch.ts';
import type { Init } from '../protocol/codec/schema.ts';
import type { BrokerRegistrationRequest } from '../protocol/messages/broker-registration.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { BrokerParts, Lifecycle, StartupContext } from './deployment.ts';
import { BrokerLifecycleManager, type QuorumChecks } from './lifecycle-manager.ts';

/**
 * The start and stop steps that are the same for a node of a local cluster and for a broker under Kafka's controllers.
 */
export abstract class ClusterLifecycle implements Lifecycle {
  protected readonly context: StartupContext;
  protected readonly parts: BrokerParts;
  readonly #manager: BrokerLifecycleManager;
  #hasWrittenDirectory = false;

  constructor(context: StartupContext, parts: BrokerParts, quorum?: QuorumChecks) {
    this.context = context;
    this.parts = parts;
    const { image, controller } = parts.node;
    this.#manager = new BrokerLifecycleManager({ ...context, image, controller, quorum });
    parts.metadataListeners.add({ onChange: () => this.#manager.onMetadataChange() });
  }

  /**
   * Returns the ids of the topics that are known to be deleted. Their logs are deleted when the broker starts. The
   * directories of any other unknown topic are only renamed to `-stray`.
   */
  protected abstract deletedTopicIds(): ReadonlySet<Uuid>;

  get clientDispatch(): Dispatch {
    return this.parts.dispatch;
  }

  get hasWrittenDirectory(): boolean {
    return this.#hasWrittenDirectory;
  }

  register(request: Init<BrokerRegistrationRequest>): Promise<void> {
    return this.#manager.register(request);
  }

  /** This is the first write to the directory, so a broker that the cluster refuses leaves its directory untouched. */
  async prepareDirectory(): Promise<void> {
    const { logManager } = this.context;
    this.#hasWrittenDirectory = true;
    await logManager.beginWriting();
    await logManager.format();
    // The topic id of every partition directory is checked, even if its topic name is in the metadata. A topic may have
    // been deleted and created again under the same name while the broker was down.
    await logManager.finishDeletions(
      () => false,
      () => this.deletedTopicIds(),
    );
  }

  unfence(): Promise<void> {
    this.context.teardown.push(() => this.#manager.stopHeartbeats());
    return this.#manager.unfence(this.context.fail);
  }

  onServing(): void {
    this.context.teardown.push((isClean) => (isClean ? this.leave() : this.disconnect()));
  }

  protected sendHeartbeat(): void {
    this.#manager.sendHeartbeat();
  }

  /** Leaves the cluster at a clean stop. The listeners keep serving until this has ended. */
  protected leave(): void | Promise<void> {
    return this.#manager.controlledShutdown();
  }

  /** Drops the connections to the other nodes without notifying them, as a killed process would. */
  protected abstract disconnect(): void;
}
