import type { Address } from '../../client/connection.ts';
import { formatAddress } from '../../config/listeners.ts';
import type { ControllerAddress } from '../../config/quorum.ts';
import type { Clock } from '../../host/clock.ts';
import { UserError } from '../../host/errors.ts';
import type { Logger } from '../../host/logger.ts';
import { METADATA_TOPIC_ID } from '../../metadata/records.ts';
import { type Channel, isUnreachable, unreachable } from '../../network/channel.ts';
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { ErrorCode, errorNameOf } from '../../protocol/errors.ts';
import { BrokerHeartbeat } from '../../protocol/messages/broker-heartbeat.ts';
import { Fetch, type FetchPartition, type FetchRequest } from '../../protocol/messages/fetch.ts';
import { METADATA_TOPIC } from '../../protocol/topic-name.ts';
import { Pacer } from '../../host/pacer.ts';

const [FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS] = [20, 250];
/** An election takes less, and is no news. */
const QUIET_MS = 1000;

/** One controller, for as long as it leads in one epoch. */
export interface Term {
  readonly epoch: number;
  readonly nodeId: number;
  /** For fetches and heartbeats, which fail soon if the controller is silent. */
  readonly brisk: Channel;
  /** For the rest, which may wait long for a commit. */
  readonly patient: Channel;
}

export type Pace = 'short' | 'long';

export interface Surroundings {
  readonly controllers: readonly ControllerAddress[];
  readonly clock: Clock;
  readonly logger: Logger;
  readonly dial: (address: Address, use: Pace) => Channel;
}

/** Without a replica id, so that the leader does not count it as progress. */
export function metadataFetch(partition: Init<FetchPartition>, maxBytes: number): Init<FetchRequest> {
  const partitions = [{ ...partition, partitionMaxBytes: maxBytes }];
  return { maxBytes, topics: [{ topic: METADATA_TOPIC, topicId: METADATA_TOPIC_ID, partitions }] };
}

const errorCodeIn = (response: unknown): number | undefined => (response as { errorCode?: number }).errorCode;

