/** One request to the registry, as its route sees it. */
import { messageOf } from '../../host/errors.ts';
import { decodeText, isUndecoded } from '../../host/text.ts';
import { quote } from '../../host/wording.ts';
import { RegistryError } from '../../registry/errors.ts';
import { type Fields, MAX_INT32, parseInt32, readObject } from '../../registry/fields.ts';
import { followAlias, type VersionName, type Visibility } from '../../registry/lookups.ts';
import type { Registry } from '../../registry/registry.ts';
import type { RegistryState } from '../../registry/state.ts';
import type { Decide } from '../../registry/store.ts';
import { canonicalSubject } from '../../registry/subject-names.ts';
import { SCHEMA_LIMITS } from '../../schemas/limits.ts';
import { checkJsonLimits } from '../api/json-limits.ts';
import { HttpError } from '../errors.ts';
import type { Exchange } from '../exchange.ts';
import type { WriteCheck } from './access.ts';

/** This leaves room for a schema of the largest size in which every other character is escaped. */
const MAX_BODY_BYTES = 4 * SCHEMA_LIMITS.textBytes;

/** A route returns this for a body that is not to be printed as JSON. */
export class PlainBody {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** Returns what to send as JSON, a PlainBody, or undefined for the status 204. */
export type Route = (call: Call) => unknown;
export type Routes = Readonly<Record<`${'GET' | 'POST' | 'PUT' | 'DELETE'} /${string}`, Route>>;

export interface CallParts {
  readonly registry: Registry;
  readonly exchange: Exchange;
  readonly checkWrite: WriteCheck;
  readonly clusterId: () => Promise<string>;
  /** The context in the path, which follows `/contexts/`. */
  readonly context: string | undefined;
  readonly params: Readonly<Record<string, string>>;
  readonly query: URLSearchParams;
}

/** Confluent's registry answers 404 to a number that it cannot read in a path or a query. */
function readNumber(what: string, text: string): number {
  const number = parseInt32(text);
  if (number !== undefined) return number;
  throw new HttpError(
    404,
    'OTTLA_BAD_REQUEST',
    `The ${what} ${quote(text)} is not a whole number up to ${MAX_INT32}.`,
  );
}

export class Call {
  readonly #parts: CallParts;
  readonly registry: Registry;
  readonly params: CallParts['params'];
  readonly query: URLSearchParams;
  readonly clusterId: CallParts['clusterId'];

  constructor(parts: CallParts) {
    this.#parts = parts;
    ({ registry: this.registry, params: this.params, query: this.query, clusterId: this.clusterId } = parts);
  }

  read(): Promise<RegistryState> {
    return this.registry.store.read();
  }

  write<T>(decide: Decide<T>): Promise<T> {
    return this.registry.store.write(async (state) => {
      const decision = await decide(state);
      if (decision.records.length > 0) this.#parts.checkWrite();
      return decision;
    });
  }

  /** The subject or the context that the path or `?subject=` names. It is empty for the default context. */
  get scope(): string {
    return canonicalSubject(this.params.subject ?? this.query.get('subject') ?? '', this.#parts.context);
  }

  subject(state: RegistryState): string {
    return followAlias(state, this.scope);
  }

  /** `fallback` applies if neither the query nor the path narrows the listing. */
  subjectPrefix(fallback: string): string {
    const { context } = this.#parts;
    const prefix = this.query.get('subjectPrefix');
    return prefix === null && context === undefined ? fallback : canonicalSubject(prefix ?? '', context);
  }

  get id(): number {
    return readNumber('id', this.params.id!);
  }

  get version(): VersionName {
    const text = this.params.version!.trim();
    const version = text.toLowerCase() === 'latest' ? -1 : (parseInt32(text) ?? 0);
    if (version === -1 || version > 0) return version === -1 ? 'latest' : version;
    const message = `There is no version ${quote(text)}; use a number from 1 to ${MAX_INT32}, or latest.`;
    throw new RegistryError('INVALID_VERSION', message);
  }

  /** Python's client writes `True` and `False`. */
  flag(name: string): boolean {
    return this.query.get(name)?.toLowerCase() === 'true';
  }

  get visibility(): Visibility {
    return this.flag('deleted') ? 'all' : 'live';
  }

  /** Applies `offset` and `limit`. A limit below 1 means none. */
  page<T>(items: readonly T[], maxItems = Infinity): T[] {
    const [offset = 0, limit = 0] = ['offset', 'limit'].map((name) =>
      readNumber(name, this.query.get(name) || '0'),
    );
    if (offset < 0) throw new RegistryError('BAD_REQUEST', `The offset is ${offset}; use 0 or more.`);
    return items.slice(offset, offset + Math.min(limit > 0 ? limit : Infinity, maxItems));
  }

  /** Throws FieldError if the body is JSON, but no object. */
  async body(): Promise<Fields> {
    const text = decodeText(await this.#parts.exchange.readBody(MAX_BODY_BYTES));
    if (isUndecoded(text)) throw new RegistryError('BAD_REQUEST', 'The body is not text in UTF-8.');
    checkJsonLimits(text);
    let json: unknown;
    try {
      json = JSON.parse(text.trim() || 'null');
    } catch (error) {
      throw new RegistryError('BAD_REQUEST', `The body is not JSON: ${quote(messageOf(error))}.`);
    }
    const fields = readObject('the body', json);
    if (!fields) throw new RegistryError('UNPROCESSABLE', 'The request has no body; send a JSON object.');
    return fields;
  }
}
