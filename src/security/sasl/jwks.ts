import { createReadStream } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { fileURLToPath } from 'node:url';
import type { createLocalJWKSet, JSONWebKeySet } from 'jose';
import type { JwksSource } from '../../config/security/oauth.ts';
import { badSetting } from '../../config/errors.ts';
import type { Clock } from '../../host/clock.ts';
import { messageOf, systemErrorCode } from '../../host/errors.ts';
import type { Logger } from '../../host/logger.ts';
import { decodeText } from '../../host/text.ts';
import { jose } from './jose.ts';

export type KeySet = ReturnType<typeof createLocalJWKSet>;

const TIMEOUT_MS = 5000;
const MAX_BYTES = 1024 * 1024;
/**
 * The minimum time between two reloads that an unknown key or a failure causes. Anyone can send a token with an unknown
 * key, and must not be able to flood the issuer that way.
 */
const MIN_RELOAD_INTERVAL_MS = 10_000;

async function download(url: URL, signal: AbortSignal): Promise<AsyncIterable<Buffer>> {
  const { get } = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get(url, { signal, agent: false, headers: { accept: 'application/json' } }, resolve).on('error', reject);
  });
  if (response.statusCode === 200) return response;
  response.destroy();
  throw new Error(`HTTP status ${response.statusCode}`);
}

async function readKeys(url: URL, signal: AbortSignal): Promise<KeySet> {
  const stream: AsyncIterable<Buffer> =
    url.protocol === 'file:'
      ? createReadStream(fileURLToPath(url.href), { signal })
      : await download(url, signal);
  const chunks: Buffer[] = [];
  let byteCount = 0;
  for await (const chunk of stream) {
    byteCount += chunk.length;
    if (byteCount > MAX_BYTES) throw new Error(`the key set is larger than ${MAX_BYTES} bytes`);
    chunks.push(chunk);
  }
  const { createLocalJWKSet: createKeySet } = jose();
  try {
    return createKeySet(JSON.parse(decodeText(Buffer.concat(chunks))) as JSONWebKeySet);
  } catch {
    // The JSON parser's error is dropped, because its message quotes the text. That text could be a private key that
    // was configured by mistake.
    throw new Error('the content is not JSON with a list of "keys"');
  }
}

/**
 * The JSON Web Key Set of a token issuer. It is reloaded when an authentication finds it outdated. If the reload fails,
 * the previous keys stay in use.
 */
export class Jwks {
  readonly #source: JwksSource;
  readonly #clock: Clock;
  readonly #logger: Logger;
  #keys!: KeySet;
  #dueMs = 0;
  #nextForcedReloadMs = 0;
  #reading: Promise<void> | undefined;
  #cancel: AbortController | undefined;

  private constructor(source: JwksSource, clock: Clock, logger: Logger) {
    this.#source = source;
    this.#clock = clock;
    this.#logger = logger;
  }

  static async open(source: JwksSource, clock: Clock, logger: Logger): Promise<Jwks> {
    const jwks = new Jwks(source, clock, logger);
    const problem = await jwks.#read();
    if (problem === undefined) return jwks;
    throw badSetting(
      `Cannot read the keys at ${source.label} (${problem}); start their issuer first, or correct the URL.`,
    );
  }

  async current(): Promise<KeySet> {
    if (this.#clock.monotonicMs() >= this.#dueMs) await this.#refresh();
    return this.#keys;
  }

  /** Reloads the keys for a token that no known key has signed, because the issuer may have added a key. */
  async latest(): Promise<KeySet> {
    const nowMs = this.#clock.monotonicMs();
    if (nowMs >= this.#nextForcedReloadMs) {
      this.#nextForcedReloadMs = nowMs + MIN_RELOAD_INTERVAL_MS;
      await this.#refresh();
    }
    await this.#reading;
    return this.#keys;
  }

  close(): void {
    this.#cancel?.abort();
  }

  #refresh(): Promise<void> {
    return (this.#reading ??= this.#read().then((problem) => {
      this.#reading = undefined;
      if (problem !== undefined)
        this.#logger.warn(
          { setting: this.#source.label, problem },
          'Could not reload a JWKS, so its previous keys stay in use',
        );
    }));
  }

  /** Loads the keys. Resolves to a description of the problem, or to undefined on success. */
  async #read(): Promise<string | undefined> {
    const { url, refreshMs } = this.#source;
    const isFile = url.protocol === 'file:';
    const cancel = (this.#cancel = new AbortController());
    const timer = this.#clock.after(TIMEOUT_MS, () => cancel.abort());
    try {
      this.#keys = await readKeys(url, cancel.signal);
      this.#dueMs = isFile ? 0 : this.#clock.monotonicMs() + refreshMs;
      return undefined;
    } catch (error) {
      if (!isFile) this.#dueMs = Math.max(this.#dueMs, this.#clock.monotonicMs() + MIN_RELOAD_INTERVAL_MS);
      return cancel.signal.aborted ? 'the request timed out' : (systemErrorCode(error) ?? messageOf(error));
    } finally {
      timer.cancel();
    }
  }
}
