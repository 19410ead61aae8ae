/** Kafka's responses to the requests for delegation tokens, and to logins with them. */
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import type { Init } from '../../../src/protocol/codec/schema.ts';
import {
  CreateDelegationToken,
  type CreateDelegationTokenRequest,
  type CreateDelegationTokenResponse as Token,
} from '../../../src/protocol/messages/create-delegation-token.ts';
import {
  type DescribedDelegationToken,
  DescribeDelegationToken,
} from '../../../src/protocol/messages/describe-delegation-token.ts';
import { ExpireDelegationToken } from '../../../src/protocol/messages/expire-delegation-token.ts';
import { RenewDelegationToken } from '../../../src/protocol/messages/renew-delegation-token.ts';
import { until } from '../../harness/wait.ts';
import { HOUR_MS, type Stage, TOKEN_SECRET } from './stage.ts';
import type { ScramOptions, Visitor } from './visitor.ts';

const DAY_MS = 24 * HOUR_MS;
const BOB = { principalType: 'User', principalName: 'bob' };
const REFUSED =
  '58 Authentication failed during authentication due to invalid credentials with SASL mechanism SCRAM-SHA-256';

async function logIn(stage: Stage, user: 'alice' | 'bob' | 'carol'): Promise<Visitor> {
  const visitor = stage.visit();
  const password = user === 'bob' ? 'b o;b' : 'alice-secret';
  assert.equal(
    await (user === 'carol' ? visitor.scram() : visitor.logIn('PLAIN', `\0${user}\0${password}`)),
    'ok',
  );
  return visitor;
}

/** Waits until the token's description passes. Kafka applies a change after its response. */
async function awaitToken(
  { wire }: Visitor,
  { tokenId }: Token,
  passes: (token: DescribedDelegationToken | undefined) => boolean,
): Promise<void> {
  await until(
    'the change of a token',
    () => wire.call(DescribeDelegationToken, 3, { owners: null }),
    ({ tokens }) => passes(tokens.find((each) => each.tokenId === tokenId)),
  );
}

async function create(
  visitor: Visitor,
  request: Init<CreateDelegationTokenRequest> = {},
  version = 3,
): Promise<Token> {
  const token = await visitor.wire.call(CreateDelegationToken, version, request);
  assert.equal(token.errorCode, 0);
  await awaitToken(visitor, token, Boolean);
  return token;
}

function asToken({ tokenId, hmac }: Token): ScramOptions {
  return { name: tokenId, password: hmac.toString('base64'), extensions: ',tokenauth=true' };
}

function assertFromNow(timestamp: bigint, periodMs: number): void {
  assert.ok(
    Math.abs(Number(timestamp) - Date.now() - periodMs) < 600_000,
    `${timestamp} is not in ${periodMs} ms`,
  );
}

