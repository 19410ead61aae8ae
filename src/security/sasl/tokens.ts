/**
 * Validates OAUTHBEARER tokens, both signed (KIP-768) and unsigned (KIP-255). The times in a token come from its
 * issuer, so they are compared with the real clock, which a test's `advanceTime` does not move.
 */
import type { JWTPayload, JWTVerifyOptions } from 'jose';
import type { SignedTokens, UnsignedTokens } from '../../config/security/oauth.ts';
import { realClock } from '../../host/clock.ts';
import { messageOf } from '../../host/errors.ts';
import { jose } from './jose.ts';
import type { Jwks, KeySet } from './jwks.ts';
import type { InvalidToken, TokenValidator } from './oauth.ts';

const NO_JWT: InvalidToken = { user: undefined, reason: 'the token is not a JWT' };

/** Decodes a token without verifying it. Returns undefined if it is not a JWT. */
function decode(token: string): { algorithm: unknown; claims: JWTPayload } | undefined {
  const { decodeJwt, decodeProtectedHeader } = jose();
  try {
    return { algorithm: decodeProtectedHeader(token).alg, claims: decodeJwt(token) };
  } catch {
    return undefined;
  }
}

function userIn(claims: JWTPayload, claim: string): string | undefined {
  const user = claims[claim];
  return typeof user === 'string' && user.trim() !== '' ? user : undefined;
}

/** Returns the token's scopes. As in Kafka, a string claim is a single scope, even if it contains spaces. */
function scopesIn(claims: JWTPayload, claim: string): string[] {
  const scopes: unknown[] = [claims[claim]].flat();
  return scopes.flatMap((scope) => (typeof scope === 'string' ? scope.trim() : []));
}

async function verify(token: string, keys: KeySet, options: JWTVerifyOptions): Promise<void> {
  const { jwtVerify, errors } = jose();
  try {
    await jwtVerify(token, keys, options);
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    // The token does not identify its key, so each candidate key is tried.
    for await (const key of error) {
      try {
        await jwtVerify(token, key, options);
        return;
      } catch (other) {
        if (!(other instanceof errors.JWSSignatureVerificationFailed)) throw other;
      }
    }
    throw new errors.JWSSignatureVerificationFailed();
  }
}

/** Validates signed tokens. A key set holds only public keys, so `none` and the HMAC algorithms match no key. */
export function signedTokens(settings: SignedTokens, jwks: Jwks): TokenValidator {
  const { issuer, audiences, skewMs, userClaim, scopeClaim } = settings;
  const { JWKSNoMatchingKey, JWSSignatureVerificationFailed } = jose().errors;
  return async (token) => {
    const { algorithm, claims } = decode(token) ?? {};
    if (!claims) return NO_JWT;
    const user = userIn(claims, userClaim)?.trim();
    if (algorithm === 'none') return { user, reason: 'the token is unsigned' };
    const options = {
      issuer,
      audience: audiences,
      clockTolerance: skewMs / 1000,
      requiredClaims: ['exp', 'iat'],
      currentDate: new Date(realClock.nowMs()),
    };
    try {
      await verify(token, await jwks.current(), options).catch(async (error: unknown) => {
        if (!(error instanceof JWKSNoMatchingKey || error instanceof JWSSignatureVerificationFailed))
          throw error;
        await verify(token, await jwks.latest(), options);
      });
    } catch (error) {
      // Every kind of error is caught, because jose throws a TypeError for a key that is too short or of the wrong
      // type.
      return { user, reason: `the token is invalid: ${messageOf(error)}` };
    }
    if (user === undefined) return { user, reason: `the token names no user in "${userClaim}"` };
    const scopes = scopesIn(claims, scopeClaim);
    if (scopes.includes('') || new Set(scopes).size < scopes.length)
      return { user, reason: `the token has a blank or repeated scope in "${scopeClaim}"` };
    return { user, lifetimeMs: 1000 * Math.floor(claims.exp ?? 0) - realClock.nowMs() };
  };
}

export function unsignedTokens({
  requiredScopes,
  skewMs,
  userClaim,
  scopeClaim,
}: UnsignedTokens): TokenValidator {
  return (token) => {
    const { algorithm, claims } = decode(token) ?? {};
    if (!claims) return NO_JWT;
    const user = userIn(claims, userClaim);
    const { exp, iat = -Infinity } = claims;
    const nowMs = realClock.nowMs();
    if (algorithm !== 'none' || !token.endsWith('.'))
      return { user, reason: 'the token is signed, and the listener has no JWKS' };
    if (user === undefined) return { user, reason: `the token names no user in "${userClaim}"` };
    if (typeof exp !== 'number' || typeof iat !== 'number' || exp <= iat)
      return { user, reason: 'the token has no "exp" that is after its "iat"' };
    if (1000 * iat > nowMs + skewMs) return { user, reason: 'the token was issued in the future' };
    if (1000 * exp <= nowMs - skewMs) return { user, reason: 'the token has expired' };
    const scopes = scopesIn(claims, scopeClaim);
    if (!requiredScopes.every((scope) => scopes.includes(scope)))
      return { user, reason: 'the token lacks a required scope', requiredScopes };
    return { user, lifetimeMs: Math.round(1000 * exp) - nowMs };
  };
}
