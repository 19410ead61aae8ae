/**
 * Tells who writes and who reads each topic, with the records of the last few seconds. It works only when it is asked:
 * each call counts what has happened since the previous one, and the answer adds up the counts of a sliding window.
 */
import type { Reading } from '../../admin/local/counts.ts';
import { compareNames } from '../../admin/names.ts';
import { ADMIN_CLIENT_ID } from '../../client/client-ids.ts';
import type { View } from '../../cluster/view.ts';
import type { Clock } from '../../host/clock.ts';
import { SerialQueue } from '../../host/serial-queue.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import type { Activity } from '../activity.ts';
import type { Client } from '../client.ts';
import type { ConnectionDescription } from '../types.ts';
import type { WriteRun } from '../writers.ts';
import { GroupReadCounter, type GroupReads } from './group-reads.ts';
import { WriteCounter } from './write-counter.ts';

export const WINDOW_MS = 10_000;

interface ClientTraffic {
  readonly topic: string;
  readonly clientId: string | null;
  isConnected: boolean;
  readonly records: number;
}

export interface Flow {
  readonly windowMs: number;
  readonly topics: { topic: string; partitions: number; records: number }[];
  readonly writers: (ClientTraffic & Pick<Client, 'source'>)[];
  readonly groups: GroupReads[];
  readonly readers: ClientTraffic[];
}

type Edge = readonly [
  kind: 'topic' | 'group' | 'reader' | Client['source'],
  topic: string,
  who?: string | null,
];

/** A topic's name has no space. */
const keyOf = ([kind, topic, who]: Edge): string =>
  typeof who === 'string' ? `${kind} ${topic} ${who}` : `${kind} ${topic}`;

/** The counts between two calls. */
class Interval {
  readonly startMs: number;
  readonly records = new Map<string, number>();

  constructor(startMs: number) {
    this.startMs = startMs;
  }

  add(edge: Edge, records: number): void {
    if (records <= 0) return;
    const key = keyOf(edge);
    this.records.set(key, (this.records.get(key) ?? 0) + records);
  }
}

/** What is kept between calls that follow each other within the window. */
class Measurement {
  readonly writes = new WriteCounter();
  readonly groupReads = new GroupReadCounter();
  /** The totals of the readers without a group, by `connectionId topic`. */
  readTotals = new Map<string, number>();
  intervals: Interval[] = [];
  lastMs: number | undefined;
}

/** Returns the records of an edge within the window. */
type Total = (edge: Edge) => number;

function totalsOf(intervals: readonly Interval[]): Total {
  const totals = new Map<string, number>();
  for (const { records } of intervals)
    for (const [key, count] of records) totals.set(key, (totals.get(key) ?? 0) + count);
  return (edge) => totals.get(keyOf(edge)) ?? 0;
}

const isShown = (topic: string, { image }: View): boolean => !isInternalTopic(topic) && !!image.topic(topic);

/** A writer is listed for as long as the activity remembers one of its runs or of its connections. */
function listWriters(
  runs: WriteRun[],
  connections: ConnectionDescription[],
  view: View,
  total: Total,
): Flow['writers'] {
  const rows = new Map<string, Flow['writers'][number]>();
  function add(topic: string, source: Client['source'], clientId: string | null, isConnected: boolean): void {
    const edge: Edge = [source, topic, clientId];
    const known = rows.get(keyOf(edge));
    if (known) known.isConnected ||= isConnected;
    else if (isShown(topic, view))
      rows.set(keyOf(edge), { source, clientId, topic, isConnected, records: total(edge) });
  }
  for (const { topicId, client } of runs)
    add(view.image.topicById(topicId)?.name ?? '', client.source, client.clientId, false);
  for (const { clientId, writes, closedAt } of connections)
    for (const { topic } of writes) add(topic, 'client', clientId, closedAt === null);
  return [...rows.values()];
}

