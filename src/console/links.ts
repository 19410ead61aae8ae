/**
 * The addresses of the views that other views link to. A name that can hold any character goes in the query, because a
 * browser rewrites the path segments `.` and `..` even when they are escaped.
 */
type Query = Record<string, string | number | null | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return search === '' ? path : `${path}?${search}`;
}

export const topicUrl = (topic: string, tab = ''): string =>
  `/topics/${encodeURIComponent(topic)}${tab && `/${tab}`}`;

export const recordUrl = (topic: string, partition: number, offset: number): string =>
  withQuery(topicUrl(topic), { record: `${partition}:${offset}` });

export const groupUrl = (group: string): string => withQuery('/groups', { group });

export const clientUrl = (clientId: string): string => withQuery('/clients', { clientId });

export const requestsUrl = (filter: {
  topic?: string;
  group?: string;
  clientId?: string;
  api?: string;
}): string => withQuery('/requests', filter);

export const subjectUrl = (subject: string, version?: number): string =>
  withQuery('/schemas', { subject, version });

export const schemaUrl = (schema: { id?: number; guid?: string }): string => withQuery('/schemas', schema);
