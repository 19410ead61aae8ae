/**
 * HTTP Basic (RFC 7617) with the broker's own users, for every HTTP port. A name and a password are good here if one of
 * the broker's listeners would take them by PLAIN or SCRAM, so HTTP lets in nobody whom the broker would refuse.
 */
import { pbkdf2, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import type { BrokerConfig } from '../config/broker-config.ts';
import type { SaslMechanism } from '../config/security/sasl.ts';
import type { Clock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';
import type { Credential, Credentials } from '../metadata/credentials.ts';
import { throttled } from '../network/throttled-logger.ts';
import { MIN_ITERATIONS, SCRAM_MECHANISMS, scramKeys, type ScramMechanism } from '../protocol/scram.ts';
import { isSamePassword } from './sasl/plain.ts';

/** The `WWW-Authenticate` header of a 401. */
export const BASIC_CHALLENGE = 'Basic realm="Ottla", charset="UTF-8"';

/** Of the name that a client claims, in a log line. */
const LONGEST_NAME = 200;

/** Whether the broker asks who its clients are: by a login, by certificates, or for an authorizer. */
export function isSecured({ listeners, authorizer }: BrokerConfig): boolean {
  return (
    authorizer !== undefined || listeners.some(({ sasl, tls }) => sasl || (tls && tls.clientAuth !== 'none'))
  );
}

function parseBasic(authorization: string): { user: string; password: string } | undefined {
  const [, encoded = ''] = /^Basic +([A-Za-z\d+/]+=*)$/i.exec(authorization) ?? [];
  const [, user, password] = /^([^:]+):([^]+)$/.exec(Buffer.from(encoded, 'base64').toString()) ?? [];
  return user === undefined || password === undefined ? undefined : { user, password };
}

/** The hashing runs in the thread pool, so that guesses do not hold up the broker's clients. */
async function fitsCredential(scram: ScramMechanism, stored: Credential, password: string): Promise<boolean> {
  if (stored.iterations < MIN_ITERATIONS) return false;
  const { digest, keyBytes } = scram;
  const salted = await promisify(pbkdf2)(password, stored.salt, stored.iterations, keyBytes, digest);
  const { storedKey } = scramKeys(scram, salted);
  return storedKey.length === stored.storedKey.length && timingSafeEqual(storedKey, stored.storedKey);
}

async function takesPassword(
  { name, verifier }: SaslMechanism,
  credentials: Credentials,
  user: string,
  password: string,
): Promise<boolean> {
  // As on a listener, a stored credential outranks a given password.
  const scram = SCRAM_MECHANISMS.find((each) => each.name === name);
  const stored = scram && credentials.get(user, scram.type);
  if (stored) return fitsCredential(scram, stored, password);
  return 'passwords' in verifier && isSamePassword(password, verifier.passwords.get(user));
}

export class BasicLogins {
  readonly #mechanisms: SaslMechanism[];
  readonly #failureDelayMs: number;
  readonly #clock: Clock;
  readonly #logger: Logger;

  constructor({ listeners }: BrokerConfig, clock: Clock, logger: Logger) {
    // Where a listener also requires a client certificate, a password alone lets nobody in.
    const logins = listeners.flatMap(({ sasl, tls }) => (sasl && tls?.clientAuth !== 'required' ? sasl : []));
    this.#mechanisms = logins
      .flatMap(({ mechanisms }) => mechanisms)
      .filter(({ verifier }) => 'passwords' in verifier);
    this.#failureDelayMs = Math.max(0, ...logins.map(({ failureDelayMs }) => failureDelayMs));
    this.#clock = clock;
    this.#logger = throttled(logger, clock);
  }

  /** False for a broker that knows its clients only by certificates or tokens. No request can log in then. */
  get hasPasswords(): boolean {
    return this.#mechanisms.length > 0;
  }

  /**
   * The principal that an `Authorization` header proves, or undefined. `credentials` are those of the metadata image.
   * As on a listener, a wrong login is logged, and its answer is held back to slow down guessing.
   */
  async principalOf(
    authorization: string | undefined,
    credentials: Credentials,
    clientAddress: string,
  ): Promise<string | undefined> {
    const login = parseBasic(authorization ?? '');
    if (!login) return undefined;
    const { user, password } = login;
    for (const mechanism of this.#mechanisms)
      if (await takesPassword(mechanism, credentials, user, password)) return `User:${user}`;
    const fields = {
      principal: `User:${user.slice(0, LONGEST_NAME)}`,
      client: clientAddress,
      mechanism: 'HTTP Basic',
      reason: 'unknown user or wrong password',
    };
    this.#logger.warn(fields, 'Refused a login');
    await new Promise<void>((resolve) => this.#clock.after(this.#failureDelayMs, resolve));
    return undefined;
  }
}