function listReaders(connections: ConnectionDescription[], view: View, total: Total): ClientTraffic[] {
  const rows = new Map<string, ClientTraffic>();
  for (const { clientId, reads, closedAt } of connections)
    for (const { topic } of reads.filter((each) => isShown(each.topic, view))) {
      const edge: Edge = ['reader', topic, clientId];
      const isConnected = closedAt === null || !!rows.get(keyOf(edge))?.isConnected;
      rows.set(keyOf(edge), { clientId, topic, isConnected, records: total(edge) });
    }
  return [...rows.values()];
}

export class FlowMeter {
  readonly #activity: Activity;
  readonly #clock: Clock;
  readonly #queue = new SerialQueue();
  #measurement = new Measurement();

  constructor(activity: Activity, clock: Clock) {
    this.#activity = activity;
    this.#clock = clock;
  }

  measure(read: () => Promise<Reading>): Promise<Flow> {
    return this.#queue.run(async () => {
      const reading = await read();
      if (this.#clock.monotonicMs() - (this.#measurement.lastMs ?? 0) > WINDOW_MS)
        this.#measurement = new Measurement();
      const measurement = this.#measurement;
      // This is the only step that can wait or fail, and it changes nothing if it fails.
      const groups = await measurement.groupReads.count(reading, this.#activity.groups.consumers);
      return this.#advance(measurement, groups, reading.paced.view);
    });
  }

  #advance(measurement: Measurement, groups: GroupReads[], view: View): Flow {
    const nowMs = this.#clock.monotonicMs();
    const interval = new Interval(measurement.lastMs ?? nowMs);
    const runs = this.#activity.writeRuns();
    const connections = this.#activity.connections();
    const readers = this.#readersWithoutGroup(connections, groups);

    measurement.writes.count(runs, view, (topic, client, records) => {
      interval.add(['topic', topic], records);
      if (client) interval.add([client.source, topic, client.clientId], records);
    });
    for (const { group, topics } of groups)
      for (const { topic, records } of topics) interval.add(['group', topic, group], records);
    for (const { id, clientId, reads } of measurement.lastMs === undefined ? [] : readers)
      for (const { topic, records } of reads)
        interval.add(
          ['reader', topic, clientId],
          records - (measurement.readTotals.get(`${id} ${topic}`) ?? 0),
        );
    measurement.readTotals = new Map(
      connections.flatMap(({ id, reads }) => reads.map(({ topic, records }) => [`${id} ${topic}`, records])),
    );
    measurement.lastMs = nowMs;
    const kept = measurement.intervals.filter(({ startMs }) => nowMs - startMs <= WINDOW_MS);
    measurement.intervals = [...kept, interval];

    const total = totalsOf(measurement.intervals);
    return {
      windowMs: Math.round(nowMs - measurement.intervals[0]!.startMs),
      topics: [...view.image.topics()]
        .filter(({ name }) => isShown(name, view))
        .sort((a, b) => compareNames(a.name, b.name))
        .map(({ name, partitions }) => ({
          topic: name,
          partitions: partitions.length,
          records: total(['topic', name]),
        })),
      writers: listWriters(runs, connections, view, total),
      groups: groups.map((each) => ({
        ...each,
        topics: each.topics
          .filter(({ topic }) => isShown(topic, view))
          .map((row) => ({ ...row, records: total(['group', row.topic, each.group]) })),
      })),
      readers: listReaders(readers, view, total),
    };
  }

  /** Under a client id that a group also uses, only the tracker can tell that a connection is not a member's. */
  #readersWithoutGroup(connections: ConnectionDescription[], groups: GroupReads[]): ConnectionDescription[] {
    const memberClientIds = new Set(groups.flatMap(({ clientIds }) => clientIds));
    for (const { group, clientId } of connections) if (group !== null) memberClientIds.add(clientId ?? '');
    const unowned = this.#activity.connectionsWithoutGroup();
    return connections.filter(
      ({ id, clientId, reads }) =>
        reads.length > 0 &&
        clientId !== ADMIN_CLIENT_ID &&
        (unowned.has(id) || !memberClientIds.has(clientId ?? '')),
    );
  }
}
