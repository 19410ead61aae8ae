/**
 * Sends sequences of requests to a registry, and writes down its answers and its records in a form in which Confluent's
 * and Ottla's can be compared.
 *
 * Confluent takes too long to start for each sequence to have its own. So the sequences run one after another on one
 * new registry, which is emptied after each. Ids never go back, so each sequence begins by moving them to a round
 * number. A difference in one sequence then leaves the others alone.
 */
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import type { RunningBroker } from '../../../src/index.ts';
import { call, succeed } from '../http.ts';

/** A method with a path, a body, and headers. A body that is a string is sent as it is. */
export type Step = readonly [request: string, body?: unknown, headers?: Record<string, string>];

export interface Sequence {
  readonly name: string;
  /** `idBase` is the highest id so far, in the default context and in `.c` and `.d`. */
  steps(idBase: number): readonly Step[];
}

/** A request, and what is compared of its answer. The last line of a sequence has the records that it wrote. */
export interface Line {
  readonly question: string;
  readonly answer: string;
}

const CONTEXTS = ['', ':.c:', ':.d:'];
const IDS_PER_SEQUENCE = 1000;

type Json = Record<string, unknown>;

const sortKeys = (_: string, value: unknown): unknown =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** Leaves out what Confluent's answer owes to its clock, its own wording, or the order of a hash map. */
function comparable(line: string, body: unknown): unknown {
  if (Array.isArray(body)) {
    const items = body.map((each) => comparable(line, each));
    const isUnordered = /\/schemas\/ids\/|referencedby/.test(line);
    return isUnordered ? items.map((each) => JSON.stringify(each)).sort() : items;
  }
  if (typeof body !== 'object' || body === null) return body;
  const fields = { ...body } as Json;
  if ('message' in fields) fields.message = typeof fields.message;
  if (Array.isArray(fields.messages)) fields.messages = fields.messages.length > 0;
  if ('ts' in fields) fields.ts = typeof fields.ts;
  if (line.includes('/v1/metadata/'))
    return JSON.stringify(fields).replace(/("(?:kafka-cluster|commitId)":)"[^"]*"/, '$1');
  // Confluent's answer to a POST has these two only if it found the schema by a scan, and not by its hash.
  const hidden = line.startsWith('POST') ? ['ts', 'deleted'] : [];
  // Of the subjects that have an id, any may be named unless the request names it.
  const [, idSubject] = /\/schemas\/ids\/\d+(?:\?.*?subject=([^&]*)|\?|$)/.exec(line) ?? [line, null];
  if (line.includes('/schemas/guids/') || (idSubject !== null && idSubject !== fields.subject))
    hidden.push('subject', 'version', 'deleted');
  // If a registration matches a version whose attributes are in another order, Confluent may repeat the request's text.
  // The records and the reads still compare what is stored.
  if (/^POST \/subjects\/.*\/versions/.test(line) && /"a":2,"b":1|"b":1,"a":2/.test(String(fields.schema)))
    hidden.push('guid', 'schema', 'metadata');
  for (const name of hidden) delete fields[name];
  return fields;
}

async function ask(url: string, [line, body, headers]: Step): Promise<Line> {
  const [method, path] = line.split(' ') as [string, string];
  const payload = typeof body === 'string' ? body : JSON.stringify(body);
  const sent = request(url + path, { method, headers: { 'content-type': 'application/json', ...headers } });
  sent.end(payload);
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  const received = await text(response);
  const isText = received === '' || (response.statusCode === 200 && /\/schema(?:\?|$)/.test(path));
  const shown = isText ? received : JSON.stringify(comparable(line, JSON.parse(received)), sortKeys);
  const type = headers?.accept ? ` ${response.headers['content-type']}` : '';
  return {
    question: [line, payload, headers && JSON.stringify(headers)].filter(Boolean).join(' '),
    answer: `${response.statusCode}${type} ${shown}`,
  };
}

/** Confluent removes the versions of several subjects in an order of its own, which makes no difference to the state. */
const sortTombstones = (lines: string): string =>
  lines.replace(/^(?:\{"keytype":"SCHEMA".* null\n)+/gm, (run) => run.split(/^/m).sort().join(''));

async function moveIds(url: string, id: number): Promise<void> {
  for (const context of CONTEXTS) {
    const subject = `${context}spacer`;
    await succeed(url, 'PUT', `/mode/${subject}`, { mode: 'IMPORT' });
    await succeed(url, 'POST', `/subjects/${subject}/versions`, {
      id,
      schema: `{"type":"fixed","name":"F","size":${id}}`,
    });
    for (const query of ['', '?permanent=true']) await succeed(url, 'DELETE', `/subjects/${subject}${query}`);
  }
}

/** `scopes` are the subjects and contexts that have been given a config or a mode. */
async function empty(url: string, scopes: readonly string[]): Promise<void> {
  for (const kind of ['mode', 'config'])
    for (const scope of scopes)
      await call(url, 'DELETE', `/${kind}${scope && '/'}${encodeURIComponent(scope)}`);
  // A version that is referenced can be deleted only in a later round.
  for (let round = 0; round < 20; round++) {
    const versions = await succeed<Json[]>(url, 'GET', '/schemas?subjectPrefix=:*:&deleted=true');
    if (versions.length === 0) return;
    for (const { subject, version, deleted } of versions.reverse()) {
      const path = `/subjects/${encodeURIComponent(subject as string)}/versions/${version as number}`;
      if (!deleted) await call(url, 'DELETE', path);
      await call(url, 'DELETE', `${path}?permanent=true`);
    }
  }
  throw new Error('The registry could not be emptied.');
}

/** `broker` holds the registry's `_schemas`. Resolves to the lines of each sequence. */
export async function runSequences(
  url: string,
  broker: RunningBroker,
  sequences: readonly Sequence[],
): Promise<Line[][]> {
  const transcripts: Line[][] = [];
  for (const [index, sequence] of sequences.entries()) {
    const idBase = (index + 1) * IDS_PER_SEQUENCE;
    await moveIds(url, idBase);
    await broker.clear();
    const lines: Line[] = [];
    for (const step of sequence.steps(idBase)) lines.push(await ask(url, step));
    const records = (await broker.records('_schemas')).filter(({ key }) => !key!.includes('"NOOP"'));
    const answer = sortTombstones(records.map(({ key, value }) => `${key} ${value}\n`).join(''));
    transcripts.push([...lines, { question: 'the records in _schemas', answer }]);
    const keys = records.map(({ key }) => JSON.parse(key!) as { keytype: string; subject?: string });
    const settings = keys.filter(({ keytype }) => keytype === 'CONFIG' || keytype === 'MODE');
    await empty(url, [...new Set(settings.map(({ subject = '' }) => subject))]);
  }
  return transcripts;
}
