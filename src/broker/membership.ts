import type { BrokerConfig } from '../config/broker-config.ts';
import type { ControllerClient } from '../controller/client.ts';
import type { Clock } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { isUnreachable, unanswered } from '../network/channel.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode, errorNameOf, KafkaError, refusal } from '../protocol/errors.ts';
import type { BrokerRegistrationRequest } from '../protocol/messages/broker-registration.ts';
import { Interrupted, Pacer } from '../storage/cleaner/pacer.ts';

const RETRY_MS = 50;

interface Parts {
  readonly nodeId: number;
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly image: MetadataImage;
  readonly controller: ControllerClient;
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
    await this.#persist(() => this.#parts.controller.register(request).then(() => true));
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
    const { controller, config, clock, logger } = this.#parts;
    this.stop();
    const deadlineMs = clock.monotonicMs() + config.get('broker.session.timeout.ms');
    for (;;) {
      const reply = await controller.heartbeat(true).catch(unanswered);
      if (reply?.shouldShutDown) return controller.catchUp().catch(unanswered);
      if (!reply || reply.errorCode || clock.monotonicMs() >= deadlineMs) break;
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

  /** Repeats a step of the start until it gives true. */
  async #persist(step: () => Promise<boolean>): Promise<void> {
    const { config, clock, nodeId } = this.#parts;
    const deadlineMs = clock.monotonicMs() + config.get('initial.broker.registration.timeout.ms');
    for (;;) {
      let problem = 'the controller keeps it fenced';
      try {
        if (await step()) return;
      } catch (error) {
        if (!isUnreachable(error)) throw this.#refused(refusal(error));
        problem = error.message.replace(/\.$/, '');
      }
      if (clock.monotonicMs() >= deadlineMs)
        throw new UserError(
          'OTTLA_NO_CONTROLLER',
          `Node ${nodeId} could not join its cluster (${problem}); check that the controller runs and can be reached.`,
        );
      await new Pacer(clock).sleep(RETRY_MS);
    }
  }

  #refused(error: KafkaError): UserError {
    const { nodeId, config } = this.#parts;
    const why =
      error.errorName === 'INCONSISTENT_CLUSTER_ID'
        ? `${config.logDirs[0]} belongs to another cluster; give it a directory of this cluster, or an empty one`
        : error.message;
    return new UserError('OTTLA_REFUSED_BY_CLUSTER', `The controller refused node ${nodeId}: ${why}.`);
  }
}
