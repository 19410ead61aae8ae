import { createHash } from 'node:crypto';
import { call } from '../http.ts';

interface Version {
  readonly id: number;
  readonly guid: string;
  readonly schemaType: string;
  readonly schema: string;
  readonly references?: unknown;
  readonly metadata?: unknown;
}

/** The highest id that the acts give, and a few more. */
const LAST_ID = 48;

/** Sorts members, leaves out those that the registries need not agree on, and shortens a schema's text to a hash. */
function comparable(name: string, value: unknown): unknown {
  if (name === 'message' || name === 'ts') return undefined;
  if (name === 'schema') return createHash('sha256').update(String(value)).digest('hex').slice(0, 8);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

/** Reads all that a registry holds, and returns a line for each answer. */
export async function survey(url: string): Promise<string[]> {
  const lines: string[] = [];
  async function ask<Body>(path: string, sent?: unknown): Promise<Body> {
    const method = sent ? 'POST' : 'GET';
    const { body } = await call<Body>(url, method, path, sent);
    lines.push(`${method} ${path} ${JSON.stringify(body, comparable)}`);
    return body;
  }

  for (const path of ['/contexts', '/config', '/config/:.staging:', '/mode', '/subjects?subjectPrefix=:*:'])
    await ask(path);
  for (const name of await ask<string[]>('/subjects?subjectPrefix=:*:&deleted=true')) {
    const subject = encodeURIComponent(name);
    for (const path of [`/config/${subject}`, `/mode/${subject}`, `/subjects/${subject}/versions`])
      await ask(path);
    for (const version of await ask<number[]>(`/subjects/${subject}/versions?deleted=true`)) {
      const path = `/subjects/${subject}/versions/${version}`;
      const { id, guid, schemaType, schema, references, metadata } = await ask<Version>(
        `${path}?deleted=true`,
      );
      await ask(`${path}/referencedby`);
      await ask(`/schemas/ids/${id}?subject=${subject}`);
      await ask(`/schemas/guids/${guid}`);
      await ask(`/subjects/${subject}`, { schemaType, schema, references, metadata });
    }
  }
  for (let id = 1; id <= LAST_ID; id++) await ask(`/schemas/ids/${id}/versions?deleted=true`);
  return lines;
}
