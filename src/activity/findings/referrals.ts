/**
 * Notices clients that are sent to an advertised address and never arrive there.
 *
 * A broker cannot see which address a client has dialled, and a port may be forwarded, so an advertised address that looks
 * wrong proves nothing. The client's behaviour does. A client that cannot connect to a leader or a coordinator asks its
 * bootstrap connection again and again where that broker is, and sends nothing else. A health check asks once on each
 * connection, or for all topics, or more slowly than a client retries, or has a client id that says what it is.
 */
import type { Node } from '../../api/handler.ts';
import { ADMIN_CLIENT_ID } from '../../client/client-ids.ts';
import { formatAddress, isLoopback } from '../../config/listeners.ts';
import { BoundedMap } from '../../host/bounded-map.ts';
import type { Clock } from '../../host/clock.ts';
import type { DecodedRequest, RequestContext, RequestListener } from '../../network/dispatch.ts';
import type { Peer } from '../../network/peer.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import type { FindCoordinatorResponse } from '../../protocol/messages/find-coordinator.ts';
import type { MetadataRequest, MetadataResponse } from '../../protocol/messages/metadata.ts';
import { clipName, nameBytes } from '../bounds.ts';
import type { Client } from '../client.ts';

/** A client is lost once it has got the same answer this often, with no pause longer than that of a retry. */
const MIN_REPEATS = 3;
/**
 * The first retries for a leader come within 600 ms, and a health check leaves at least a second. Only librdkafka retries
 * once a second from the start. No health check asks for a coordinator without going there, so that pause may be longer.
 */
const MAX_PAUSE_MS = { leader: 700, librdkafkaLeader: 1500, coordinator: 2000 };
const HEALTH_CHECK_CLIENT_ID = /(?<![a-z])(health-?check(er)?|healthz?|liveness|readiness|probe)(?![a-z])/i;

const MAX_REFERRAL_BYTES = 100 * 1024;
const MAX_ARRIVAL_BYTES = 50 * 1024;
const ROW_BYTES = 300;

/** The requests that clients send to whichever broker they are connected to. Any other request shows an arrival. */
const BOOTSTRAP_REQUESTS: ReadonlySet<string> = new Set([
  'ApiVersions',
  'Metadata',
  'FindCoordinator',
  'InitProducerId',
  'GetTelemetrySubscriptions',
]);

export interface Referral {
  readonly key: string;
  readonly client: Client;
  readonly listener: string;
  /** The advertised address that the client was given. */
  readonly address: string;
  /** The topic whose leader the client asked for, or undefined if it asked for a coordinator. */
  readonly topic: string | undefined;
  /** Whether the question was one that admin clients ask too. They do not allow auto-creation. */
  readonly mayBeAdmin: boolean;
  readonly count: number;
  readonly time: number;
  readonly monotonicMs: number;
}

type Answer = Pick<Referral, 'topic' | 'mayBeAdmin'> & { readonly host: string; readonly port: number };

function leaderIn(request: MetadataRequest, { topics, brokers }: Init<MetadataResponse>): Answer | undefined {
  if (!request.topics?.length) return undefined;
  if (topics?.some(({ errorCode }) => errorCode)) return undefined;
  const { name, partitions } = topics?.[0] ?? {};
  const { host, port } = brokers?.find(({ nodeId }) => nodeId === partitions?.[0]?.leaderId) ?? {};
  return name && host && port
    ? { topic: name, mayBeAdmin: !request.allowAutoTopicCreation, host, port }
    : undefined;
}

function coordinatorIn(response: Init<FindCoordinatorResponse>): Answer | undefined {
  const { host, port } = response.coordinators?.[0] ?? response;
  return host && port ? { topic: undefined, mayBeAdmin: false, host, port } : undefined;
}

/** Whether the client certainly reaches the address, because the port is the bound one and the host is its own. */
function isPlainlyReachable({ host }: Answer, peer: Peer, { config }: Node): boolean {
  const listener = config.listeners.find(({ name }) => name === peer.listenerName);
  const isBoundPort = listener?.advertisedPort === undefined || listener.advertisedPort === listener.port;
  return (
    isBoundPort &&
    (isLoopback(host)
      ? isLoopback(peer.remoteAddress)
      : host === peer.remoteAddress && host === peer.localAddress)
  );
}

/** kafkajs does not name its software, and this is its newest version of Metadata. */
const KAFKAJS_METADATA_VERSION = 6;

