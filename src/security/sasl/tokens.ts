/** A token's times are its issuer's, so they are held against the real date, which the test kit does not move. */
import type { JWTPayload, JWTVerifyOptions } from 'jose';
import type { SignedTokens, UnsignedTokens } from '../../config/security/oauth.ts';
import { realClock } from '../../host/clock.ts';
import { messageOf } from '../../host/errors.ts';
import { jose } from './jose.ts';
import type { Jwks, KeySet } from './jwks.ts';
import type { BadToken, TokenCheck } from './oauth.ts';

const NO_JWT: BadToken = { user: undefined, reason: 'its token is no JWT' };

/** Not yet checked. */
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

/** As in Kafka, a text is one scope, whatever blanks it has. */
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
    // The token does not say which key is its own.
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

/** A key set holds public keys only, so `none` and the HMAC algorithms find no key. */
export function signedTokens(settings: SignedTokens, jwks: Jwks): TokenCheck {
  const { issuer, audiences, skewMs, userClaim, scopeClaim } = settings;
  const { JWKSNoMatchingKey, JWSSignatureVerificationFailed } = jose().errors;
  return async (token) => {
    const { algorithm, claims } = decode(token) ?? {};
    if (!claims) return NO_JWT;
    const user = userIn(claims, userClaim)?.trim();
    if (algorithm === 'none') return { user, reason: 'its token is unsigned' };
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
      // Any error: the library answers a key that is too short, or of the wrong kind, with a TypeError.
      return { user, reason: `its token is invalid: ${messageOf(error)}` };
    }
    if (user === undefined) return { user, reason: `its token names no user in "${userClaim}"` };
    const scopes = scopesIn(claims, scopeClaim);
    if (scopes.includes('') || new Set(scopes).size < scopes.length)
      return { user, reason: `its token has a blank or repeated scope in "${scopeClaim}"` };
    return { user, lifetimeMs: 1000 * Math.floor(claims.exp ?? 0) - realClock.nowMs() };
  };
}

export function unsignedTokens({
  requiredScopes,
  skewMs,
  userClaim,
  scopeClaim,
}: UnsignedTokens): TokenCheck {
  return (token) => {
    const { algorithm, claims } = decode(token) ?? {};
    if (!claims) return NO_JWT;
    const user = userIn(claims, userClaim);
    const { exp, iat = -Infinity } = claims;
    const nowMs = realClock.nowMs();
    if (algorithm !== 'none' || !token.endsWith('.'))
      return { user, reason: 'its token is signed, and the listener has no JWKS' };
    if (user === undefined) return { user, reason: `its token names no user in "${userClaim}"` };
    if (typeof exp !== 'number' || typeof iat !== 'number' || exp <= iat)
      return { user, reason: 'its token has no "exp" that is after its "iat"' };
    if (1000 * iat > nowMs + skewMs) return { user, reason: 'its token was issued in the future' };
    if (1000 * exp <= nowMs - skewMs) return { user, reason: 'its token has expired' };
    const scopes = scopesIn(claims, scopeClaim);
    if (!requiredScopes.every((scope) => scopes.includes(scope)))
      return { user, reason: 'its token lacks a required scope', requiredScopes };
    return { user, lifetimeMs: Math.round(1000 * exp) - nowMs };
  };
}
