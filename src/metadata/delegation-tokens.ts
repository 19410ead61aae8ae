/**
 * The delegation tokens in the metadata log (KIP-48). The log does not hold a token's HMAC, which is its password.
 * Every node computes the HMAC from the token's id and `delegation.token.secret.key`.
 */
import { createHmac, timingSafeEqual } from 'node:crypto';
import type { BrokerConfig } from '../config/broker-config.ts';
import type { DelegationTokenRecord } from '../protocol/messages/metadata-records.ts';
import type { MetadataRecord } from './records.ts';

export type DelegationToken = Readonly<DelegationTokenRecord>;

/** Returns the secret key, or undefined if delegation tokens are off. */
export function tokenSecret(config: BrokerConfig): string | undefined {
  return config.get('delegation.token.secret.key') || undefined;
}

export function tokenHmac(tokenId: string, secret: string): Buffer {
  return createHmac('sha512', secret).update(tokenId).digest();
}

export function isExpired({ expirationTimestamp, maxTimestamp }: DelegationToken, nowMs: number): boolean {
  return expirationTimestamp < nowMs || maxTimestamp < nowMs;
}

export class DelegationTokens {
  /** An entry keeps its HMAC once `findByHmac` has computed it. A node's secret key never changes while it runs. */
  readonly #byId = new Map<string, { readonly token: DelegationToken; hmac?: Buffer }>();

  get size(): number {
    return this.#byId.size;
  }

  all(): DelegationToken[] {
    return [...this.#byId.values()].map(({ token }) => token);
  }

  expired(nowMs: number): DelegationToken[] {
    return this.all().filter((token) => isExpired(token, nowMs));
  }

  get(tokenId: string): DelegationToken | undefined {
    return this.#byId.get(tokenId)?.token;
  }

  findByHmac(hmac: Buffer, secret: string): DelegationToken | undefined {
    for (const [tokenId, entry] of this.#byId) {
      entry.hmac ??= tokenHmac(tokenId, secret);
      if (entry.hmac.length === hmac.length && timingSafeEqual(entry.hmac, hmac)) return entry.token;
    }
    return undefined;
  }

  set(token: DelegationToken): void {
    this.#byId.set(token.tokenId, { token });
  }

  remove(tokenId: string): void {
    this.#byId.delete(tokenId);
  }

  clear(): void {
    this.#byId.clear();
  }

  *records(): Iterable<MetadataRecord> {
    for (const body of this.all()) yield { kind: 'DelegationTokenRecord', body };
  }
}
