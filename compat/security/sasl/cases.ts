/**
 * Kafka's responses to logins. `npm run compat` checks both Kafka and Ottla against them, and `npm test` checks Ottla.
 */
import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';
import { encodeRequest } from '../../../src/protocol/frames.ts';
import { ApiVersions } from '../../../src/protocol/messages/api-versions.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { SaslAuthenticate } from '../../../src/protocol/messages/sasl-authenticate.ts';
import { DELEGATION_CASES } from './delegation-cases.ts';
import { nowSeconds, SigningKey, unsignedToken } from './issuer.ts';
import { HOUR_MS, MAX_LOGIN_BYTES, SCRAM_SESSION_MS, type Stage } from './stage.ts';
import { bearer, CLOSED, sized, type Visitor } from './visitor.ts';

const ALICE = '\0alice\0alice-secret';
const FAILED = '58 Authentication failed';
const PROXY = `${FAILED}: Client requested an authorization id that is different from username`;
const INVALID_TOKEN = '{"status":"invalid_token"}';

const invalid = (mechanism: string): string =>
  `${FAILED} during authentication due to invalid credentials with SASL mechanism ${mechanism}`;

async function is(told: Promise<string>, expected: string, label?: string): Promise<void> {
  const actual = await told;
  assert.equal(actual, expected, label && `${label}: got "${actual}", not "${expected}"`);
}

async function refusesToken(
  visitor: Visitor,
  token: string,
  label: string,
  error = INVALID_TOKEN,
): Promise<void> {
  await is(visitor.logIn('OAUTHBEARER', bearer(token)), `ok ${error}`, label);
  await is(visitor.send('\x01'), `58 ${error}`, label);
  await is(visitor.end(), CLOSED, label);
}

