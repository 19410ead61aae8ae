import { formatAddress } from '../config/listeners.ts';
import { escapeControls } from '../host/wording.ts';
import type { ControllerClient } from '../controller-client/client.ts';
import { UserError } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { ignoreUnreachable } from '../network/channel.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode, type ErrorName, errorNameOf, KafkaError, asKafkaError } from '../protocol/errors.ts';
import type { BrokerRegistrationRequest } from '../protocol/messages/broker-registration.ts';
import { Interrupted, Pacer } from '../host/pacer.ts';
import { type JoinContext, retryJoinStep, RETRY_MS, type JoinStep } from './join-retry.ts';

/** The controller checks for expired sessions only periodically, so a session can outlast its timeout by a little. */
const SESSION_MARGIN = 1.25;
/**
 * The wait before registering again under an id that is in use. It is long because the controller logs each refusal.
 */
const DUPLICATE_ID_RETRY_MS = 200;

/** The checks that a broker makes before it registers with Kafka's controllers. */
export interface QuorumChecks {
  /** Throws UserError if the cluster has finalized a feature level that this broker does not support. */
  checkFeatures(image: MetadataImage): void;
}

interface LifecycleManagerOptions extends JoinContext {
  readonly logger: Logger;
  readonly image: MetadataImage;
  readonly controller: ControllerClient;
  /** Present only under Kafka's controllers. */
  readonly quorum?: QuorumChecks | undefined;
}

/**
 * Manages a broker's membership in a cluster (KIP-631), like Kafka's class of the same name.
 *
 * A broker registers and gets a broker epoch. It starts out fenced, which means that it leads no partition and clients
 * are not sent to it. The controller unfences the broker when a heartbeat shows that it has caught up on the metadata
 * log, and fences it again if its heartbeats stop for `broker.session.timeout.ms`. At a clean stop the broker asks for
 * a controlled shutdown, in which the controller moves its leaderships to other brokers.
 */
export class BrokerLifecycleManager {
  readonly #options: LifecycleManagerOptions;
  /** The current wait between two heartbeats. Stopping it sends the next heartbeat at once. */
  #heartbeatWait: Pacer | undefined;
  #sendsHeartbeats = false;

  constructor(options: LifecycleManagerOptions) {
    this.#options = options;
  }

