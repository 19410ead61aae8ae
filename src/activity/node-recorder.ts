/** Takes what one run of one broker reports, and passes it to the recorder of the connection that it is about. */
import type { BrokerEvents, FetchInProgress, HttpAddress } from '../api/events.ts';
import type { Node } from '../api/handler.ts';
import type { ForwardedCall } from '../controller-client/client.ts';
import type { GroupEvents } from '../coordinator/group/events.ts';
import { escapeControls } from '../host/wording.ts';
import type { MetadataImage, Topic } from '../metadata/image.ts';
import type { DecodedRequest } from '../network/dispatch.ts';
import type { AclDenial, ConnectionFailure, RequestLabel } from '../network/events.ts';
import type { Peer } from '../network/peer.ts';
import type { KafkaError } from '../protocol/errors.ts';
import { CreateTopics } from '../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../protocol/messages/delete-topics.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import type { Partition } from '../replica/partition.ts';
import type { ShareEvents } from '../share/events.ts';
import type { LogAppendInfo } from '../storage/unified-log.ts';
import { clipName, clipSentence } from './bounds.ts';
import { type Client, createClient } from './client.ts';
import { eventEntry, StoredEntry } from './entry.ts';
import type { ShareActivity } from './groups/share-activity.ts';
import { type Recording, RequestRecorder } from './request-recorder.ts';
import type { TopicOrigins } from './topics.ts';
import type { Writers } from './writers.ts';

/**
 * Dead letters arrive on the same channels as the kit's records, so their first header tells them apart. A letter that the kit
 * sends back to the topic which it came from is the kit's record.
 */
function holdsDeadLetters(batch: RecordBatch, { name }: Topic): boolean {
  const [first] = batch.records();
  const header = first?.headers[0];
  return header?.key === '__dlq.errors.topic' && String(header.value) !== name;
}

/** The parts of an `Activity` that the recorders of all its nodes share. */
export interface SharedRecording extends Recording {
  readonly recorders: WeakMap<Peer, RequestRecorder>;
  readonly shares: ShareActivity;
  readonly writers: Writers;
  readonly origins: TopicOrigins;
  /** The recorder of the request that arrived last. An append nearly always belongs to it, which saves a lookup. */
  latest: RequestRecorder | undefined;
  /** While this is true, what the broker's own process makes is attributed to the start, and later to the test kit. */
  isStarting: boolean;
  httpAddress?: HttpAddress;
}

/** Begins to record a client's request. */
export function recordRequest(shared: SharedRecording, request: DecodedRequest<Node>): RequestRecorder {
  const { peer, node } = request.context;
  const recorder = shared.recorders.get(peer) ?? lateRecorder(shared, node.nodeId, peer);
  recorder.begin(request);
  shared.latest = recorder;
  return recorder;
}

/**
 * Creates the recorder of a connection that the table had no room for. If there is still no room, the recorder lasts
 * for one request.
 */
function lateRecorder(shared: SharedRecording, nodeId: number, peer: Peer): RequestRecorder {
  const { connections, recorders, clock } = shared;
  const isListed = !connections.isFull && !peer.isClosed;
  const connection = connections.open(nodeId, peer, clock.nowMs(), isListed);
  const recorder = new RequestRecorder(
    shared,
    connection,
    isListed ? undefined : () => recorders.delete(peer),
  );
  recorders.set(peer, recorder);
  return recorder;
}

export class NodeRecorder implements BrokerEvents {
  readonly groups: GroupEvents;
  readonly shares: ShareEvents;
  readonly #shared: SharedRecording;
  readonly #nodeId: number;
  readonly #start: Client;
  readonly #kit: Client;
  readonly #broker: Client;

  constructor(shared: SharedRecording, nodeId: number) {
    this.groups = shared.groups;
    this.shares = shared.shares.eventsOf(nodeId);
    this.#shared = shared;
    this.#nodeId = nodeId;
    this.#start = createClient(nodeId, { source: 'start' });
    this.#kit = createClient(nodeId, { source: 'kit' });
    this.#broker = createClient(nodeId, { source: 'broker' });
  }

  httpAddress(): HttpAddress | undefined {
    return this.#shared.httpAddress;
  }