export const DELEGATION_CASES: Record<string, (stage: Stage) => Promise<void>> = {
  async 'a delegation token lasts a day and at most a week, and its HMAC is that of its id'(stage) {
    const alice = await logIn(stage, 'alice');
    for (const [version, maxLifetimeMs, expected] of [
      [1, -1, [DAY_MS, 7 * DAY_MS]],
      [2, HOUR_MS, [HOUR_MS, HOUR_MS]],
      [3, 0, [DAY_MS, 7 * DAY_MS]],
      [3, 2n ** 63n - 1n, [DAY_MS, 7 * DAY_MS]],
    ] as const) {
      const token = await create(alice, { maxLifetimeMs }, version);
      assertFromNow(token.issueTimestampMs, 0);
      assert.deepEqual(
        [token.expiryTimestampMs, token.maxTimestampMs].map((each) => Number(each - token.issueTimestampMs)),
        expected,
      );
      assert.deepEqual(token.hmac, createHmac('sha512', TOKEN_SECRET).update(token.tokenId).digest());
      assert.deepEqual(
        [token.principalName, token.tokenRequesterPrincipalName],
        ['alice', version < 3 ? '' : 'alice'],
      );
    }
  },

  async 'a delegation token logs in by SCRAM until its expiry, and may send no token request'(stage) {
    const token = await create(await logIn(stage, 'alice'));
    const { hmac } = token;
    for (const mechanism of ['SCRAM-SHA-256', 'SCRAM-SHA-512']) {
      const holder = stage.visit();
      assert.equal(await holder.scram({ ...asToken(token), mechanism }), 'ok');
      assertFromNow(token.expiryTimestampMs, holder.lifetimeMs);
      assert.equal(await holder.work(), 'served');
      const { errorCode, principalName } = await holder.wire.call(CreateDelegationToken, 3, {});
      assert.deepEqual([errorCode, principalName], [64, 'alice']);
      assert.equal(await holder.code(RenewDelegationToken, 2, { hmac }), '64');
      assert.equal(await holder.code(ExpireDelegationToken, 2, { hmac }), '64');
      assert.equal(await holder.code(DescribeDelegationToken, 3, { owners: null }), '64');
    }
    for (const wrong of [
      { password: 'wrong' },
      { extensions: '' },
      { name: 'carol', password: 'carol-secret' },
    ])
      assert.equal(await stage.visit().scram({ ...asToken(token), ...wrong }), REFUSED);
  },

  async 'the owner and the renewers may renew and expire a delegation token, and its requester may not'(
    stage,
  ) {
    const [alice, bob, carol] = [
      await logIn(stage, 'alice'),
      await logIn(stage, 'bob'),
      await logIn(stage, 'carol'),
    ];
    const token = await create(carol, {
      ownerPrincipalType: 'User',
      ownerPrincipalName: 'alice',
      renewers: [BOB],
    });
    const { hmac } = token;
    assert.equal(await carol.code(RenewDelegationToken, 2, { hmac }), '63');
    assert.equal(await carol.code(ExpireDelegationToken, 2, { hmac }), '63');
    for (const [{ wire }, version] of [
      [alice, 1],
      [bob, 2],
    ] as const) {
      const renew = async (renewPeriodMs: number): Promise<bigint> =>
        (await wire.call(RenewDelegationToken, version, { hmac, renewPeriodMs })).expiryTimestampMs;
      const expire = async (expiryTimePeriodMs: number): Promise<bigint> =>
        (await wire.call(ExpireDelegationToken, version, { hmac, expiryTimePeriodMs })).expiryTimestampMs;
      assertFromNow(await renew(HOUR_MS), HOUR_MS);
      assertFromNow(await renew(-1), DAY_MS);
      assertFromNow(await renew(3 * DAY_MS), DAY_MS);
      assertFromNow(await expire(3 * DAY_MS), 3 * DAY_MS);
      assert.equal(await expire(30 * DAY_MS), token.maxTimestampMs);
    }
    assertFromNow(
      (await bob.wire.call(ExpireDelegationToken, 2, { hmac, expiryTimePeriodMs: -1 })).expiryTimestampMs,
      0,
    );
    await awaitToken(alice, token, (described) => !described);
    assert.equal(await alice.code(RenewDelegationToken, 2, { hmac }), '62');
    assert.equal(await stage.visit().scram(asToken(token)), REFUSED);
  },

  async 'an expired delegation token gives 66 until it is removed'(stage) {
    const alice = await logIn(stage, 'alice');
    const token = await create(alice, { maxLifetimeMs: 1 });
    const { hmac } = token;
    await until(
      'the expiry',
      () => alice.code(RenewDelegationToken, 2, { hmac }),
      (code) => code === '66',
    );
    assert.equal(await alice.code(ExpireDelegationToken, 2, { hmac, expiryTimePeriodMs: 0 }), '66');
    assert.equal(await alice.code(ExpireDelegationToken, 2, { hmac, expiryTimePeriodMs: -1 }), '0');
  },

  async 'DescribeDelegationToken selects by owner, requester or renewer'(stage) {
    const carol = await logIn(stage, 'carol');
    const token = await create(carol, {
      ownerPrincipalType: 'User',
      ownerPrincipalName: 'dora',
      renewers: [BOB],
    });
    for (const [names, isListed] of [
      [['dora'], true],
      [['carol'], true],
      [['eve', 'bob'], true],
      [['alice'], false],
      [[], false],
    ] as const) {
      const owners = names.map((principalName) => ({ principalType: 'User', principalName }));
      const { tokens } = await carol.wire.call(DescribeDelegationToken, 3, { owners });
      const found = tokens.find(({ tokenId }) => tokenId === token.tokenId);
      assert.deepEqual(
        found && [
          found.principalName,
          found.tokenRequesterPrincipalName,
          found.renewers,
          found.hmac,
          found.maxTimestamp,
        ],
        isListed ? ['dora', 'carol', [BOB], token.hmac, token.maxTimestampMs] : undefined,
      );
    }
  },

  async 'a renewer that is no user gives 67, an owner without a type -1, and an unknown HMAC 62'(stage) {
    const alice = await logIn(stage, 'alice');
    assert.equal(
      await alice.code(CreateDelegationToken, 3, { renewers: [{ ...BOB, principalType: 'Group' }] }),
      '67',
    );
    assert.equal(
      await alice.code(CreateDelegationToken, 3, { ownerPrincipalType: null, ownerPrincipalName: 'bob' }),
      '-1',
    );
    for (const hmac of [Buffer.alloc(0), Buffer.alloc(64)]) {
      assert.equal(await alice.code(RenewDelegationToken, 2, { hmac }), '62');
      assert.equal(await alice.code(ExpireDelegationToken, 2, { hmac }), '62');
    }
  },
};
