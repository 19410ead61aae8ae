/** A raw client that logs in step by step, and writes down what it is told. */
import { createHash, createHmac, pbkdf2Sync } from 'node:crypto';
import type { Api, Init } from '../../../src/protocol/codec/schema.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { SaslAuthenticate } from '../../../src/protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../../src/protocol/messages/sasl-handshake.ts';
import { type Address, ConnectionClosedError, Wire } from '../../harness/wire.ts';

export const CLOSED = 'closed';

export interface ScramOptions {
  readonly mechanism?: string;
  /** The user name as it is sent, already escaped. */
  readonly name?: string;
  readonly password?: string;
  readonly header?: string;
  readonly extensions?: string;
  readonly changeNonce?: (nonce: string) => string;
}

export function sized(bytes: Buffer): Buffer {
  const size = Buffer.alloc(4);
  size.writeInt32BE(bytes.length);
  return Buffer.concat([size, bytes]);
}

export function bearer(token: string, header = 'n,,', extensions = ''): string {
  return `${header}\x01auth=Bearer ${token}\x01${extensions}\x01`;
}

function orClosed(error: unknown): typeof CLOSED {
  if (error instanceof ConnectionClosedError) return CLOSED;
  throw error;
}

/** Each method returns one text: an error code with its message, `ok` with the broker's token, or `closed`. */
export class Visitor {
  readonly wire: Wire;
  authenticateVersion = 2;
  lifetimeMs = -1;
  mechanisms: string[] = [];
  #isBare = false;

  constructor(address: Address) {
    this.wire = new Wire(address);
  }

  async code<Request>(
    api: Api<Request, { errorCode: number }>,
    version: number,
    request: Init<NoInfer<Request>>,
  ): Promise<string> {
    return this.wire.call(api, version, request).then(({ errorCode }) => `${errorCode}`, orClosed);
  }

  handshake(mechanism: string, version = 1): Promise<string> {
    this.#isBare = version === 0;
    return this.wire.call(SaslHandshake, version, { mechanism }).then(({ errorCode, mechanisms }) => {
      this.mechanisms = mechanisms.toSorted();
      return `${errorCode}`;
    }, orClosed);
  }

  send(token: string): Promise<string> {
    const authBytes = Buffer.from(token);
    const told = (bytes: Buffer): string => `ok ${bytes.toString()}`.trim();
    if (this.#isBare) {
      this.wire.write(sized(authBytes));
      return this.wire.read().then(told, orClosed);
    }
    return this.wire.call(SaslAuthenticate, this.authenticateVersion, { authBytes }).then((reply) => {
      this.lifetimeMs = Number(reply.sessionLifetimeMs);
      return reply.errorCode === 0 ? told(reply.authBytes) : `${reply.errorCode} ${reply.errorMessage}`;
    }, orClosed);
  }

  /** Sends a request that is served only after a login. */
  work(): Promise<string> {
    return this.wire.call(Metadata, 1, { topics: [] }).then(() => 'served', orClosed);
  }

  /** Waits for the broker to close the connection by itself. */
  end(): Promise<string> {
    return this.wire.read().then(() => 'a reply', orClosed);
  }

  async logIn(mechanism: string, token: string, version = 1): Promise<string> {
    const code = await this.handshake(mechanism, version);
    return code === '0' ? this.send(token) : code;
  }

  /**
   * Logs in with a SCRAM client that shares no code with the broker's. It returns `ok` only if the broker proved that
   * it has the keys.
   */
  async scram(options: ScramOptions = {}, version = 1): Promise<string> {
    const { mechanism = 'SCRAM-SHA-256', name = 'carol', password = 'carol-secret' } = options;
    const { header = 'n,,', extensions = '', changeNonce = (nonce) => nonce } = options;
    const bare = `n=${name},r=client-nonce${extensions}`;
    const told = await this.logIn(mechanism, header + bare, version);
    const [, challenge, nonce = '', salt = '', iterations] = /^ok (r=(.+),s=(.+),i=(\d+))$/.exec(told) ?? [];
    if (challenge === undefined) return told;

    const bits = Number(mechanism.slice(-3));
    const hmac = (key: Buffer, text: string): Buffer => createHmac(`sha${bits}`, key).update(text).digest();
    const salted = pbkdf2Sync(
      password,
      Buffer.from(salt, 'base64'),
      Number(iterations),
      bits / 8,
      `sha${bits}`,
    );
    const last = `c=${Buffer.from(header).toString('base64')},r=${changeNonce(nonce)}`;
    const all = `${bare},${challenge},${last}`;
    const key = hmac(salted, 'Client Key');
    const signature = hmac(createHash(`sha${bits}`).update(key).digest(), all);
    const proof = Buffer.from(key.map((byte, index) => byte ^ signature[index]!));
    const outcome = await this.send(`${last},p=${proof.toString('base64')}`);
    if (!outcome.startsWith('ok')) return outcome;
    return outcome === `ok v=${hmac(hmac(salted, 'Server Key'), all).toString('base64')}` ? 'ok' : 'forged';
  }
}
