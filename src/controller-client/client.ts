import { type Channel, unanswered } from '../network/channel.ts';
import type { Peer } from '../network/peer.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { errorNameOf, KafkaError } from '../protocol/errors.ts';
import { AllocateProducerIds } from '../protocol/messages/allocate-producer-ids.ts';
import {
  AlterPartition,
  type AlterPartitionResponse,
  type TopicData,
} from '../protocol/messages/alter-partition.ts';
import { BrokerHeartbeat, type BrokerHeartbeatResponse } from '../protocol/messages/broker-heartbeat.ts';
import {
  BrokerRegistration,
  type BrokerRegistrationRequest,
} from '../protocol/messages/broker-registration.ts';
import { Turns } from '../host/turns.ts';
import type { MetadataFollower } from './metadata-follower.ts';

/** The client whose request is passed on. */
export interface Sender {
  readonly peer: Peer;
  readonly clientId: string | null;
}

/** Takes a request to the controller. Without a sender it is the broker's own. */
export type Forward = <Request, Response>(
  api: Api<Request, Response>,
  request: Init<NoInfer<Request>>,
  version?: number,
  sender?: Sender,
) => Promise<Response>;

/** The way to controllers in other processes. */
export interface RemoteController {
  readonly forward: Forward;
  /** Whether none is known to be active now. */
  isAbsent(): boolean;
}

function succeeded<Response extends { errorCode: number }>(response: Response): Response {
  if (response.errorCode !== 0) throw new KafkaError(errorNameOf(response.errorCode));
  return response;
}

/** A broker's side of its dealings with the controller. */
export class ControllerClient {
  readonly #brokerId: number;
  readonly #channel: Channel;
  readonly #remote: RemoteController | undefined;
  readonly #follower: MetadataFollower;
  readonly #settle: () => Promise<void>;
  readonly #turns = new Turns();
  #brokerEpoch = -1n;
  #producerIds = { next: 0n, end: 0n };
  #allocating: Promise<void> | undefined;

  /** `settle` ends once the broker's disk has followed its image. */
  constructor(
    brokerId: number,
    channel: Channel,
    follower: MetadataFollower,
    settle: () => Promise<void>,
    remote?: RemoteController,
  ) {
    this.#remote = remote;
    this.#settle = settle;
    this.#brokerId = brokerId;
    this.#channel = channel;
    this.#follower = follower;
  }

  get brokerEpoch(): bigint {
    return this.#brokerEpoch;
  }

  /** Whether a forwarded request would now have to wait for an election. */
  get isAbsent(): boolean {
    return this.#remote?.isAbsent() === true;
  }

  /** How far this broker has followed the metadata log. */
  get metadataOffset(): number {
    return this.#follower.offset;
  }

  /**
   * The reply waits for this broker's image, so that a client can use at once what it has just created. So does the
   * next request, so that no topic is made while a power cut could bring back the files of its deleted namesake.
   */
  forward<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version?: number,
    sender?: Sender,
  ): Promise<Response> {
    return this.#turns.take(async () => {
      const response = await (this.#remote?.forward(api, request, version, sender) ??
        this.#channel.call(api, request, version));
      await this.catchUp().catch(unanswered);
      return response;
    });
  }

  /** Once this ends, the broker and its disk have followed all that the controller had committed when it began. */
  async catchUp(): Promise<void> {
    await this.#follower.catchUp();
    await this.#settle();
  }

  async register(request: Init<BrokerRegistrationRequest>): Promise<void> {
    const response = await this.#channel.call(BrokerRegistration, { ...request, brokerId: this.#brokerId });
    this.#brokerEpoch = succeeded(response).brokerEpoch;
    await this.catchUp();
  }

  /** Asks to be unfenced, or to give up all that this broker leads. */
  heartbeat(wantShutDown: boolean): Promise<BrokerHeartbeatResponse> {
    const currentMetadataOffset = this.metadataOffset;
    return this.#channel.call(BrokerHeartbeat, { ...this.#identity(), currentMetadataOffset, wantShutDown });
  }

  /** For a lone broker, whose controller always answers and always agrees, unless its disk fails. */
  async setServing(isServing: boolean): Promise<void> {
    await this.#turns.take(async () => {
      succeeded(await this.heartbeat(!isServing));
      await this.catchUp();
    });
  }

  alterPartitions(topics: Init<TopicData>[]): Promise<AlterPartitionResponse> {
    return this.#channel.call(AlterPartition, { ...this.#identity(), topics });
  }

  /** An id that no producer of this cluster has had. Throws KafkaError. */
  async nextProducerId(): Promise<bigint> {
    while (this.#producerIds.next === this.#producerIds.end) {
      await (this.#allocating ??= this.#allocate().finally(() => (this.#allocating = undefined)));
    }
    return this.#producerIds.next++;
  }

  async #allocate(): Promise<void> {
    const block = succeeded(await this.#channel.call(AllocateProducerIds, this.#identity()));
    this.#producerIds = {
      next: block.producerIdStart,
      end: block.producerIdStart + BigInt(block.producerIdLen),
    };
  }

  #identity(): { brokerId: number; brokerEpoch: bigint } {
    return { brokerId: this.#brokerId, brokerEpoch: this.#brokerEpoch };
  }
}
