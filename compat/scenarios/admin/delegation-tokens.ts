/** The token requests without a login. `compat/security/` has their cases with a login, and with ACLs. */
import { CreateDelegationToken } from '../../../src/protocol/messages/create-delegation-token.ts';
import { DescribeDelegationToken } from '../../../src/protocol/messages/describe-delegation-token.ts';
import { ExpireDelegationToken } from '../../../src/protocol/messages/expire-delegation-token.ts';
import { RenewDelegationToken } from '../../../src/protocol/messages/renew-delegation-token.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';

const NOT_ALLOWED = 64;

export default [
  scenario(
    'without a login, every version of the four requests gives 64',
    async (t) => {
      const hmac = Buffer.alloc(64);
      // Each request has its own connection, so that a version which one of them lacks renumbers no other's responses.
      const [renewer, expirer, describer] = [t.connect('renew'), t.connect('expire'), t.connect('describe')];
      await t.eachVersion(CreateDelegationToken, async (version) => {
        const { errorCode, principalName, expiryTimestampMs } = await t.call(
          CreateDelegationToken,
          version,
          {},
        );
        assert.deepEqual([errorCode, principalName, expiryTimestampMs], [NOT_ALLOWED, 'ANONYMOUS', -1n]);
      });
      await t.eachVersion(RenewDelegationToken, async (version) => {
        assert.equal((await renewer.call(RenewDelegationToken, version, { hmac })).errorCode, NOT_ALLOWED);
      });
      await t.eachVersion(ExpireDelegationToken, async (version) => {
        assert.equal((await expirer.call(ExpireDelegationToken, version, { hmac })).errorCode, NOT_ALLOWED);
      });
      await t.eachVersion(DescribeDelegationToken, async (version) => {
        assert.equal(
          (await describer.call(DescribeDelegationToken, version, { owners: null })).errorCode,
          NOT_ALLOWED,
        );
      });
    },
    { needs: 'no login' },
  ),
];
