import {
  AlterUserScramCredentials,
  type AlterUserScramCredentialsRequest,
  type ScramCredentialUpsertion,
} from '../../../src/protocol/messages/alter-user-scram-credentials.ts';
import { DescribeUserScramCredentials } from '../../../src/protocol/messages/describe-user-scram-credentials.ts';
import { SaslAuthenticate } from '../../../src/protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../../src/protocol/messages/sasl-handshake.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';

const OWN_BROKER = { ownBroker: 'it makes users, who could log in' };

function credential(name: string, changes: Partial<ScramCredentialUpsertion> = {}): ScramCredentialUpsertion {
  const [salt, saltedPassword] = [Buffer.from('salt'), Buffer.alloc(32, 1)];
  return { name, mechanism: 1, iterations: 4096, salt, saltedPassword, ...changes };
}

/** Sends the request, and returns each user's error code. */
async function alter(t: Context, request: Partial<AlterUserScramCredentialsRequest>): Promise<object> {
  const { results } = await t.call(AlterUserScramCredentials, 0, request);
  return Object.fromEntries(results.map(({ user, errorCode }) => [user, errorCode]));
}

/** Kafka's broker learns of a change a moment after its controller has answered. */
async function awaitIterations(t: Context, name: string, iterations: number[]): Promise<void> {
  await t.main.callUntil(
    DescribeUserScramCredentials,
    0,
    { users: [{ name }] },
    ({ results }) =>
      String(results[0]?.credentialInfos.map((info) => info.iterations).sort((a, b) => a - b)) ===
      String(iterations),
  );
}

export default [
  scenario(
    'on a listener without SASL its requests give 34, and the connection stays',
    async (t) => {
      await t.eachVersion(SaslHandshake, async (version) => {
        assert.equal((await t.call(SaslHandshake, version, { mechanism: 'PLAIN' })).errorCode, 34);
      });
      await t.eachVersion(SaslAuthenticate, async (version) => {
        assert.equal(
          (await t.call(SaslAuthenticate, version, { authBytes: Buffer.from('x') })).errorCode,
          34,
        );
      });
    },
    { needs: 'no login' },
  ),

  scenario(
    'a credential is made, replaced, listed and deleted for each mechanism',
    async (t) => {
      const name = t.name('user');
      for (const changes of [{}, { iterations: 5000 }, { mechanism: 2, iterations: 16_384 }])
        assert.deepEqual(await alter(t, { upsertions: [credential(name, changes)] }), { [name]: 0 });
      await awaitIterations(t, name, [5000, 16_384]);
      for (const users of [null, []]) {
        const { results } = await t.call(DescribeUserScramCredentials, 0, { users }, { unrecorded: true });
        assert.equal(results.filter(({ user }) => user === name).length, 1);
      }
      assert.deepEqual(await alter(t, { deletions: [{ name, mechanism: 1 }] }), { [name]: 0 });
      await awaitIterations(t, name, [16_384]);
      assert.deepEqual(await alter(t, { deletions: [{ name, mechanism: 2 }] }), { [name]: 0 });
      await awaitIterations(t, name, []);
    },
    OWN_BROKER,
  ),

  scenario(
    'a bad credential fails alone',
    async (t) => {
      const good = t.name('good');
      const cases: [ScramCredentialUpsertion, number][] = [
        [credential(good, { salt: Buffer.alloc(0), saltedPassword: Buffer.alloc(1) }), 0],
        [credential(''), 93],
        [credential(t.name('few'), { iterations: 4095 }), 93],
        [credential(t.name('many'), { iterations: 16_385 }), 93],
        [credential(t.name('none'), { mechanism: 0 }), 33],
        [credential(t.name('other'), { mechanism: 3 }), 33],
        [credential(t.name('keyless'), { saltedPassword: Buffer.alloc(0) }), -1],
        [credential(t.name('twice')), 92],
        [credential(t.name('twice'), { mechanism: 2 }), 92],
      ];
      assert.deepEqual(
        await alter(t, { upsertions: cases.map(([upsertion]) => upsertion) }),
        Object.fromEntries(cases.map(([{ name }, code]) => [name, code])),
      );
      const missing = t.name('twice');
      const deletions = [good, missing, ''].map((name) => ({ name, mechanism: 1 }));
      assert.deepEqual(await alter(t, { deletions, upsertions: [credential(good), credential(missing)] }), {
        [good]: 92,
        [missing]: 91,
        '': 93,
      });
      assert.deepEqual(await alter(t, { deletions: [{ name: good, mechanism: -1 }] }), { [good]: 33 });
      assert.deepEqual(await alter(t, {}), {});
      await awaitIterations(t, good, [4096]);
    },
    OWN_BROKER,
  ),

  scenario('describing an unknown user gives 91, and one user twice 92', async (t) => {
    const users = [t.name('nobody'), '', t.name('twice'), t.name('twice')].map((name) => ({ name }));
    const { errorCode, results } = await t.call(DescribeUserScramCredentials, 0, { users });
    assert.equal(errorCode, 0);
    assert.deepEqual(
      results.map((result) => result.errorCode).sort((a, b) => a - b),
      [91, 91, 92],
    );
  }),
];
