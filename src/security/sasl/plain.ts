/** PLAIN (RFC 4616): one token, `authorization id NUL user NUL password`. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { type Mechanism, NO_BYTES, authFailure, impersonationFailure, type Step } from './exchange.ts';

/** Digests all have the same length, so comparing them does not reveal the length of a password. */
function sha256(password: string): Buffer {
  return createHash('sha256').update(password).digest();
}

/** Compares passwords in constant time. The time is the same for an unknown user, for whom `expected` is undefined. */
export function isSamePassword(given: string, expected: string | undefined): boolean {
  return timingSafeEqual(sha256(given), sha256(expected ?? '')) && expected !== undefined;
}

export function plain(passwords: ReadonlyMap<string, string>): Mechanism {
  function check(token: string): Step {
    const parts = token.split('\0', 4);
    if (parts.length !== 3) {
      const message = `Invalid SASL/PLAIN response: expected 3 tokens, got ${parts.length}`;
      return authFailure(undefined, 'the message is not a valid PLAIN message', message);
    }
    const [authorizationId, user, password] = parts as [string, string, string];
    if (user === '')
      return authFailure(undefined, 'no user name', 'Authentication failed: username not specified');
    if (password === '')
      return authFailure(
        passwords.has(user) ? user : undefined,
        'no password',
        'Authentication failed: password not specified',
      );
    const expected = passwords.get(user);
    if (!isSamePassword(password, expected)) {
      const message = 'Authentication failed: Invalid username or password';
      return expected === undefined
        ? authFailure(undefined, 'unknown user', message)
        : authFailure(user, 'wrong password', message);
    }
    if (authorizationId !== '' && authorizationId !== user) return impersonationFailure(user);
    return { kind: 'accepted', user, bytes: NO_BYTES };
  }

  return () => check;
}
