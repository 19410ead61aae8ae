import { formatAddress } from '../config/listeners.ts';
import { escapeControls } from '../host/wording.ts';
import type { ControllerClient } from '../controller-client/client.ts';
import { UserError } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { unanswered } from '../network/channel.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode, type ErrorName, errorNameOf, KafkaError, refusal } from '../protocol/errors.ts';
import type { BrokerRegistrationRequest } from '../protocol/messages/broker-registration.ts';
import { Interrupted, Pacer } from '../host/pacer.ts';
import type { QuorumLinks } from './links.ts';
import { type Joiner, persist, RETRY_MS, type Step } from './persist.ts';

/** The controller looks for sessions that have run out only now and then. */
const SESSION_MARGIN = 1.25;
/** The controller logs each refusal. */
const TAKEN_RETRY_MS = 200;

interface Parts extends Joiner {
  readonly logger: Logger;
  readonly image: MetadataImage;
  readonly controller: ControllerClient;
  readonly quorum?: QuorumLinks | undefined;
}

/** A broker's place in a cluster of several: it registers, keeps its session alive, and hands over before it stops. */
export class Membership {
  readonly #parts: Parts;
  /** The wait between two heartbeats. */
  #rest: Pacer | undefined;
  #isBeating = false;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Throws UserError if the controller refuses this broker, or cannot be reached in time. */
  async register(request: Init<BrokerRegistrationRequest>): Promise<void> {
    const { controller, quorum, image, config, clock, logger, nodeId } = this.#parts;
    let takenAtMs: number | undefined;
    await this.#persist(async () => {
      if (quorum) await controller.catchUp();
      quorum?.checkFeatures(image);
      try {
        await controller.register(request);
        return true;
      } catch (error) {
        if (!quorum || refusal(error).errorName !== 'DUPLICATE_BROKER_REGISTRATION') throw error;
        // A broker that was killed holds its id until its session has run out, and the controllers' may be the longer.
        const isFormerSelf = image.brokers.get(nodeId)?.logDirs.some((id) => request.logDirs?.includes(id));
        const sessionMs = SESSION_MARGIN * config.get('broker.session.timeout.ms');
        if (takenAtMs === undefined)
          logger.info({}, `Node id ${nodeId} is still in use; waiting for that broker's session to run out`);
        takenAtMs ??= clock.monotonicMs();
        if (!isFormerSelf && clock.monotonicMs() - takenAtMs > sessionMs) throw error;
        await new Pacer(clock).sleep(TAKEN_RETRY_MS);
        return new KafkaError('DUPLICATE_BROKER_REGISTRATION');
      }
    });
  }

  /** Ends once this broker's own image shows it unfenced. From then on it heartbeats. */
  async join(fail: (error: unknown) => void): Promise<void> {
    const { controller } = this.#parts;
    await this.#persist(async () => {
      const { errorCode } = await controller.heartbeat(false);
      if (errorCode) throw new KafkaError(errorNameOf(errorCode));
      await controller.catchUp();
      return !this.#isFenced;
    });
    this.#isBeating = true;
    this.#keepBeating().catch(fail);
  }

  /** A broker that finds itself fenced asks to be let back in at once. */
  imageChanged(): void {
    if (this.#isFenced) this.#rest?.stop();
  }

  /** Has the controller move this broker's partitions to others. Without a controller, it leaves them to be found leaderless. */
  async leave(): Promise<void> {
    const { controller, quorum, config, clock, logger } = this.#parts;
    this.stop();
    const deadlineMs = clock.monotonicMs() + config.get('broker.session.timeout.ms');
    for (;;) {
      const reply = await controller.heartbeat(true).catch(unanswered);
      if (reply?.shouldShutDown) return controller.catchUp().catch(unanswered);
      // Kafka's controllers may be in an election.
      if ((reply ? reply.errorCode : !quorum) || clock.monotonicMs() >= deadlineMs) break;
      await new Pacer(clock).sleep(RETRY_MS);
    }
    logger.warn({}, 'Stopping without a handover, because the controller has not agreed to one');
  }

  stop(): void {
    this.#isBeating = false;
    this.#rest?.stop();
  }

  get #isFenced(): boolean {
    const { image, nodeId, controller } = this.#parts;
    const self = image.brokers.get(nodeId);
    return self?.brokerEpoch !== controller.brokerEpoch || self.fenced;
  }

  async #keepBeating(): Promise<void> {
    const { controller, config, clock, nodeId } = this.#parts;
    for (let isSettled = true; this.#isBeating;) {
      try {
        this.#rest = new Pacer(clock);
        await this.#rest.sleep(
          isSettled && !this.#isFenced ? config.get('broker.heartbeat.interval.ms') : RETRY_MS,
        );
      } catch (error) {
        if (!(error instanceof Interrupted)) throw error;
      }
      if (!this.#isBeating) return;
      const reply = await controller.heartbeat(false).catch(unanswered);
      if (this.#isBeating && reply?.errorCode === ErrorCode.STALE_BROKER_EPOCH)
        throw new UserError(
          'OTTLA_REFUSED_BY_CLUSTER',
          `Node ${nodeId} was unregistered, or another broker has taken its id; start it again, with an id of its own.`,
        );
      isSettled = reply?.errorCode === ErrorCode.NONE && !reply.isFenced;
    }
  }

  async #persist(step: Step): Promise<void> {
    await persist(this.#parts, step).catch((error: unknown) => {
      throw this.#refused(refusal(error));
    });
  }

  #refused({ errorName, message }: KafkaError): UserError {
    const { nodeId, config, image } = this.#parts;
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
