/** Adds up the connections that share a client id. */
import type { Connection } from '../../api/types.ts';

export interface Client {
  readonly clientId: string | null;
  readonly connections: Connection[];
  readonly openCount: number;
  readonly software: string[];
  readonly principals: string[];
  readonly groups: string[];
  /** The records and bytes of each topic, by its name. */
  readonly writes: Map<string, Traffic>;
  readonly reads: Map<string, Traffic>;
  /** The requests and the connections that the broker has refused. */
  readonly refusals: number;
  readonly lastSeenAt: number;
}

interface Traffic {
  records: number;
  bytes: number;
}

export const softwareOf = ({ software, softwareVersion }: Connection): string | null =>
  software === null ? null : `${software} ${softwareVersion ?? ''}`.trim();

function totalTraffic(connections: Connection[], direction: 'writes' | 'reads'): Map<string, Traffic> {
  const totals = new Map<string, Traffic>();
  const rows = connections.flatMap((connection) => connection[direction]);
  for (const { topic, records, bytes } of rows.sort((a, b) => a.topic.localeCompare(b.topic))) {
    const total = totals.get(topic) ?? { records: 0, bytes: 0 };
    totals.set(topic, { records: total.records + records, bytes: total.bytes + bytes });
  }
  return totals;
}

export function describeClient(clientId: string | null, connections: Connection[]): Client {
  const distinct = (read: (connection: Connection) => string | null): string[] =>
    [...new Set(connections.flatMap((connection) => read(connection) ?? []))].sort();
  return {
    clientId,
    connections,
    openCount: connections.filter(({ closedAt }) => closedAt === null).length,
    software: distinct(softwareOf),
    principals: distinct(({ principal }) => principal),
    groups: distinct(({ group }) => group),
    writes: totalTraffic(connections, 'writes'),
    reads: totalTraffic(connections, 'reads'),
    refusals: connections.reduce(
      (total, each) => total + each.failedRequests + Number(each.error !== null),
      0,
    ),
    lastSeenAt: Math.max(...connections.map(({ lastRequestAt, openedAt }) => lastRequestAt ?? openedAt)),
  };
}

/** Returns the clients in the order of their ids. The connections that never sent an id come last. */
export function listClients(connections: Connection[]): Client[] {
  const byId = new Map<string | null, Connection[]>();
  for (const each of connections) if (!byId.get(each.clientId)?.push(each)) byId.set(each.clientId, [each]);
  return Array.from(byId, ([clientId, own]) => describeClient(clientId, own)).sort((a, b) =>
    a.clientId === null ? 1 : b.clientId === null ? -1 : a.clientId.localeCompare(b.clientId),
  );
}
