import type { MetadataImage } from '../metadata/image.ts';
import { type Channel, ignoreUnreachable } from '../network/channel.ts';
import { isInProcess, type Peer } from '../network/peer.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { ErrorCode, errorNameOf, KafkaError } from '../protocol/errors.ts';
import { AllocateProducerIds } from '../protocol/messages/allocate-producer-ids.ts';
import {
  AlterPartition,
  type AlterPartitionResponse,
  type TopicData,
} from '../protocol/messages/alter-partition.ts';
import { AssignReplicasToDirs } from '../protocol/messages/assign-replicas-to-dirs.ts';
import { BrokerHeartbeat, type BrokerHeartbeatResponse } from '../protocol/messages/broker-heartbeat.ts';
import {
  BrokerRegistration,
  type BrokerRegistrationRequest,
} from '../protocol/messages/broker-registration.ts';
import type { Uuid } from '../protocol/uuid.ts';
import { SerialQueue } from '../host/serial-queue.ts';
import { callInEnvelope } from './envelope.ts';
import type { MetadataFollower } from './metadata-follower.ts';

/** The client on whose behalf a request is forwarded to the controller. */
export interface OriginalClient {
  readonly peer: Peer;
  readonly clientId: string | null;
}

/** Sends a request to the controller. Without a `sender`, it is the broker's own request. */
export type Forward = <Request, Response>(
  api: Api<Request, Response>,
  request: Init<NoInfer<Request>>,
  version?: number,
  sender?: OriginalClient,
) => Promise<Response>;

export interface ForwardedCall {
  readonly api: Api<unknown, unknown>;
  readonly request: unknown;
  readonly response: unknown;
  readonly sender: OriginalClient | undefined;
}

export interface ForwardListener {
  /** The controller has answered a forwarded request, and this broker has replayed its effects. */
  onForwarded(call: ForwardedCall, image: MetadataImage): void;
}

/** The operations that a broker needs in addition when its controllers are Kafka's own, and run in other processes. */
export interface RemoteController {
  readonly forward: Forward;
  /** Whether the broker knows of no active controller at the moment. */
  isAbsent(): boolean;
}

function throwOnError<Response extends { errorCode: number }>(response: Response): Response {
  if (response.errorCode !== 0) throw new KafkaError(errorNameOf(response.errorCode));
  return response;
}

/**
 * Sends a broker's requests to the controller: registration, heartbeats, ISR changes, producer id blocks, and the admin
 * requests that it forwards for clients.
 */
export class ControllerClient {
  /** The ids of the log directories that have failed. Every heartbeat reports them (KIP-858). */
  readonly offlineLogDirs: Uuid[] = [];
  readonly #brokerId: number;
  readonly #channel: Channel;
  readonly #remote: RemoteController | undefined;
  readonly #listener: ForwardListener | undefined;
  readonly #follower: MetadataFollower;
  readonly #whenDurable: () => Promise<void>;
  /** Runs forwarded requests one at a time. */
  readonly #queue = new SerialQueue();
  #brokerEpoch = -1n;
  /** The unused part of this broker's block of producer ids. `end` is exclusive. */
  #producerIds = { next: 0n, end: 0n };
  #allocating: Promise<void> | undefined;

  /** `whenDurable` must resolve once the broker's disk reflects its metadata image. */
  constructor(
    brokerId: number,
    channel: Channel,
    follower: MetadataFollower,
    whenDurable: () => Promise<void>,
    remote?: RemoteController,
    listener?: ForwardListener,
  ) {
    this.#listener = listener;
    this.#remote = remote;
    this.#whenDurable = whenDurable;
    this.#brokerId = brokerId;
    this.#channel = channel;
    this.#follower = follower;
  }

  get brokerEpoch(): bigint {
    return this.#brokerEpoch;
  }

  /** Whether there is no active controller, so that a forwarded request would have to wait for an election. */
  get isAbsent(): boolean {
    return this.#remote?.isAbsent() === true;
  }

  /** The offset of the last metadata record that this broker has replayed. */
  get metadataOffset(): number {
    return this.#follower.offset;
  }