  onOpen(peer: Peer): void {
    if (!this.#shared.connections.isFull) lateRecorder(this.#shared, this.#nodeId, peer);
  }

  onClose(peer: Peer): void {
    const { recorders, connections, clock, log } = this.#shared;
    const connection = recorders.get(peer)?.connection;
    if (!connection) return;
    connections.close(connection, clock.nowMs());
    if (connection.requests === connection.idleRequests || connection.error !== null) return;
    const entry = new StoredEntry(connection.client);
    entry.kind = 'connection';
    entry.time = connection.closedAt;
    entry.text = peer.isClosedByBroker ? 'was disconnected by the broker or the network' : 'disconnected';
    log.addTraffic(entry);
  }

  onConnectionFailure(peer: Peer, { error, reason, request, principal }: ConnectionFailure): void {
    const { recorders, connections, clock, log, tracer } = this.#shared;
    const nowMs = clock.nowMs();
    const known = recorders.get(peer)?.connection;
    const connection = known ?? connections.open(this.#nodeId, peer, nowMs, true);
    const { client } = connection;
    const clientId = request ? request.clientId : client.clientId;
    const claimed = principal ?? (error.includes('SASL') ? null : client.principal);
    connection.client = createClient(this.#nodeId, {
      ...client,
      clientId: clientId && clipName(clientId),
      principal: claimed && clipName(claimed),
    });
    connection.error = error;
    connection.reason = clipSentence(escapeControls(clipSentence(reason)));
    if (!known) connections.close(connection, nowMs);

    const entry = new StoredEntry(connection.client);
    entry.kind = 'connection';
    entry.time = nowMs;
    entry.api = request?.api ?? null;
    entry.version = request?.version ?? -1;
    entry.error = error;
    entry.reason = connection.reason;
    entry.text = request ? `sent ${request.api}` : `connected to listener ${peer.listenerName}`;
    entry.isLogged = true;
    log.addError(entry);
    if (request) tracer?.(entry);
  }

  onLoginRequest(peer: Peer, { api, version, clientId }: RequestLabel): void {
    const { recorders, connections, clock, log, tracer } = this.#shared;
    const nowMs = clock.nowMs();
    const connection = recorders.get(peer)?.connection ?? connections.open(this.#nodeId, peer, nowMs, false);
    connection.identify(clientId, peer.principal);
    connection.requests++;
    connection.lastRequestAt = nowMs;
    const entry = new StoredEntry(connection.client);
    entry.time = nowMs;
    entry.api = api;
    entry.version = version;
    log.addTraffic(entry);
    tracer?.(entry);
  }

  onAclDenial(peer: Peer, denial: AclDenial): void {
    this.#shared.recorders.get(peer)?.notes.addDenial(denial);
  }

  onAppend(peer: Peer, topic: Topic, partition: Partition, batch: RecordBatch, result: LogAppendInfo): void {
    const { latest, recorders, writers, clock, clues } = this.#shared;
    const { baseOffset, endOffset, isRetry } = result;
    const recorder = latest?.peer === peer ? latest : recorders.get(peer);
    const client =
      recorder?.connection.client ?? (holdsDeadLetters(batch, topic) ? this.#broker : this.#ownClient);
    const nowMs = recorder?.arrivedAt ?? clock.nowMs();
    if (recorder) recorder.onAppend(topic, partition.index, batch, result);
    else if (client !== this.#start) this.#addOwnProduce(client, topic, batch, nowMs);
    if (!isRetry) writers.add(client, topic, partition, baseOffset, endOffset, nowMs);
    clues.produces.onWrite(topic);
  }

  onRefusedBatch(peer: Peer, topicName: string, partition: number, { code, detail }: KafkaError): void {
    const refusal = { code, message: detail ?? undefined, topic: topicName || undefined, partition };
    this.#shared.recorders.get(peer)?.notes.addRefusedBatch({ ...refusal, group: undefined });
  }

  onFetch(peer: Peer, fetch: FetchInProgress): void {
    this.#shared.recorders.get(peer)?.onFetch(fetch);
  }

  onForwarded(call: ForwardedCall, image: MetadataImage): void {
    const { api, sender } = call;
    if (api.key !== CreateTopics.key && api.key !== DeleteTopics.key) return;
    const { recorders, origins, clock, log } = this.#shared;
    const recorder = sender && recorders.get(sender.peer);
    const cause = {
      client: recorder?.connection.client ?? this.#ownClient,
      api: recorder?.api,
      time: clock.nowMs(),
    };
    const events =
      api.key === CreateTopics.key ? origins.onCreated(call, cause, image) : origins.onDeleted(call, cause);
    if (recorder?.api === 'Metadata' && events.length > 0) recorder.notes.hasCreatedTopic = true;
    for (const event of events) log.addEvent(eventEntry(event, cause.time));
  }

  get #ownClient(): Client {
    return this.#shared.isStarting ? this.#start : this.#kit;
  }

  #addOwnProduce(client: Client, { name }: Topic, batch: RecordBatch, nowMs: number): void {
    const entry = new StoredEntry(client);
    entry.time = nowMs;
    entry.api = 'Produce';
    entry.topics = [name];
    entry.records = batch.recordCount;
    entry.bytes = batch.sizeBytes;
    this.#shared.log.addTraffic(entry);
  }
}