/**
 * Whether the client may open a new connection each time that it asks again. The Java client does so when it bootstraps
 * again (KIP-899), as does a librdkafka consumer, and a kafkajs consumer when it restarts after its crash.
 */
function reconnectsToAsk({ software }: Client, topic: string | undefined, version: number): boolean {
  const isKafkajs = software === null && version === KAFKAJS_METADATA_VERSION;
  return topic === undefined || software === 'apache-kafka-java' || isKafkajs;
}

function maxPauseMs({ software }: Client, topic: string | undefined): number {
  if (topic === undefined) return MAX_PAUSE_MS.coordinator;
  // Confluent's clients for Python, Go, .NET and JavaScript are built on librdkafka, and give their own names.
  return /rdkafka|^confluent-kafka/.test(software ?? '')
    ? MAX_PAUSE_MS.librdkafkaLeader
    : MAX_PAUSE_MS.leader;
}

const routeKey = (listener: string, clientAddress: string | null): string => `${listener} ${clientAddress}`;

export class Referrals {
  readonly #clock: Clock;
  readonly #referrals = new BoundedMap<string, Referral>(MAX_REFERRAL_BYTES);
  /** The listeners and client addresses for which the advertised address is known to work. */
  readonly #arrivals = new BoundedMap<string, true>(MAX_ARRIVAL_BYTES);
  readonly #arrivedPeers = new WeakSet<Peer>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  onRequest(client: Client, { api, body, context }: DecodedRequest<Node>): RequestListener | undefined {
    const { peer, node } = context;
    if (this.#arrivedPeers.has(peer)) return undefined;
    if (!BOOTSTRAP_REQUESTS.has(api.name)) {
      this.#arrivedPeers.add(peer);
      this.#onArrival(routeKey(peer.listenerName, client.address));
      return undefined;
    }
    if (api.name !== 'Metadata' && api.name !== 'FindCoordinator') return undefined;
    if (client.clientId === ADMIN_CLIENT_ID || HEALTH_CHECK_CLIENT_ID.test(client.clientId ?? ''))
      return undefined;
    // In a Kafka cluster, the client may arrive at another broker, which this one does not see.
    if (node.config.form === 'quorum' && node.image.liveBrokers().length > 1) return undefined;
    return {
      onOutcome: (outcome) => {
        if (typeof outcome !== 'object') return;
        const answer =
          api.name === 'Metadata'
            ? leaderIn(body as MetadataRequest, outcome as Init<MetadataResponse>)
            : coordinatorIn(outcome as Init<FindCoordinatorResponse>);
        if (answer && !isPlainlyReachable(answer, peer, node)) this.#add(client, context, answer);
      },
    };
  }

  /** Returns the last referral of each client that keeps asking, and from whose address nobody has arrived. */
  lostClients(): Referral[] {
    return this.#referrals.values().filter(({ count }) => count >= MIN_REPEATS);
  }

  /** Forgets the lost clients. An address that has worked still does, and its clients may never connect again. */
  clear(): void {
    this.#referrals.clear();
  }

  #onArrival(route: string): void {
    if (!this.#arrivals.get(route))
      for (const { key, listener, client } of this.#referrals.values())
        if (routeKey(listener, client.address) === route) this.#referrals.delete(key);
    this.#arrivals.set(route, true, ROW_BYTES);
  }

  #add(
    client: Client,
    { peer, version }: RequestContext<Node>,
    { topic, mayBeAdmin, host, port }: Answer,
  ): void {
    const listener = peer.listenerName;
    const route = routeKey(listener, client.address);
    if (this.#arrivals.get(route)) return;
    const asker = reconnectsToAsk(client, topic, version) ? client.clientId : client.connectionId;
    const key = [route, asker, topic, mayBeAdmin].join();
    const monotonicMs = this.#clock.monotonicMs();
    const last = this.#referrals.get(key);
    const isRepeat =
      last && (last.count >= MIN_REPEATS || monotonicMs - last.monotonicMs <= maxPauseMs(client, topic));
    const address = clipName(formatAddress(host, port));
    const count = isRepeat ? last.count + 1 : 1;
    this.#referrals.set(
      key,
      { key, client, listener, address, topic, mayBeAdmin, count, time: this.#clock.nowMs(), monotonicMs },
      ROW_BYTES + 2 * key.length + client.bytes + nameBytes(address),
    );
  }
}