  /** Registers the broker. Throws UserError if the controller refuses it, or cannot be reached in time. */
  async register(request: Init<BrokerRegistrationRequest>): Promise<void> {
    const { controller, quorum, image, config, clock, logger, nodeId } = this.#options;
    let firstRefusedAtMs: number | undefined;
    await this.#retry(async () => {
      if (quorum) await controller.catchUp();
      quorum?.checkFeatures(image);
      try {
        await controller.register(request);
        return true;
      } catch (error) {
        if (!quorum || asKafkaError(error).errorName !== 'DUPLICATE_BROKER_REGISTRATION') throw error;
        // A killed broker keeps its id until its session expires. If the id was registered with our own directory, keep
        // trying beyond our session timeout, because the controllers may be configured with a longer one.
        const isOwnEarlierRun = image.brokers
          .get(nodeId)
          ?.logDirs.some((id) => request.logDirs?.includes(id));
        const sessionMs = SESSION_MARGIN * config.get('broker.session.timeout.ms');
        if (firstRefusedAtMs === undefined)
          logger.info({}, `Node id ${nodeId} is still in use; waiting for that broker's session to run out`);
        firstRefusedAtMs ??= clock.monotonicMs();
        if (!isOwnEarlierRun && clock.monotonicMs() - firstRefusedAtMs > sessionMs) throw error;
        await new Pacer(clock).sleep(DUPLICATE_ID_RETRY_MS);
        return new KafkaError('DUPLICATE_BROKER_REGISTRATION');
      }
    });
  }

  /**
   * Resolves once this broker's own metadata image shows it unfenced. From then on the broker sends periodic
   * heartbeats.
   */
  async unfence(fail: (error: unknown) => void): Promise<void> {
    const { controller } = this.#options;
    await this.#retry(async () => {
      const { errorCode } = await controller.heartbeat(false);
      if (errorCode) throw new KafkaError(errorNameOf(errorCode));
      await controller.catchUp();
      return !this.#isFenced;
    });
    this.#sendsHeartbeats = true;
    this.#heartbeatLoop().catch(fail);
  }

  /** If the metadata now shows this broker fenced, it sends a heartbeat at once to be unfenced again. */
  onMetadataChange(): void {
    if (this.#isFenced) this.sendHeartbeat();
  }

  /** Ends the wait for the next heartbeat. */
  sendHeartbeat(): void {
    this.#heartbeatWait?.stop();
  }

  /**
   * Asks the controller to move this broker's leaderships to other brokers. If the controller does not agree within a
   * session timeout, or a local cluster's controller cannot be reached, the broker stops anyway.
   */
  async controlledShutdown(): Promise<void> {
    const { controller, quorum, config, clock, logger } = this.#options;
    this.stopHeartbeats();
    const deadlineMs = clock.monotonicMs() + config.get('broker.session.timeout.ms');
    for (;;) {
      const reply = await controller.heartbeat(true).catch(ignoreUnreachable);
      if (reply?.shouldShutDown) return controller.catchUp().catch(ignoreUnreachable);
      // If the heartbeat got no response, only a broker under Kafka's controllers tries again, because those
      // controllers may be electing a leader.
      if ((reply ? reply.errorCode : !quorum) || clock.monotonicMs() >= deadlineMs) break;
      await new Pacer(clock).sleep(RETRY_MS);
    }
    logger.warn({}, 'Stopping without a handover, because the controller has not agreed to one');
  }

  stopHeartbeats(): void {
    this.#sendsHeartbeats = false;
    this.#heartbeatWait?.stop();
  }

  get #isFenced(): boolean {
    const { image, nodeId, controller } = this.#options;
    const self = image.brokers.get(nodeId);
    return self?.brokerEpoch !== controller.brokerEpoch || self.fenced;
  }

  async #heartbeatLoop(): Promise<void> {
    const { controller, config, clock, nodeId, quorum, logger } = this.#options;
    for (let wasAccepted = true; this.#sendsHeartbeats;) {
      try {
        this.#heartbeatWait = new Pacer(clock);
        await this.#heartbeatWait.sleep(
          wasAccepted && !this.#isFenced ? config.get('broker.heartbeat.interval.ms') : RETRY_MS,
        );
      } catch (error) {
        if (!(error instanceof Interrupted)) throw error;
      }
      if (!this.#sendsHeartbeats) return;
      const reply = await controller.heartbeat(false).catch(ignoreUnreachable);
      if (this.#sendsHeartbeats && reply?.errorCode === ErrorCode.STALE_BROKER_EPOCH) {
        // An error would stop all the nodes of a local cluster.
        if (!quorum)
          return logger.warn({}, `Node ${nodeId} was unregistered; restart it to join the cluster again`);
        throw new UserError(
          'OTTLA_REFUSED_BY_CLUSTER',
          `Node ${nodeId} was unregistered, or another broker has taken its id; start it again, with an id of its own.`,
        );
      }
      wasAccepted = reply?.errorCode === ErrorCode.NONE && !reply.isFenced;
    }
  }

  async #retry(step: JoinStep): Promise<void> {
    await retryJoinStep(this.#options, step).catch((error: unknown) => {
      throw this.#registrationError(asKafkaError(error));
    });
  }

  #registrationError({ errorName, message }: KafkaError): UserError {
    const { nodeId, config, image } = this.#options;
    const [holder] = image.brokers.get(nodeId)?.endPoints ?? [];
    const where = holder ? ` at ${escapeControls(formatAddress(holder.host, holder.port))}` : '';
    const reasons: Partial<Record<ErrorName, string>> = {
      INCONSISTENT_CLUSTER_ID: `${config.logDirs[0]} belongs to another cluster; give it a directory of this cluster, or an empty one`,
      DUPLICATE_BROKER_REGISTRATION: `a broker${where} runs under that id; stop it, or set node.id to one that no other node has`,
      INVALID_REGISTRATION: `INVALID_REGISTRATION, as for a copy of another broker's directory; see the controller's log`,
      UNSUPPORTED_VERSION: `it lacks a feature that the cluster has finalized; see the controller's log`,
    };
    const why = reasons[errorName] ?? message;
    return new UserError('OTTLA_REFUSED_BY_CLUSTER', `The controller refused node ${nodeId}: ${why}.`);
  }
}
