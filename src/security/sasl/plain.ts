/** PLAIN (RFC 4616): one token, `authorization id NUL user NUL password`. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { type Mechanism, NO_BYTES, refused, refusedProxy, type Step } from './exchange.ts';

/** Digests are of one length, so that comparing them does not give a password's length away. */
function digestOf(password: string): Buffer {
  return createHash('sha256').update(password).digest();
}

export function plain(passwords: ReadonlyMap<string, string>): Mechanism {
  const digests = new Map([...passwords].map(([user, password]) => [user, digestOf(password)]));
  const nobodys = digestOf('');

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
    const expected = digests.get(user);
    if (!timingSafeEqual(digestOf(password), expected ?? nobodys) || !expected) {
      const reason = expected ? 'wrong password' : 'unknown user';
      return refused(user, reason, 'Authentication failed: Invalid username or password');
    }
    if (actingAs !== '' && actingAs !== user) return refusedProxy(user);
    return { kind: 'accepted', user, bytes: NO_BYTES };
  }

  return () => check;
}
