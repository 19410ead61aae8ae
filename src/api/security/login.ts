/**
 * SaslHandshake v0-1 and SaslAuthenticate v0-2, where no login is due: after one, or on a listener without SASL.
 * A login itself never comes this far (security/sasl/login.ts).
 */
import { ErrorCode } from '../../protocol/errors.ts';
import { SaslAuthenticate } from '../../protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../../protocol/messages/sasl-handshake.ts';
import { ANYONE, type Guarded, guarded } from '../guards/guard.ts';
import { handler } from '../handler.ts';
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
];
