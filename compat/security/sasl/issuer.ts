import { generateKeyPairSync, sign } from 'node:crypto';

export const ISSUER = 'https://issuer.test';
export const AUDIENCE = 'kafka';

function encoded(header: object, claims: object): string {
  return [header, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
}

export function nowSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

function withUsual(claims: object): object {
  return {
    sub: 'dave',
    iss: ISSUER,
    aud: AUDIENCE,
    iat: nowSeconds() - 600,
    exp: nowSeconds() + 600,
    ...claims,
  };
}

export function unsignedToken(claims: object = {}): string {
  return `${encoded({ alg: 'none' }, withUsual(claims))}.`;
}

/** One key of an identity provider. */
export class SigningKey {
  readonly jwk: object;
  readonly #header: object;
  readonly #privateKey;

  constructor(kid: string, alg: 'ES256' | 'RS256' = 'ES256') {
    const { publicKey, privateKey } =
      alg === 'ES256'
        ? generateKeyPairSync('ec', { namedCurve: 'P-256' })
        : generateKeyPairSync('rsa', { modulusLength: 2048 });
    this.#header = { alg, kid };
    this.#privateKey = privateKey;
    this.jwk = { ...publicKey.export({ format: 'jwk' }), ...this.#header, use: 'sig' };
  }

  /** A claim that is undefined is left out. */
  token(claims: object = {}, header: object = {}): string {
    const text = encoded({ ...this.#header, ...header }, withUsual(claims));
    const signature = sign('sha256', Buffer.from(text), { key: this.#privateKey, dsaEncoding: 'ieee-p1363' });
    return `${text}.${signature.toString('base64url')}`;
  }
}
