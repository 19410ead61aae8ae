/** PLAIN (RFC 4616): one token, `authorization id NUL user NUL password`. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { type Mechanism, NO_BYTES, refused, refusedProxy, type Step } from './exchange.ts';

/** Digests are of one length, so that comparing them does not give a password's length away. */
function digestOf(password: string): Buffer {
  return createHash('sha256').update(password).digest();
}

/** It takes as long for an unknown user, whose `expected` is undefined. */
export function isSamePassword(given: string, expected: string | undefined): boolean {
  return timingSafeEqual(digestOf(given), digestOf(expected ?? '')) && expected !== undefined;
}

export function plain(passwords: ReadonlyMap<string, string>): Mechanism {
  function check(token: string): Step {
    const parts = token.split('\0', 4);
    if (parts.length !== 3) {
      const message = `Invalid SASL/PLAIN response: expected 3 tokens, got ${parts.length}`;
      return refused(undefined, 'its token is not in the form of PLAIN', message);
    }
    const [actingAs, user, password] = parts as [string, string, string];
    if (user === '')
      return refused(undefined, 'no user name', 'Authentication failed: username not specified');
    if (password === '') return refused(user, 'no password', 'Authentication failed: password not specified');
    const expected = passwords.get(user);
    if (!isSamePassword(password, expected)) {
      const reason = expected === undefined ? 'unknown user' : 'wrong password';
      return refused(user, reason, 'Authentication failed: Invalid username or password');
    }
    if (actingAs !== '' && actingAs !== user) return refusedProxy(user);
    return { kind: 'accepted', user, bytes: NO_BYTES };
  }

  return () => check;
}
