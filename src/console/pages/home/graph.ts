/** Turns the broker's totals into the nodes and edges of the map. */
import type { Flow } from '../../api/types.ts';
import { clientUrl, groupUrl, requestsUrl, topicUrl } from '../../links.ts';
import { plural } from '../../ui/format.ts';
import { OWN_WRITERS, sum } from './flow.ts';

export interface MapNode {
  readonly id: string;
  readonly kind: 'producer' | 'kit' | 'topic' | 'group' | 'reader';
  readonly name: string;
  readonly href: string;
  readonly detail: string;
  /** A client that has disconnected, or a group without members. */
  isGone: boolean;
  records: number;
  readonly lag?: number | null;
  readonly state?: string;
}

/** Records flow between a topic and a client, in either direction. */
export interface MapEdge {
  readonly topic: string;
  readonly client: string;
  readonly isWrite: boolean;
  readonly isGone: boolean;
  readonly records: number;
  readonly lag?: number | null;
}

export interface Graph {
  readonly nodes: Map<string, MapNode>;
  readonly edges: MapEdge[];
}

export const topicId = (topic: string): string => `topic:${topic}`;
export const groupId = (group: string): string => `group:${group}`;

export function buildGraph(flow: Flow): Graph {
  const nodes = new Map<string, MapNode>();
  const edges: MapEdge[] = [];
  // The registry's own topic is no part of the user's app.
  for (const { topic, partitions, records } of flow.topics.filter((each) => each.topic !== '_schemas')) {
    const [id, detail] = [topicId(topic), plural(partitions, 'partition')];
    nodes.set(id, { id, kind: 'topic', name: topic, href: topicUrl(topic), detail, isGone: false, records });
  }

  function addClient(
    kind: 'producer' | 'kit' | 'reader',
    traffic: Flow['readers'][number],
    ownName?: string,
  ): void {
    const { clientId, topic, records } = traffic;
    if (!nodes.has(topicId(topic))) return;
    const id = `${kind}:${JSON.stringify(ownName ?? clientId)}`;
    const isGone = kind !== 'kit' && !traffic.isConnected;
    const node = nodes.get(id) ?? {
      id,
      kind,
      name: ownName ?? clientId ?? 'No client id',
      href:
        kind === 'kit'
          ? requestsUrl({ api: 'Produce' })
          : clientId === null
            ? '/clients'
            : clientUrl(clientId),
      detail: { producer: 'producer', kit: 'inside the broker', reader: 'no group' }[kind],
      isGone,
      records: 0,
    };
    node.isGone &&= isGone;
    node.records += records;
    nodes.set(id, node);
    edges.push({ topic: topicId(topic), client: id, isWrite: kind !== 'reader', isGone, records });
  }
  for (const writer of flow.writers) {
    if (writer.source === 'client') addClient('producer', writer);
    else if (writer.source !== 'start') addClient('kit', writer, OWN_WRITERS[writer.source]);
  }

  for (const { group, type, state, clientIds, lag, topics } of flow.groups) {
    const [id, isGone] = [groupId(group), clientIds.length === 0];
    const members = isGone ? 'no members' : plural(clientIds.length, 'member');
    const detail = type === 'share' || type === 'streams' ? `${type}, ${members}` : members;
    const records = sum(topics.map((each) => each.records));
    nodes.set(id, {
      id,
      kind: 'group',
      name: group,
      href: groupUrl(group),
      detail,
      isGone,
      records,
      lag,
      state,
    });
    for (const each of topics.filter(({ topic }) => nodes.has(topicId(topic))))
      edges.push({ ...each, topic: topicId(each.topic), client: id, isWrite: false, isGone });
  }
  for (const reader of flow.readers) addClient('reader', reader);
  return { nodes, edges };
}

/** Returns the edges on the paths through a node: from its producers, by way of its topics, to its consumers. */
export function pathsThrough(id: string, edges: readonly MapEdge[]): Set<MapEdge> {
  const own = edges.filter(({ topic, client }) => topic === id || client === id);
  const topics = new Set(own.map(({ topic }) => topic));
  const onward = edges.filter(({ topic, isWrite }) => topics.has(topic) && isWrite !== own[0]!.isWrite);
  return new Set([...own, ...onward]);
}