  /**
   * Forwards a request, and resolves only after this broker has replayed its effects. A client can therefore use a
   * topic as soon as it has created it. The next forwarded request also waits until those effects are on disk.
   * Otherwise a topic could be deleted and created again before the removal of its files is durable, and a power cut
   * could bring the old files back.
   */
  forward<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version?: number,
    sender?: OriginalClient,
  ): Promise<Response> {
    return this.#queue.run(async () => {
      const response = await (this.#remote?.forward(api, request, version, sender) ??
        this.#callEmbedded(api, request, version, sender));
      await this.catchUp().catch(ignoreUnreachable);
      this.#listener?.onForwarded({ api, request, response, sender }, this.#follower.image);
      return response;
    });
  }

  /** The embedded controller needs to know the client only for delegation tokens and for `controller_mutation_rate`. */
  #callEmbedded<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version = api.request.maxVersion,
    sender: OriginalClient | undefined,
  ): Promise<Response> {
    const needsSender =
      api.name.endsWith('DelegationToken') || this.#follower.image.quotas.mutationRates.size > 0;
    if (!needsSender || !sender || isInProcess(sender.peer)) return this.#channel.call(api, request, version);
    // The embedded controller never refuses the Envelope itself.
    return callInEnvelope(this.#channel, api, request, version, sender) as Promise<Response>;
  }

  /** Resolves once the broker's image and disk reflect all the metadata that was committed when this was called. */
  async catchUp(): Promise<void> {
    await this.#follower.catchUp();
    await this.#whenDurable();
  }

  async register(request: Init<BrokerRegistrationRequest>): Promise<void> {
    const response = await this.#channel.call(BrokerRegistration, { ...request, brokerId: this.#brokerId });
    this.#brokerEpoch = throwOnError(response).brokerEpoch;
    await this.catchUp();
  }

  /** Sends one BrokerHeartbeat, which asks to be unfenced, or with `wantShutDown` for a controlled shutdown. */
  heartbeat(wantShutDown: boolean): Promise<BrokerHeartbeatResponse> {
    const state = { currentMetadataOffset: this.metadataOffset, offlineLogDirs: this.offlineLogDirs };
    return this.#channel.call(BrokerHeartbeat, { ...this.#identity(), ...state, wantShutDown });
  }

  /**
   * Unfences or fences a lone broker with one heartbeat. Its embedded controller always agrees, unless the disk fails.
   */
  async setServing(isServing: boolean): Promise<void> {
    await this.#queue.run(async () => {
      const response = await this.heartbeat(!isServing);
      // A broker that a client has unregistered has nothing left to fence.
      if (isServing || response.errorCode !== ErrorCode.STALE_BROKER_EPOCH) throwOnError(response);
      await this.catchUp();
    });
  }

  alterPartitions(topics: Init<TopicData>[]): Promise<AlterPartitionResponse> {
    return this.#channel.call(AlterPartition, { ...this.#identity(), topics });
  }

  async assignDirectory(topicId: Uuid, partitionIndex: number, id: Uuid): Promise<void> {
    const directories = [{ id, topics: [{ topicId, partitions: [{ partitionIndex }] }] }];
    await this.#channel.call(AssignReplicasToDirs, { ...this.#identity(), directories });
    await this.catchUp();
  }

  /**
   * Returns a producer id that this cluster has never used. The controller hands out ids in blocks (KIP-730). Throws
   * KafkaError if a new block is needed and cannot be had.
   */
  async nextProducerId(): Promise<bigint> {
    while (this.#producerIds.next === this.#producerIds.end) {
      await (this.#allocating ??= this.#allocate().finally(() => (this.#allocating = undefined)));
    }
    return this.#producerIds.next++;
  }

  async #allocate(): Promise<void> {
    const block = throwOnError(await this.#channel.call(AllocateProducerIds, this.#identity()));
    this.#producerIds = {
      next: block.producerIdStart,
      end: block.producerIdStart + BigInt(block.producerIdLen),
    };
  }

  #identity(): { brokerId: number; brokerEpoch: bigint } {
    return { brokerId: this.#brokerId, brokerEpoch: this.#brokerEpoch };
  }
}
