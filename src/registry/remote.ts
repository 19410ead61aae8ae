/**
 * A client of a schema registry at a URL, which may be Ottla's or any other with Confluent's REST API. No message repeats
 * the URL as it was given, because it may hold a password.
 */
import { unescape } from 'node:querystring';
import { badSetting } from '../config/errors.ts';
import { messageOf, systemErrorCode, UserError } from '../host/errors.ts';
import { escapeControls, quote } from '../host/wording.ts';
import { SCHEMA_TYPES } from '../schemas/format.ts';
import type { SchemaReference, SchemaSource, SchemaText, SubjectVersion } from '../schemas/source.ts';

const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';
/** A write may wait for a failover of the registry's topic. */
const TIMEOUT_MS = { read: 15_000, write: 45_000 };
const MAX_ANSWER_MIB = 32;
const MAX_MESSAGE_LENGTH = 2000;
/** Confluent's codes for an unknown subject, version and schema. A bare 404 means that the URL is wrong. */
const NOT_FOUND_CODES = [40401, 40402, 40403];
const PASSING_STATUSES = [408, 429, 502, 503, 504];

export interface RegistryAddress {
  /** The URL without a login or a query, which may be printed. */
  readonly base: string;
  /** The `name:password` of HTTP Basic. */
  readonly login?: string | undefined;
}

export interface RemoteOptions extends RegistryAddress {
  /** The ends of the messages for a wrong address and for a refused login, in the caller's own terms. */
  readonly advice: { readonly address: string; readonly login: string };
  readonly timeoutMs?: number;
}

/** The registry has answered with one of its own errors. */
export class RefusalError extends UserError {
  readonly errorCode: number;
  /** The registry's own message, made safe for a terminal. */
  readonly reason: string;

  constructor(base: string, errorCode: number, reason: string) {
    super('OTTLA_REGISTRY', `The schema registry at ${base} answers ${errorCode}: ${reason}`);
    this.errorCode = errorCode;
    this.reason = reason;
  }
}

/** `what` names the flag or the variable. Of several URLs with commas between them, the first is taken. */
export function parseRegistryUrl(what: string, text: string): RegistryAddress {
  const first = text.split(/,\s*https?:\/\//i, 1)[0]!.trim();
  const link = /^\w+:\/\//.test(first) ? first : `http://${first}`;
  const url = URL.canParse(link) ? new URL(link) : undefined;
  // An unescaped / ? or # ends the host early, and a part of the password would then pass for the host or the path.
  if (!url || !/^https?:$/.test(url.protocol) || `${url.pathname}${url.search}${url.hash}`.includes('@'))
    throw badSetting(
      `${what} must be a URL such as http://127.0.0.1:8081 or https://name:password@host; in a password, write / as %2F, ? as %3F and # as %23.`,
    );
  const login = url.username || url.password ? unescape(`${url.username}:${url.password}`) : undefined;
  return { base: url.origin + url.pathname.replace(/\/+$/, ''), login };
}

function subjectPath(subject: string): string {
  // A URL's parser resolves such a segment even if it is escaped, so the request would go to another route.
  if (/^\.{0,2}$/.test(subject))
    throw badSetting(`A subject cannot be ${quote(subject)}; use a name such as orders-value.`);
  return `/subjects/${encodeURIComponent(subject.toWellFormed())}`;
}

const bodyOf = ({ type, text, references }: SchemaText): object => ({
  schemaType: type,
  schema: text,
  references,
});

const membersOf = (json: unknown): Record<string, unknown> =>
  typeof json === 'object' && json !== null ? (json as Record<string, unknown>) : {};

const isString = (json: unknown): json is string => typeof json === 'string';
const isInteger = (json: unknown): json is number => Number.isSafeInteger(json);

function isReference(json: unknown): json is SchemaReference {
  const { name, subject, version } = membersOf(json);
  return isString(name) && isString(subject) && isInteger(version);
}

/** Resolves to undefined if the body is not JSON. */
async function readJson({ body }: Response, base: string): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    if ((sizeBytes += chunk.length) > MAX_ANSWER_MIB * 2 ** 20)
      throw new UserError('OTTLA_BAD_REPLY', `An answer of ${base} is over ${MAX_ANSWER_MIB} MiB long.`);
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}

