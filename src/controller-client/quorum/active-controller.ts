import type { Address } from '../../client/connection.ts';
import { formatAddress } from '../../config/listeners.ts';
import type { ControllerAddress } from '../../config/quorum.ts';
import type { Clock } from '../../host/clock.ts';
import { UserError } from '../../host/errors.ts';
import type { Logger } from '../../host/logger.ts';
import { METADATA_TOPIC_ID } from '../../metadata/records.ts';
import { type Channel, isUnreachable, unreachableError } from '../../network/channel.ts';
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, errorNameOf } from '../../protocol/errors.ts';
import { BrokerHeartbeat } from '../../protocol/messages/broker-heartbeat.ts';
import { Fetch, type FetchPartition, type FetchRequest } from '../../protocol/messages/fetch.ts';
import { METADATA_TOPIC } from '../../protocol/topic-name.ts';
import { Pacer } from '../../host/pacer.ts';

const [FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS] = [20, 250];
/** A normal election takes less time than this, so a shorter gap without an active controller is not logged. */
const WARN_AFTER_MS = 1000;

/** One controller's time as the leader of the quorum, which lasts for one leader epoch. */
export interface Term {
  readonly epoch: number;
  readonly nodeId: number;
  /** The channel for fetches and heartbeats, whose calls fail soon if the controller is silent. */
  readonly shortTimeout: Channel;
  /** The channel for all other requests, which may have to wait long for a commit. */
  readonly longTimeout: Channel;
}

export type TimeoutClass = 'short' | 'long';

export interface ActiveControllerOptions {
  readonly controllers: readonly ControllerAddress[];
  readonly clock: Clock;
  readonly logger: Logger;
  readonly dial: (address: Address, timeout: TimeoutClass) => Channel;
}

/**
 * Builds a Fetch of the metadata log. It has no replica id, so the leader does not record it as an observer's progress.
 */
export function metadataFetch(partition: Init<FetchPartition>, maxBytes: number): Init<FetchRequest> {
  const partitions = [{ ...partition, partitionMaxBytes: maxBytes }];
  return { maxBytes, topics: [{ topic: METADATA_TOPIC, topicId: METADATA_TOPIC_ID, partitions }] };
}

const topLevelErrorCode = (response: unknown): number | undefined =>
  (response as { errorCode?: number }).errorCode;

/**
 * A channel to whichever of Kafka's controllers is the active one, that is, the leader of the KRaft quorum (KIP-595).
 *
 * The active controller is found by sending a Fetch of the metadata log to every known controller. A call that fails is
 * not repeated here, but it makes the next call search again.
 */
export class ActiveController implements Channel {
  readonly #options: ActiveControllerOptions;
  readonly #pacer: Pacer;
  readonly #openChannels = new Set<Channel>();
  #term: Term | undefined;
  #search: Promise<Term> | undefined;
  /**
   * The address of the last active controller, which each search also tries. The voters of a dynamic quorum (KIP-853)
   * can change until none of the configured ones is left.
   */
  #lastAddress: Address | undefined;
  #newestEpoch = 0;
  #backoffMs = 0;
  #lostAtMs: number;
  #hasWarned = false;

  constructor(options: ActiveControllerOptions) {
    this.#options = options;
    this.#pacer = new Pacer(options.clock);
    this.#lostAtMs = options.clock.monotonicMs();
  }

  /** How long the broker has been without an active controller: 0 while it has one, and Infinity after `close`. */
  get absentMs(): number {
    if (this.#pacer.isStopped) return Infinity;
    return this.#term ? 0 : this.#options.clock.monotonicMs() - this.#lostAtMs;
  }

  /**
   * Returns the active controller's `Term`, and searches for that controller if it is not known. Rejects with
   * NETWORK_EXCEPTION if asking each controller once finds no leader.
   */
  async term(): Promise<Term> {
    return this.#term ?? (this.#search ??= this.#find().finally(() => (this.#search = undefined)));
  }

  /**
   * Runs `exchange`, which sends requests to the active controller. If it fails with NETWORK_EXCEPTION, that controller
   * is forgotten and its channels are closed, so all other pending calls to it fail too.
   */
  async withTerm<Result>(exchange: (term: Term) => Promise<Result>): Promise<Result> {
    const term = await this.term();
    try {
      return await exchange(term);
    } catch (error) {
      if (isUnreachable(error) && this.#term === term) {
        this.#term = undefined;
        this.#backoffMs = FIRST_BACKOFF_MS;
        this.#lostAtMs = this.#options.clock.monotonicMs();
        this.#closeChannels(term.shortTimeout, term.longTimeout);
      }
      throw error;
    }
  }

  async call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version?: number,
  ): Promise<Response> {
    const response = await this.withTerm(async ({ shortTimeout, longTimeout, nodeId }) => {
      const reply = await (api.key === BrokerHeartbeat.key ? shortTimeout : longTimeout).call(
        api,
        request,
        version,
      );
      if (topLevelErrorCode(reply) !== ErrorCode.NOT_CONTROLLER) return reply;
      throw unreachableError(`Controller ${nodeId} is not active.`);
    });
    if (topLevelErrorCode(response) !== ErrorCode.REQUEST_TIMED_OUT) return response;
    throw unreachableError('The active controller is too busy to answer.');
  }

  close(): void {
    this.#pacer.stop();
    this.#term = undefined;
    this.#closeChannels(...this.#openChannels);
  }

