/**
 * The record of what clients do and of what the broker answers. One `Activity` serves a broker or a whole local cluster,
 * and outlives their restarts.
 *
 * It learns of requests as a `RequestObserver`, and of everything that no request shows through `BrokerEvents`. It is
 * always on, so it must cost little: the hot path stores numbers and references in reused objects, and sentences are put
 * together when someone reads them. Every table has a limit (see `bounds.ts`). It holds no record's content and no secret.
 */
import type { BrokerEvents, HttpAddress } from '../api/events.ts';
import type { Node } from '../api/handler.ts';
import type { View } from '../cluster/view.ts';
import type { Clock } from '../host/clock.ts';
import type { RequestObserver } from '../network/dispatch.ts';
import { isInProcess } from '../network/peer.ts';
import { Connections } from './connections.ts';
import { type ActivityEvent, eventEntry } from './entry.ts';
import type { Clues } from './findings/clues.ts';
import type { Sources } from './findings/finding.ts';
import { ProduceNotes } from './findings/produce-notes.ts';
import { Referrals } from './findings/referrals.ts';
import { GroupActivity } from './groups/group-activity.ts';
import { ShareActivity } from './groups/share-activity.ts';
import { ActivityLog, type EntryListener } from './log.ts';
import { NodeRecorder, recordRequest, type SharedRecording } from './node-recorder.ts';
import { TopicOrigins } from './topics.ts';
import type {
  ActivityEntry,
  ActivityFilter,
  ConnectionDescription,
  Finding,
  RecordWriter,
  TopicOrigin,
} from './types.ts';
import { type WriteRun, Writers } from './writers.ts';

export class Activity {
  readonly log = new ActivityLog();
  readonly groups: GroupActivity;
  readonly shares: ShareActivity;
  readonly clues: Clues;
  readonly #shared: SharedRecording;

  /** `view` returns the state of the running brokers, or undefined during a restart. */
  constructor(clock: Clock, view: () => View | undefined) {
    this.groups = new GroupActivity(clock, view, (event) => this.add(event));
    this.shares = new ShareActivity(clock, view, this.groups, (event) => this.add(event));
    this.clues = { produces: new ProduceNotes(), referrals: new Referrals(clock) };
    this.#shared = {
      clock,
      log: this.log,
      groups: this.groups,
      shares: this.shares,
      connections: new Connections(),
      recorders: new WeakMap(),
      writers: new Writers(),
      origins: new TopicOrigins(),
      clues: this.clues,
      latest: undefined,
      isStarting: true,
      tracer: undefined,
    };
  }

  /** Records clients' requests. The requests that brokers send within the process are left out. */
  readonly observer: RequestObserver<Node> = (request) =>
    isInProcess(request.context.peer) ? undefined : recordRequest(this.#shared, request);

  /** Returns the listener for one run of a broker. */
  readonly createEvents = (nodeId: number): BrokerEvents => new NodeRecorder(this.#shared, nodeId);

  /** Call this when the first start has ended. From then on, what this process makes is attributed to the test kit. */
  onStarted(): void {
    this.#shared.isStarting = false;
  }

  /** Call this when the HTTP API is served, so that the brokers can tell `ottla activity` where it is. */
  onServed(address: HttpAddress): void {
    this.#shared.httpAddress = address;
  }

  /** Returns the entries that pass the filter, oldest first. */
  entries(filter: ActivityFilter = {}): ActivityEntry[] {
    return this.log.entries(filter);
  }

  get isTraced(): boolean {
    return this.#shared.tracer !== undefined;
  }

  /** Sets the function that gets one entry for each request of a client, including the idle ones. */
  trace(tracer: EntryListener): void {
    this.#shared.tracer = tracer;
  }

  /** Records a rare event, such as a rebalance. */
  add(event: ActivityEvent): void {
    this.log.addEvent(eventEntry(event, this.#shared.clock.nowMs()), event.foldingKey);
  }

  /** Describes the open connections and the most recently closed ones, in the order in which they were opened. */
  connections(): ConnectionDescription[] {
    return this.#shared.connections.describe();
  }

  /** Returns the ids of the open connections that fetch partitions for no member of a group. */
  connectionsWithoutGroup(): Set<number | null | undefined> {
    const peers = this.groups.consumers.peersWithoutGroup();
    return new Set(peers.map((peer) => this.#shared.recorders.get(peer)?.connection.client.connectionId));
  }

  /** Returns the remembered runs of offsets with their writers, newest first. They are valid until the next write. */
  writeRuns(): WriteRun[] {
    return this.#shared.writers.runs();
  }

  /** Returns who wrote the record that is now at the offset, or undefined if that is not known. */
  writerOf(topicName: string, index: number, offset: number, view: View): RecordWriter | undefined {
    const topic = view.image.topic(topicName);
    const partition = topic && view.partition(topic, index);
    return topic && partition && this.#shared.writers.find(topic, partition, offset);
  }

  /** Returns how a topic was created, or undefined if that is not known. */
  topicOrigin(name: string, view: View): TopicOrigin | undefined {
    const topic = view.image.topic(name);
    return topic && this.#shared.origins.get(topic);
  }

  /** Loads the detectors of mistakes, and returns the function that runs them. */
  async loadFindings(): Promise<(sources: Omit<Sources, 'activity' | 'nowMs'>) => Promise<Finding[]>> {
    const { detect } = await import('./findings/table.ts');
    return (sources) => detect({ ...sources, activity: this, nowMs: this.#shared.clock.nowMs() });
  }

  /** Forgets the entries and the closed connections. What describes the stored data stays. */
  clear(): void {
    this.log.clear();
    this.groups.clear();
    this.shares.clear();
    this.clues.referrals.clear();
    this.#shared.connections.forgetClosed();
  }

  /** Forgets everything. Call it when the broker's data has been replaced. */
  reset(): void {
    this.clear();
    this.#shared.writers.clear();
    this.#shared.origins.clear();
    this.clues.produces.reset();
    this.groups.consumers.histories.clear();
  }
}