/** Every method rejects with a UserError, whose code is OTTLA_UNREACHABLE if trying again may help. */
export class RemoteRegistry implements SchemaSource {
  readonly #options: RemoteOptions;

  constructor(options: RemoteOptions) {
    this.#options = options;
  }

  async byId(id: number, subject?: string): Promise<SchemaText | undefined> {
    const query = subject === undefined ? '' : `?${new URLSearchParams({ subject }).toString()}`;
    const json = await this.#find(`/schemas/ids/${id}${query}`);
    return json === undefined ? undefined : this.#readSchema(json);
  }

  async byGuid(guid: string): Promise<SchemaText | undefined> {
    const json = await this.#find(`/schemas/guids/${encodeURIComponent(guid)}`);
    return json === undefined ? undefined : this.#readSchema(json);
  }

  /** The GUID is empty if the registry has none, as Confluent's before 8.0. */
  async version(subject: string, version: number | 'latest'): Promise<SubjectVersion | undefined> {
    const query = version === 'latest' ? '' : '?deleted=true';
    const json = await this.#find(`${subjectPath(subject)}/versions/${version}${query}`);
    return json === undefined ? undefined : this.#readVersion(json);
  }

  async subjects(): Promise<string[]> {
    return this.#readList(await this.#request('GET', '/subjects'), isString);
  }

  async register(subject: string, schema: SchemaText): Promise<SubjectVersion> {
    const json = await this.#request('POST', `${subjectPath(subject)}/versions`, bodyOf(schema));
    if (isInteger(membersOf(json).version)) return this.#readVersion({ subject, ...membersOf(json) });
    // Older registries answer only with the id.
    return this.#readVersion(await this.#request('POST', subjectPath(subject), bodyOf(schema)));
  }

  /** Resolves to the reasons why the subject's compatibility level would refuse the schema as its next version. */
  async compatibilityProblems(subject: string, schema: SchemaText): Promise<string[]> {
    const path = `/compatibility${subjectPath(subject)}/versions?verbose=true`;
    const { is_compatible: verdict, messages } = membersOf(await this.#request('POST', path, bodyOf(schema)));
    if (typeof verdict !== 'boolean') this.#throwNotRegistry('its answer has no verdict');
    if (verdict) return [];
    const problems = this.#readList(messages ?? [], isString);
    return problems.length > 0 ? problems : ['The registry gives no reason.'];
  }

  /** Deletes a version, or else the whole subject, and resolves to the numbers of the deleted versions. */
  async delete(subject: string, version: number | undefined, isPermanent: boolean): Promise<number[]> {
    const path = subjectPath(subject) + (version === undefined ? '' : `/versions/${version}`);
    const json = await this.#request('DELETE', isPermanent ? `${path}?permanent=true` : path);
    return this.#readList([json].flat(), isInteger);
  }

  /** Resolves to a header of the answer at the registry's root, whatever its status. It sends no login. */
  async header(name: string): Promise<string | null> {
    const init = { redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS.read) } as const;
    const { headers, body } = await fetch(`${this.#options.base}/`, init).catch((error: unknown) => {
      throw this.#unreachableError(error);
    });
    await body?.cancel();
    return headers.get(name);
  }

