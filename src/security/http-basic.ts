/**
 * HTTP Basic authentication (RFC 7617) with the broker's own users, for every HTTP port. A user name and password are
 * accepted only if one of the broker's listeners would accept them with PLAIN or SCRAM.
 */
import { pbkdf2, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import type { BrokerConfig } from '../config/broker-config.ts';
import type { SaslMechanism } from '../config/security/sasl.ts';
import type { Clock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';
import type { ScramCredential, ScramCredentials } from '../metadata/credentials.ts';
import { throttledLogger } from '../network/throttled-logger.ts';
import { MIN_ITERATIONS, SCRAM_MECHANISMS, scramKeys, type ScramMechanism } from '../protocol/scram.ts';
import { isSamePassword } from './sasl/plain.ts';

/** The `WWW-Authenticate` header of a 401 response. */
export const BASIC_CHALLENGE = 'Basic realm="Ottla", charset="UTF-8"';

/** A user name from a client is cut to this length in log lines. */
const MAX_LOGGED_NAME_LENGTH = 200;

/** Whether the broker uses SASL, client certificates or an authorizer. */
export function isSecured({ listeners, authorizer }: BrokerConfig): boolean {
  return (
    authorizer !== undefined || listeners.some(({ sasl, tls }) => sasl || (tls && tls.clientAuth !== 'none'))
  );
}

export function parseBasic(authorization: string): { user: string; password: string } | undefined {
  const [, encoded = ''] = /^Basic +([A-Za-z\d+/]+=*)$/i.exec(authorization) ?? [];
  const [, user, password] = /^([^:]+):([^]+)$/.exec(Buffer.from(encoded, 'base64').toString()) ?? [];
  return user === undefined || password === undefined ? undefined : { user, password };
}

/**
 * Checks a password against a SCRAM credential. It hashes in the thread pool, so that guessing cannot stall the broker.
 */
async function matchesCredential(
  scram: ScramMechanism,
  stored: ScramCredential,
  password: string,
): Promise<boolean> {
  if (stored.iterations < MIN_ITERATIONS) return false;
  const { digest, keyBytes } = scram;
  const salted = await promisify(pbkdf2)(password, stored.salt, stored.iterations, keyBytes, digest);
  const { storedKey } = scramKeys(scram, salted);
  return storedKey.length === stored.storedKey.length && timingSafeEqual(storedKey, stored.storedKey);
}

async function acceptsPassword(
  { name, verifier }: SaslMechanism,
  credentials: ScramCredentials,
  user: string,
  password: string,
): Promise<boolean> {
  // As on a listener, a SCRAM credential in the metadata log takes precedence over a password in the settings.
  const scram = SCRAM_MECHANISMS.find((each) => each.name === name);
  const stored = scram && credentials.get(user, scram.type);
  if (stored) return matchesCredential(scram, stored, password);
  return 'passwords' in verifier && isSamePassword(password, verifier.passwords.get(user));
}

export class BasicLogins {
  readonly #mechanisms: SaslMechanism[];
  readonly #failureDelayMs: number;
  readonly #clock: Clock;
  readonly #logger: Logger;

  constructor({ listeners }: BrokerConfig, clock: Clock, logger: Logger) {
    // A listener that also requires a client certificate is left out, because a password alone is not enough there.
    const logins = listeners.flatMap(({ sasl, tls }) => (sasl && tls?.clientAuth !== 'required' ? sasl : []));
    this.#mechanisms = logins
      .flatMap(({ mechanisms }) => mechanisms)
      .filter(({ verifier }) => 'passwords' in verifier);
    this.#failureDelayMs = Math.max(0, ...logins.map(({ failureDelayMs }) => failureDelayMs));
    this.#clock = clock;
    this.#logger = throttledLogger(logger, clock);
  }

  /** False if the broker authenticates clients only by certificates or tokens. No HTTP request can then log in. */
  get hasPasswords(): boolean {
    return this.#mechanisms.length > 0;
  }

  /**
   * Resolves to the principal that an `Authorization` header proves, or to undefined. `credentials` come from the
   * metadata image. As on a listener, a failed login is logged, and its result is delayed to slow down guessing.
   */
  async authenticate(
    authorization: string | undefined,
    credentials: ScramCredentials,
    clientAddress: string,
  ): Promise<string | undefined> {
    const login = parseBasic(authorization ?? '');
    if (!login) return undefined;
    const { user, password } = login;
    for (const mechanism of this.#mechanisms)
      if (await acceptsPassword(mechanism, credentials, user, password)) return `User:${user}`;
    const fields = {
      principal: `User:${user.slice(0, MAX_LOGGED_NAME_LENGTH)}`,
      client: clientAddress,
      mechanism: 'HTTP Basic',
      reason: 'unknown user or wrong password',
    };
    this.#logger.warn(fields, 'Refused a login');
    await new Promise<void>((resolve) => this.#clock.after(this.#failureDelayMs, resolve));
    return undefined;
  }
}