  /** Asks all controllers in parallel, so that one that does not answer causes no delay. */
  async #find(): Promise<Term> {
    const { controllers, logger } = this.#options;
    await this.#pacer.sleep(this.#backoffMs).catch(() => {
      throw unreachableError('This node is stopping.');
    });
    const known = [...controllers, ...(this.#lastAddress ? [this.#lastAddress] : [])];
    const addresses = new Map(known.map((each) => [formatAddress(each.host, each.port), each]));
    const asked = new Set<Channel>();
    const round = { asked, isOver: false };
    try {
      const { address, ...leader } = await Promise.any(
        [...addresses.values()].map((each) => this.#findLeaderThrough(each, round)),
      );
      if (this.#pacer.isStopped) throw new AggregateError([unreachableError('This node is stopping.')]);
      if (leader.epoch > this.#newestEpoch || this.#hasWarned)
        logger.info({ controller: leader.nodeId, epoch: leader.epoch }, 'Following the active controller');
      [this.#newestEpoch, this.#lastAddress] = [leader.epoch, address];
      this.#hasWarned = false;
      const channels = {
        shortTimeout: this.#dial(address, 'short'),
        longTimeout: this.#dial(address, 'long'),
      };
      return (this.#term = { ...leader, ...channels });
    } catch (error) {
      throw error instanceof AggregateError ? this.#searchError(error.errors) : error;
    } finally {
      round.isOver = true;
      this.#closeChannels(...asked);
    }
  }

  #searchError(errors: unknown[]): unknown {
    const other = errors.find((error) => !isUnreachable(error));
    if (other) return other;
    const problem = [...new Set(errors.filter(isUnreachable).map(({ message }) => message))].join(' ');
    this.#backoffMs = Math.min(LONGEST_BACKOFF_MS, Math.max(FIRST_BACKOFF_MS, 2 * this.#backoffMs));
    if (!this.#hasWarned && this.absentMs >= WARN_AFTER_MS && !this.#pacer.isStopped) {
      this.#hasWarned = true;
      this.#options.logger.warn({ problem }, 'No active controller answers; still trying');
    }
    return unreachableError(problem);
  }

  /**
   * Finds the quorum's leader, beginning at one controller. Any controller names a leader and an epoch, but its answer
   * may be out of date. So the leader is confirmed by a successful Fetch in that epoch, which only the leader serves.
   */
  async #findLeaderThrough(
    first: Address,
    round: { readonly asked: Set<Channel>; readonly isOver: boolean },
  ): Promise<{ address: Address; nodeId: number; epoch: number }> {
    let [address, epoch] = [first, 0];
    for (let hop = 0; hop < 3 && !round.isOver && !this.#pacer.isStopped; hop++) {
      const where = formatAddress(address.host, address.port);
      const channel = this.#dial(address, 'short');
      round.asked.add(channel);
      const request = metadataFetch({ currentLeaderEpoch: epoch, lastFetchedEpoch: 0 }, 1);
      const { errorCode, responses, nodeEndpoints } = await channel.call(Fetch, request);
      const partition = responses[0]?.partitions[0];
      checkListener(where, errorCode || partition?.errorCode, this.#lastAddress === undefined);
      if (!partition) throw unreachableError(`${where} answers ${errorNameOf(errorCode)}.`);
      const { leaderId: nodeId, leaderEpoch } = partition.currentLeader;
      if (leaderEpoch < this.#newestEpoch)
        throw unreachableError(
          `${where} is in epoch ${leaderEpoch}, but the quorum has been in a later one.`,
        );
      if (nodeId < 0) break;
      if (partition.errorCode === ErrorCode.NONE) return { address, nodeId, epoch };
      // The same controller is first asked again in the new epoch, because it may be the leader itself. The address
      // that it gives for the leader may work only inside the controllers' network.
      if (leaderEpoch === epoch) {
        const candidates = [...this.#options.controllers, ...nodeEndpoints];
        address = candidates.find((each) => each.nodeId === nodeId) ?? address;
      }
      epoch = leaderEpoch;
    }
    throw unreachableError(`${formatAddress(first.host, first.port)} knows of no active controller.`);
  }

  #dial(address: Address, timeout: TimeoutClass): Channel {
    const channel = this.#options.dial(address, timeout);
    this.#openChannels.add(channel);
    return channel;
  }

  #closeChannels(...channels: Channel[]): void {
    for (const channel of channels) {
      this.#openChannels.delete(channel);
      channel.close();
    }
  }
}

/**
 * Throws if the address is a broker's listener, or if the controller denies this broker access. A wrong address is
 * fatal only in the first search for the active controller. In a later search the error is retriable, so that an
 * election does not stop a running broker.
 */
function checkListener(where: string, errorCode: number | undefined, isFirstSearch: boolean): void {
  if (errorCode === ErrorCode.CLUSTER_AUTHORIZATION_FAILED) {
    throw unreachableError(
      `${where} denies this broker's user ClusterAction on the cluster; add it to the controllers' super.users.`,
    );
  }
  if (errorCode === ErrorCode.UNKNOWN_TOPIC_ID || errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
    const problem = `${where} is a broker's listener, and no controller's; name the port of a controller's listener, which is often 9093.`;
    throw isFirstSearch ? new UserError('OTTLA_BAD_SETTING', problem) : unreachableError(problem);
  }
}