  async #find(path: string): Promise<unknown> {
    try {
      return await this.#request('GET', path);
    } catch (error) {
      if (error instanceof RefusalError && NOT_FOUND_CODES.includes(error.errorCode)) return undefined;
      throw error;
    }
  }

  async #request(method: 'GET' | 'POST' | 'DELETE', path: string, body?: object): Promise<unknown> {
    const { base, login, timeoutMs = TIMEOUT_MS[method === 'GET' ? 'read' : 'write'] } = this.#options;
    const signal = AbortSignal.timeout(timeoutMs);
    const headers = {
      accept: `${MEDIA_TYPE}, application/json`,
      ...(body && { 'content-type': MEDIA_TYPE }),
      ...(login !== undefined && { authorization: `Basic ${Buffer.from(login).toString('base64')}` }),
    };
    try {
      // A redirect is not followed, so that requests go only to the host that the user named.
      const init = { method, headers, signal, redirect: 'manual' } as const;
      const response = await fetch(base + path, body ? { ...init, body: JSON.stringify(body) } : init);
      const json = await readJson(response, base);
      if (response.ok && json !== undefined) return json;
      return this.#throwForAnswer(response.status, json);
    } catch (error) {
      if (error instanceof UserError) throw error;
      throw this.#unreachableError(signal.aborted ? `it did not answer within ${timeoutMs} ms` : error);
    }
  }

  #unreachableError(error: unknown): UserError {
    const { base, advice } = this.#options;
    const wrapped = (error as Error).cause ?? error;
    // A name with two addresses fails with an AggregateError, which has no message of its own.
    const cause: unknown = (wrapped as Partial<AggregateError>).errors?.[0] ?? wrapped;
    const reason = systemErrorCode(cause) === 'ECONNREFUSED' ? 'nothing listens there' : messageOf(cause);
    const fix = /certificate/.test(reason)
      ? "check its certificate, and name a private issuer's PEM file in NODE_EXTRA_CA_CERTS"
      : advice.address;
    const message = `Cannot reach the schema registry at ${base}: ${reason.trim()}; ${fix}.`;
    return new UserError('OTTLA_UNREACHABLE', escapeControls(message));
  }

  #throwForAnswer(status: number, json: unknown): never {
    const { base, login, advice } = this.#options;
    const { error_code: errorCode, message } = membersOf(json);
    const said = isString(message) ? escapeControls(message.slice(0, MAX_MESSAGE_LENGTH)) : 'no reason';
    if (status === 401) {
      const problem = login === undefined ? 'requires a login' : 'refuses the login';
      throw new UserError(
        'OTTLA_UNAUTHORIZED',
        `The schema registry at ${base} ${problem}; ${advice.login}.`,
      );
    }
    if (PASSING_STATUSES.includes(status))
      throw new UserError('OTTLA_UNREACHABLE', `The schema registry at ${base} answers ${status}: ${said}`);
    if (isInteger(errorCode) && errorCode !== 404) throw new RefusalError(base, errorCode, said);
    if (status >= 300 && status < 400) this.#throwNotRegistry('it redirects to another address');
    return this.#throwNotRegistry(status < 300 ? 'its answer is not JSON' : `its status is ${status}`);
  }

  #throwNotRegistry(reason: string): never {
    const { base, advice } = this.#options;
    throw new UserError(
      'OTTLA_BAD_REPLY',
      `${base} does not answer as a schema registry does: ${reason}; ${advice.address}.`,
    );
  }

  #readList<T>(json: unknown, isItem: (item: unknown) => item is T): T[] {
    return Array.isArray(json) && json.every(isItem) ? json : this.#throwNotRegistry('a list is malformed');
  }

  #readSchema(json: unknown): SchemaText {
    const { schema: text, schemaType, references, subject } = membersOf(json);
    const type = SCHEMA_TYPES.find((each) => each === (schemaType ?? 'AVRO'));
    if (!isString(text) || !type) this.#throwNotRegistry('its answer has no schema of a known type');
    return {
      type,
      text,
      references: this.#readList(references ?? [], isReference),
      subject: isString(subject) ? subject : undefined,
    };
  }

  #readVersion(json: unknown): SubjectVersion {
    const { subject, version, id, guid } = membersOf(json);
    if (!isString(subject) || !isInteger(version) || !isInteger(id))
      this.#throwNotRegistry('its answer lacks the subject, the version or the id');
    return { ...this.#readSchema(json), subject, version, id, guid: isString(guid) ? guid : '' };
  }
}
