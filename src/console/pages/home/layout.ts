/**
 * Chooses the nodes that the map shows, and gives each a row in its column. A node keeps its row for as long as it is
 * shown, so nothing moves under the pointer. New nodes take the free rows that are nearest to their neighbours.
 */
import type { Graph, MapNode } from './graph.ts';

export const MAX_ROWS = 20;
const ORDERING_SWEEPS = 4;

/** The row of each node that is shown, by its id. */
export type Rows = ReadonlyMap<string, number>;

export const columnOf = ({ kind }: MapNode): number =>
  ({ producer: 0, kit: 0, topic: 1, group: 2, reader: 2 })[kind];

const collator = new Intl.Collator('en', { numeric: true });

function neighboursOf({ edges }: Graph): (id: string) => string[] {
  const lists = new Map<string, string[]>();
  const add = (from: string, to: string): unknown => lists.get(from)?.push(to) ?? lists.set(from, [to]);
  for (const { topic, client } of edges) {
    add(topic, client);
    add(client, topic);
  }
  return (id) => lists.get(id) ?? [];
}

/** Returns the mean place of those ids that have one. */
function meanPlace(ids: readonly string[], places: Rows): number | undefined {
  const known = ids.flatMap((id) => places.get(id) ?? []);
  return known.length > 0 ? known.reduce((total, each) => total + each) / known.length : undefined;
}

/** Orders topics so that few edges cross: each moves to the mean place of the topics that it shares a client with. */
function orderTopics(ids: string[], neighbours: (id: string) => string[]): string[] {
  const clients = [...new Set(ids.flatMap(neighbours))];
  // The first order is that of a walk along the edges, so that the topics of two unrelated apps never mix.
  const known = new Set([...ids, ...clients]);
  const walked = new Set<string>();
  function walk(id: string): void {
    if (walked.has(id) || !known.has(id)) return;
    walked.add(id);
    for (const next of neighbours(id).toSorted()) walk(next);
  }
  for (const id of ids.toSorted(collator.compare)) walk(id);
  let order = [...walked].filter((id) => ids.includes(id));
  for (let sweep = 0; sweep < ORDERING_SWEEPS; sweep++) {
    const ranks = new Map(order.map((id, rank) => [id, rank]));
    const clientPlaces = new Map(clients.map((id) => [id, meanPlace(neighbours(id), ranks)!]));
    const places = new Map(order.map((id) => [id, meanPlace(neighbours(id), clientPlaces) ?? MAX_ROWS]));
    order = order.toSorted((a, b) => places.get(a)! - places.get(b)!);
  }
  return order;
}

/** `matches` tells whether a node passes the user's filter. It is undefined if there is no filter. */
export function layOut(graph: Graph, previous: Rows, matches?: (node: MapNode) => boolean): Rows {
  const neighbours = neighboursOf(graph);
  const rows = new Map<string, number>();
  const inColumn = (column: number): MapNode[] =>
    [...graph.nodes.values()].filter((node) => columnOf(node) === column);
  const isMatch = (id: string): boolean => matches?.(graph.nodes.get(id)!) ?? true;

  /** A node that is shown gives way only to one that has traffic while it has none. */
  function choose(nodes: MapNode[]): string[] {
    const priority = ({ id, records, isGone }: MapNode): number =>
      (records > 0 ? 4 : 0) + (previous.has(id) ? 2 : 0) + (isGone ? 0 : 1);
    nodes.sort((a, b) => priority(b) - priority(a) || b.records - a.records);
    return nodes.slice(0, MAX_ROWS).map(({ id }) => id);
  }

  function place(ids: string[], wantedRow: (id: string) => number): void {
    const free = new Set(Array.from({ length: MAX_ROWS }, (_, row) => row));
    function take(id: string, row: number): void {
      rows.set(id, row);
      free.delete(row);
    }
    for (const id of ids) if (previous.has(id)) take(id, previous.get(id)!);
    for (const id of ids.filter((each) => !previous.has(each))) {
      const wanted = wantedRow(id);
      take(
        id,
        [...free].reduce((best, row) => (Math.abs(row - wanted) < Math.abs(best - wanted) ? row : best)),
      );
    }
  }

  let topics = inColumn(1).filter(({ id }) => isMatch(id) || neighbours(id).some(isMatch));
  if (!matches && topics.length > MAX_ROWS)
    topics = topics.filter(({ id, records }) => records > 0 || neighbours(id).length > 0);
  place(orderTopics(choose(topics), neighbours), () => 0);
  const topicCount = rows.size;

  for (const column of [0, 2]) {
    const wanted = (id: string): number => meanPlace(neighbours(id), rows) ?? topicCount;
    const clients = inColumn(column).filter(({ id }) =>
      neighbours(id).length === 0 ? isMatch(id) : neighbours(id).some((topic) => rows.has(topic)),
    );
    const ids = choose(clients).sort((a, b) => wanted(a) - wanted(b) || collator.compare(a, b));
    // Each client takes a row below the one before it, and leaves room for those that follow it.
    const height = Math.max(topicCount, ids.length);
    const targets = new Map<string, number>();
    let lastRow = -1;
    for (const [index, id] of ids.entries()) {
      lastRow = Math.min(Math.max(lastRow + 1, Math.floor(wanted(id))), height - (ids.length - index));
      targets.set(id, lastRow);
    }
    place(ids, (id) => targets.get(id)!);
  }
  return rows;
}
