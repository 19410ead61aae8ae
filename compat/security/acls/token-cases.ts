/** The rights that the requests for delegation tokens need. They depend on whose token it is. */
import assert from 'node:assert/strict';
import type { Api } from '../../../src/protocol/codec/schema.ts';
import {
  CreateDelegationToken,
  type CreateDelegationTokenResponse,
} from '../../../src/protocol/messages/create-delegation-token.ts';
import { DescribeDelegationToken } from '../../../src/protocol/messages/describe-delegation-token.ts';
import { ExpireDelegationToken } from '../../../src/protocol/messages/expire-delegation-token.ts';
import { RenewDelegationToken } from '../../../src/protocol/messages/renew-delegation-token.ts';
import { splitPrincipal } from '../../../src/security/principal.ts';
import type { Connection } from '../../harness/connection.ts';
import type { Context } from '../../harness/context.ts';
import { versionsOf } from '../../harness/scenario.ts';
import type { Case } from './rights.ts';
import { DENY, type NewUser, type User, withUsers } from './setup.ts';

/** The ids and the times of tokens differ between brokers. */
const CODE = { view: ({ errorCode }: { errorCode: number }): unknown => ({ errorCode }) };

function tokenCase(
  api: Api<unknown, unknown>,
  needs: string,
  run: (t: Context, newUser: NewUser) => Promise<void>,
): Case {
  return { ...withUsers(`${api.name} needs ${needs}`, run), apiKey: api.key };
}

/** Creates a token, and waits until Kafka has applied it. */
async function tokenOf(
  { connection, principal }: User,
  ...renewers: User[]
): Promise<CreateDelegationTokenResponse> {
  const request = { renewers: renewers.map((each) => splitPrincipal(each.principal)) };
  const token = await connection.call(CreateDelegationToken, 3, request, CODE);
  await connection.callUntil(
    DescribeDelegationToken,
    3,
    { owners: [splitPrincipal(principal)] },
    ({ tokens }) => tokens.length > 0,
    CODE,
  );
  return token;
}

export const TOKEN_CASES: Case[] = [
  tokenCase(CreateDelegationToken, 'CREATE_TOKENS USER for another owner', async (_, newUser) => {
    const owner = await newUser('owner');
    for (const version of versionsOf(CreateDelegationToken))
      assert.equal((await owner.connection.call(CreateDelegationToken, version, {}, CODE)).errorCode, 0);
    const request = {
      ownerPrincipalType: 'User',
      ownerPrincipalName: splitPrincipal(owner.principal).principalName,
    };
    for (const [{ connection }, code] of [
      [owner, 0],
      [await newUser('another right', ['DESCRIBE_TOKENS', 'USER', owner.principal]), 65],
      [await newUser('the bare name', ['CREATE_TOKENS', 'USER', request.ownerPrincipalName]), 65],
      [await newUser('just enough', ['CREATE_TOKENS', 'USER', owner.principal]), 0],
    ] as const)
      assert.equal((await connection.call(CreateDelegationToken, 3, request, CODE)).errorCode, code);
  }),

  ...[RenewDelegationToken, ExpireDelegationToken].map((api: Api<{ hmac: Buffer }, { errorCode: number }>) =>
    tokenCase(api, 'the owner or a renewer, and no super user', async (t, newUser) => {
      const [owner, renewer, other] = [
        await newUser('owner'),
        await newUser('renewer'),
        await newUser('other'),
      ];
      const request = { hmac: (await tokenOf(owner, renewer)).hmac, expiryTimePeriodMs: 3_600_000 };
      for (const version of versionsOf(api)) {
        const codes = [];
        for (const connection of [other.connection, t.main, renewer.connection, owner.connection])
          codes.push((await connection.call(api, version, request, CODE)).errorCode);
        assert.deepEqual(codes, [63, 63, 0, 0]);
      }
    }),
  ),

  tokenCase(
    DescribeDelegationToken,
    'DESCRIBE DELEGATION_TOKEN or DESCRIBE_TOKENS USER, for a token of others',
    async (t, newUser) => {
      const [owner, renewer] = [await newUser('owner'), await newUser('renewer')];
      const { tokenId } = await tokenOf(owner, renewer);
      const users: [Connection, number][] = [
        [(await newUser('no rights')).connection, 0],
        [(await newUser('creator', ['CREATE_TOKENS', 'USER', owner.principal])).connection, 0],
        [(await newUser('by token', ['DESCRIBE', 'DELEGATION_TOKEN', tokenId])).connection, 1],
        [(await newUser('by owner', ['DESCRIBE_TOKENS', 'USER', owner.principal])).connection, 1],
        [
          (
            await newUser(
              'denied by token only',
              ['DESCRIBE', 'DELEGATION_TOKEN', tokenId, DENY],
              ['DESCRIBE_TOKENS', 'USER', owner.principal],
            )
          ).connection,
          1,
        ],
        [renewer.connection, 1],
        [t.main, 1],
      ];
      for (const version of versionsOf(DescribeDelegationToken)) {
        for (const [connection, count] of users) {
          const { errorCode, tokens } = await connection.call(
            DescribeDelegationToken,
            version,
            { owners: [splitPrincipal(owner.principal)] },
            CODE,
          );
          assert.deepEqual([errorCode, tokens.length], [0, count]);
        }
      }
    },
  ),
];