export const CASES: Record<string, (stage: Stage) => Promise<void>> = {
  ...DELEGATION_CASES,

  async 'before a login only ApiVersions, once, and the handshake work'(stage) {
    await is(stage.visit().work(), CLOSED);
    await is(stage.visit().send(ALICE), CLOSED);
    const visitor = stage.visit();
    await is(visitor.code(ApiVersions, 3, { clientSoftwareName: '?', clientSoftwareVersion: '1' }), '42');
    await is(visitor.code(ApiVersions, 0, {}), '0');
    await is(visitor.code(ApiVersions, 0, {}), CLOSED);
  },

  async 'every version of SaslAuthenticate logs in, after handshake v1'(stage) {
    for (const version of [0, 1, 2]) {
      const visitor = stage.visit();
      visitor.authenticateVersion = version;
      await is(visitor.logIn('PLAIN', ALICE), 'ok');
      assert.equal(visitor.lifetimeMs, 0);
      await is(visitor.work(), 'served');
    }
  },

  async 'after handshake v0 tokens are bare frames, and a refusal is only a close'(stage) {
    const [plain, scram, oauth] = [stage.visit(), stage.visit(), stage.visit()];
    await is(plain.logIn('PLAIN', ALICE, 0), 'ok');
    await is(scram.scram({}, 0), 'ok');
    await is(oauth.logIn('OAUTHBEARER', bearer(stage.key.token()), 0), 'ok');
    for (const visitor of [plain, scram, oauth]) await is(visitor.work(), 'served');
    await is(stage.visit().logIn('PLAIN', '\0alice\0wrong', 0), CLOSED);
    await is(stage.visit().scram({ password: 'wrong' }, 0), CLOSED);
  },

  async 'an unknown mechanism gives 33 with the list, and a close'(stage) {
    for (const [mechanism, version] of [
      ['GSSAPI', 0],
      ['plain', 1],
      ['SCRAM-SHA-512', 1],
    ] as const) {
      const visitor = stage.visit('TIMED');
      await is(visitor.handshake(mechanism, version), '33');
      assert.deepEqual(visitor.mechanisms, ['OAUTHBEARER', 'PLAIN', 'SCRAM-SHA-256']);
      await is(visitor.end(), CLOSED);
    }
  },

  async 'a bad PLAIN token gives 58, and a close'(stage) {
    for (const [token, answer] of [
      ['\0alice\0wrong', `${FAILED}: Invalid username or password`],
      ['\0nobody\0alice-secret', `${FAILED}: Invalid username or password`],
      ['\0\0secret', `${FAILED}: username not specified`],
      ['\0nobody\0', `${FAILED}: password not specified`],
      [`bob${ALICE}`, PROXY],
      ['', '58 Invalid SASL/PLAIN response: expected 3 tokens, got 1'],
      [`${ALICE}\0\0\0`, '58 Invalid SASL/PLAIN response: expected 3 tokens, got 4'],
    ] as const) {
      const visitor = stage.visit();
      await is(visitor.logIn('PLAIN', token), answer);
      await is(visitor.end(), CLOSED);
    }
    await is(stage.visit().logIn('PLAIN', `alice${ALICE}`), 'ok');
  },

  async 'a request that is sent behind a login shares its fate'(stage) {
    for (const [token, fate] of [
      [ALICE, 'a reply'],
      ['\0alice\0wrong', CLOSED],
    ] as const) {
      const visitor = stage.visit();
      await visitor.handshake('PLAIN', 0);
      const request = encodeRequest(
        Metadata,
        { version: 1, correlationId: 9, clientId: null },
        { topics: [] },
      );
      visitor.wire.write(Buffer.concat([sized(Buffer.from(token)), request]));
      await is(visitor.end(), fate);
      await is(visitor.end(), fate);
    }
  },

  async 'sasl.server.max.receive.size bounds frames until the login'(stage) {
    await is(stage.visit().logIn('PLAIN', ALICE + 'x'.repeat(MAX_LOGIN_BYTES)), CLOSED);
    const visitor = stage.visit();
    await visitor.logIn('PLAIN', ALICE);
    await is(visitor.code(SaslAuthenticate, 2, { authBytes: Buffer.alloc(2 * MAX_LOGIN_BYTES) }), '34');
  },

  async 'in the middle of a login a handshake or ApiVersions gives 34, and a close'(stage) {
    const [first, second] = [stage.visit(), stage.visit()];
    for (const visitor of [first, second]) await visitor.handshake('PLAIN');
    await is(first.handshake('PLAIN'), '34');
    await is(second.code(ApiVersions, 0, {}), '34');
    for (const visitor of [first, second]) await is(visitor.end(), CLOSED);
  },

  async 'a second handshake gives 34 if the session has no end, and the session goes on'(stage) {
    const visitor = stage.visit();
    await visitor.logIn('PLAIN', ALICE);
    await is(visitor.handshake('PLAIN'), '34');
    await is(visitor.send(ALICE), '34 SaslAuthenticate request received after successful authentication');
    await is(visitor.work(), 'served');
  },

  async 'in a session with an end the same user may log in again, once a second'(stage) {
    const visitor = stage.visit('TIMED');
    for (let count = 0; count < 2; count++) {
      await is(visitor.logIn('PLAIN', ALICE), 'ok');
      assert.equal(visitor.lifetimeMs, HOUR_MS);
    }
    await is(visitor.handshake('PLAIN'), '34');
    await is(visitor.work(), 'served');
  },

  async 'a second login may change neither the user nor the mechanism'(stage) {
    const [user, mechanism, password] = [stage.visit('TIMED'), stage.visit('TIMED'), stage.visit('TIMED')];
    for (const visitor of [user, mechanism, password]) await visitor.logIn('PLAIN', ALICE);
    await is(
      user.logIn('PLAIN', '\0bob\0b o;b'),
      '58 Cannot change principals during re-authentication from User.alice: User.bob',
    );
    await is(mechanism.handshake('SCRAM-SHA-256'), '0');
    await is(mechanism.send('n,,n=carol,r=nonce'), CLOSED);
    await is(password.logIn('PLAIN', '\0alice\0wrong'), `${FAILED}: Invalid username or password`);
    for (const visitor of [user, password]) await is(visitor.end(), CLOSED);
  },

  async 'after its end a session takes only a new login'(stage) {
    const [late, renewed, refused] = [stage.visit('TIMED'), stage.visit('TIMED'), stage.visit('TIMED')];
    for (const visitor of [late, renewed, refused]) await is(visitor.scram(), 'ok');
    assert.equal(late.lifetimeMs, SCRAM_SESSION_MS);
    await pause(SCRAM_SESSION_MS + 20);
    await is(late.work(), CLOSED);
    await is(renewed.scram(), 'ok');
    await is(refused.scram({ password: 'wrong' }), invalid('SCRAM-SHA-256').replace('during ', 'during re-'));
  },

  async 'SCRAM ignores unknown extensions, and unescapes names'(stage) {
    for (const options of [
      { mechanism: 'SCRAM-SHA-512' },
      { extensions: ',unknown=x' },
      { extensions: ',tokenauth=false' },
      { name: 'a=2Cb=3Dc' },
      { header: 'n,a=carol,' },
    ]) {
      const visitor = stage.visit();
      await is(visitor.scram(options), 'ok', JSON.stringify(options));
      await is(visitor.work(), 'served');
    }
  },

  async 'SCRAM needs the password, a well-formed name and the exact nonce'(stage) {
    for (const options of [
      { password: 'wrong' },
      { name: 'alice', password: 'alice-secret' },
      { name: 'a=2Cb=c' },
      { name: 'é' },
      { header: 'y,,' },
      { header: 'p=tls-unique,,' },
      { extensions: ',tokenauth=true' },
      { extensions: ',1=x' },
      { changeNonce: (nonce: string) => `client-nonce${nonce}` },
      { changeNonce: () => 'client-nonce' },
    ]) {
      const visitor = stage.visit();
      await is(visitor.scram(options), invalid('SCRAM-SHA-256'), JSON.stringify(options));
      await is(visitor.end(), CLOSED);
    }
    await is(stage.visit().scram({ header: 'n,a=bob,' }), PROXY);
  },

  async 'a signed token logs in for as long as it is good'(stage) {
    const { key, rsaKey } = stage;
    for (const message of [
      bearer(key.token()),
      bearer(rsaKey.token({ aud: ['other', 'second'], scope: ['a', 'b'] })),
      bearer(key.token({}, { kid: undefined })),
      bearer(key.token({ sub: ' dave ' }), 'n,a=dave,', 'traceId=1\x01'),
    ]) {
      const visitor = stage.visit();
      await is(visitor.logIn('OAUTHBEARER', message), 'ok');
      assert.ok(visitor.lifetimeMs > 570_000 && visitor.lifetimeMs <= 600_000, `${visitor.lifetimeMs} ms`);
      await is(visitor.work(), 'served');
    }
  },

  async 'a token that expired within the skew logs in, to a session that is over'(stage) {
    const visitor = stage.visit();
    await is(visitor.logIn('OAUTHBEARER', bearer(stage.key.token({ exp: nowSeconds() - 2 }))), 'ok');
    assert.equal(visitor.lifetimeMs, 0);
    await is(visitor.work(), CLOSED);
  },

  async 'a bad signed token gets an error to confirm, then 58 and a close'(stage) {
    const { key } = stage;
    for (const [label, token] of Object.entries({
      unsigned: unsignedToken(),
      forged: new SigningKey('one').token(),
      'unknown key': new SigningKey('three').token(),
      HMAC: key.token({}, { alg: 'HS256' }),
      expired: key.token({ exp: nowSeconds() - 60 }),
      early: key.token({ nbf: nowSeconds() + 120 }),
      'no exp': key.token({ exp: undefined }),
      'no iat': key.token({ iat: undefined }),
      'no sub': key.token({ sub: undefined }),
      'other issuer': key.token({ iss: 'https://other.test' }),
      'other audience': key.token({ aud: 'other' }),
      'no audience': key.token({ aud: undefined }),
      'blank scope': key.token({ scope: '' }),
      'no JWT': 'a.b.c',
    }))
      await refusesToken(stage.visit(), token, label);
  },

  async 'a malformed OAUTHBEARER message, or one for another user, gives 58 at once'(stage) {
    const token = stage.key.token();
    for (const message of [
      '',
      '\x01',
      'n,,\x01\x01',
      bearer(token).slice(0, -1),
      bearer(token, 'n,,', '1=x\x01'),
    ])
      await is(stage.visit().logIn('OAUTHBEARER', message), invalid('OAUTHBEARER'));
    await is(
      stage.visit().logIn('OAUTHBEARER', bearer(token, 'n,a=bob,')),
      `${FAILED}: Client requested an authorization id (bob) that is different from the token's principal name (dave)`,
    );
  },

  async 'where unsigned tokens were asked for, their times and scope are checked'(stage) {
    const scope = 'kafka';
    const visitor = stage.visit('TIMED');
    const lasting = unsignedToken({ scope: ['other', scope], exp: nowSeconds() + 7200.5 });
    await is(visitor.logIn('OAUTHBEARER', bearer(lasting)), 'ok');
    assert.equal(visitor.lifetimeMs, HOUR_MS);
    for (const [label, token] of Object.entries({
      signed: stage.key.token({ scope }),
      expired: unsignedToken({ scope, exp: nowSeconds() - 1 }),
      early: unsignedToken({ scope, iat: nowSeconds() + 60 }),
      'no exp': unsignedToken({ scope, exp: undefined }),
      'blank sub': unsignedToken({ scope, sub: ' ' }),
    }))
      await refusesToken(stage.visit('TIMED'), token, label);
    const error = '{"status":"insufficient_scope", "scope":"[kafka]"}';
    await refusesToken(stage.visit('TIMED'), unsignedToken({ scope: 'other' }), 'other scope', error);
  },
};
