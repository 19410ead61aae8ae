/**
 * SaslHandshake v0-1 and SaslAuthenticate v0-2, when they are not expected: after authentication, or on a listener
 * without SASL. The requests of a real authentication never reach a handler: see security/sasl/authenticator.ts.
 */
import { ErrorCode } from '../../protocol/errors.ts';
import { CreateDelegationToken } from '../../protocol/messages/create-delegation-token.ts';
import { DescribeDelegationToken } from '../../protocol/messages/describe-delegation-token.ts';
import { ExpireDelegationToken } from '../../protocol/messages/expire-delegation-token.ts';
import { RenewDelegationToken } from '../../protocol/messages/renew-delegation-token.ts';
import { SaslAuthenticate } from '../../protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../protocol/messages/sasl-handshake.ts';
import { ANYONE, type Guarded, guarded } from '../guards/guard.ts';
import { handler } from '../handler.ts';
import { lazyHandlers } from '../lazy-handlers.ts';
import { scramHandlers } from './scram.ts';

const saslHandshake = handler(SaslHandshake, () => ({ errorCode: ErrorCode.ILLEGAL_SASL_STATE }));

const saslAuthenticate = handler(SaslAuthenticate, () => ({
  errorCode: ErrorCode.ILLEGAL_SASL_STATE,
  errorMessage: 'SaslAuthenticate request received after successful authentication',
}));

export const loginHandlers: Guarded[] = [
  guarded(saslHandshake, ANYONE),
  guarded(saslAuthenticate, ANYONE),
  ...scramHandlers,
  ...lazyHandlers(
    [CreateDelegationToken, RenewDelegationToken, ExpireDelegationToken, DescribeDelegationToken],
    async () => (await import('./delegation-tokens.ts')).delegationTokenHandlers,
  ),
];