/** Calls to whichever of Kafka's controllers is active. One that fails is not repeated, but the next looks anew. */
export class ActiveController implements Channel {
  readonly #surroundings: Surroundings;
  readonly #pacer: Pacer;
  readonly #open = new Set<Channel>();
  #term: Term | undefined;
  #search: Promise<Term> | undefined;
  /** The voters of a dynamic quorum can change, until none of those in the settings is left. */
  #lastAddress: Address | undefined;
  #newestEpoch = 0;
  #backoffMs = 0;
  #lostAtMs: number;
  #hasWarned = false;

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
    this.#pacer = new Pacer(surroundings.clock);
    this.#lostAtMs = surroundings.clock.monotonicMs();
  }

  /** For how long none has been known. Infinity after `close`. */
  get absentMs(): number {
    if (this.#pacer.isStopped) return Infinity;
    return this.#term ? 0 : this.#surroundings.clock.monotonicMs() - this.#lostAtMs;
  }

  /** Rejects with `NETWORK_EXCEPTION` if one round of asking finds none. */
  async term(): Promise<Term> {
    return this.#term ?? (this.#search ??= this.#find().finally(() => (this.#search = undefined)));
  }

  /** Runs an exchange with it. If that ends in `NETWORK_EXCEPTION`, the term's other calls end too. */
  async during<Result>(exchange: (term: Term) => Promise<Result>): Promise<Result> {
    const term = await this.term();
    try {
      return await exchange(term);
    } catch (error) {
      if (isUnreachable(error) && this.#term === term) {
        this.#term = undefined;
        this.#backoffMs = FIRST_BACKOFF_MS;
        this.#lostAtMs = this.#surroundings.clock.monotonicMs();
        this.#hangUp(term.brisk, term.patient);
      }
      throw error;
    }
  }

  async call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version?: number,
  ): Promise<Response> {
    const response = await this.during(async ({ brisk, patient, nodeId }) => {
      const reply = await (api.key === BrokerHeartbeat.key ? brisk : patient).call(api, request, version);
      if (errorCodeIn(reply) !== ErrorCode.NOT_CONTROLLER) return reply;
      throw unreachable(`Controller ${nodeId} is not active.`);
    });
    if (errorCodeIn(response) !== ErrorCode.REQUEST_TIMED_OUT) return response;
    throw unreachable('The active controller is too busy to answer.');
  }

  close(): void {
    this.#pacer.stop();
    this.#term = undefined;
    this.#hangUp(...this.#open);
  }

  /** Asks all at once, so that a silent one holds nothing up. */
  async #find(): Promise<Term> {
    const { controllers, logger } = this.#surroundings;
    await this.#pacer.sleep(this.#backoffMs).catch(() => {
      throw unreachable('This node is stopping.');
    });
    const known = [...controllers, ...(this.#lastAddress ? [this.#lastAddress] : [])];
    const addresses = new Map(known.map((each) => [formatAddress(each.host, each.port), each]));
    const asked = new Set<Channel>();
    const round = { asked, isOver: false };
    try {
      const { address, ...leader } = await Promise.any(
        [...addresses.values()].map((each) => this.#leaderBy(each, round)),
      );
      if (this.#pacer.isStopped) throw new AggregateError([unreachable('This node is stopping.')]);
      if (leader.epoch > this.#newestEpoch || this.#hasWarned)
        logger.info({ controller: leader.nodeId, epoch: leader.epoch }, 'Following the active controller');
      [this.#newestEpoch, this.#lastAddress] = [leader.epoch, address];
      this.#hasWarned = false;
      const channels = { brisk: this.#dial(address, 'short'), patient: this.#dial(address, 'long') };
      return (this.#term = { ...leader, ...channels });
    } catch (error) {
      throw error instanceof AggregateError ? this.#noneFound(error.errors) : error;
    } finally {
      round.isOver = true;
      this.#hangUp(...asked);
    }
  }

  #noneFound(errors: unknown[]): unknown {
    const other = errors.find((error) => !isUnreachable(error));
    if (other) return other;
    const problem = [...new Set(errors.filter(isUnreachable).map(({ message }) => message))].join(' ');
    this.#backoffMs = Math.min(LONGEST_BACKOFF_MS, Math.max(FIRST_BACKOFF_MS, 2 * this.#backoffMs));
    if (!this.#hasWarned && this.absentMs >= QUIET_MS && !this.#pacer.isStopped) {
      this.#hasWarned = true;
      this.#surroundings.logger.warn({ problem }, 'No active controller answers; still trying');
    }
    return unreachable(problem);
  }

  /** Any controller names the leader and its epoch, but may be behind. Only the leader serves a fetch in that epoch. */
  async #leaderBy(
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
      const answer = responses[0]?.partitions[0];
      checkIsLetIn(where, errorCode || answer?.errorCode, this.#lastAddress === undefined);
      if (!answer) throw unreachable(`${where} answers ${errorNameOf(errorCode)}.`);
      const { leaderId: nodeId, leaderEpoch } = answer.currentLeader;
      if (leaderEpoch < this.#newestEpoch)
        throw unreachable(`${where} is in epoch ${leaderEpoch}, but the quorum has been in a later one.`);
      if (nodeId < 0) break;
      if (answer.errorCode === ErrorCode.NONE) return { address, nodeId, epoch };
      // It is asked again before the address that it gives, which may be good only within the controllers' network.
      if (leaderEpoch === epoch) {
        const candidates = [...this.#surroundings.controllers, ...nodeEndpoints];
        address = candidates.find((each) => each.nodeId === nodeId) ?? address;
      }
      epoch = leaderEpoch;
    }
    throw unreachable(`${formatAddress(first.host, first.port)} knows of no active controller.`);
  }

  #dial(address: Address, use: Pace): Channel {
    const channel = this.#surroundings.dial(address, use);
    this.#open.add(channel);
    return channel;
  }

  #hangUp(...channels: Channel[]): void {
    for (const channel of channels) {
      this.#open.delete(channel);
      channel.close();
    }
  }
}

/** Once a controller has been found, a wrong address among the others must not stop the broker at the next election. */
function checkIsLetIn(where: string, errorCode: number | undefined, isFirstSearch: boolean): void {
  if (errorCode === ErrorCode.CLUSTER_AUTHORIZATION_FAILED) {
    throw unreachable(
      `${where} denies this broker's user ClusterAction on the cluster; add it to the controllers' super.users.`,
    );
  }
  if (errorCode === ErrorCode.UNKNOWN_TOPIC_ID || errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
    const problem = `${where} is a broker's listener, and no controller's; name the port of a controller's listener, which is often 9093.`;
    throw isFirstSearch ? new UserError('OTTLA_BAD_SETTING', problem) : unreachable(problem);
  }
}
