/** The client's side of SASL, in the form of Kafka 1.0 and later: a handshake, then tokens in SaslAuthenticate. */
import { quote } from '../host/wording.ts';
import { UserError } from '../host/errors.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { ErrorCode, errorNameOf } from '../protocol/errors.ts';
import { SaslAuthenticate } from '../protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../protocol/messages/sasl-handshake.ts';
import { scramExchange } from './scram.ts';
import type { Login, TokenLogin } from './security.ts';

/** Sends a request at the newest version that both ends have. */
type Send = <Request, Response>(
  api: Api<Request, Response>,
  request: Init<NoInfer<Request>>,
) => Promise<Response>;

/** Sends a mechanism's message, and gives the broker's. */
type Say = (message: string) => Promise<string>;

/** Gives what went wrong, with its fix, if the broker did not itself refuse. */
type Exchange = (say: Say) => Promise<string | undefined>;

async function tokenExchange({ token, extensions }: TokenLogin): Promise<Exchange> {
  const pairs = [['auth', `Bearer ${await token()}`], ...extensions].map(
    ([name, value]) => `${name}=${value}\x01`,
  );
  return async (say) => {
    const complaint = await say(`n,,\x01${pairs.join('')}\x01`);
    if (complaint === '') return undefined;
    // RFC 7628: the client acknowledges a complaint, and then the broker refuses.
    await say('\x01');
    return `the broker answers ${quote(complaint)}; check the token`;
  };
}

async function exchangeOf(login: Login): Promise<Exchange> {
  if (login.mechanism === 'OAUTHBEARER') return tokenExchange(login);
  const { mechanism, user, password } = login;
  if (mechanism !== 'PLAIN') return (say) => scramExchange(login, say);
  return (say) => say(`\0${user}\0${password}`).then(() => undefined);
}

/** Gives how long the session lasts, which may be for ever. Throws UserError. */
export async function logIn(address: string, login: Login, send: Send): Promise<number> {
  const { mechanism } = login;
  const who = mechanism === 'OAUTHBEARER' ? '' : ` as ${quote(login.user)}`;
  const failure = (why: string): UserError =>
    new UserError('OTTLA_LOGIN_FAILED', `Cannot log in to ${address}${who} by ${mechanism}: ${why}.`);

  // Before the handshake, after which a broker does not wait long.
  const exchange = await exchangeOf(login);
  const { errorCode, mechanisms } = await send(SaslHandshake, { mechanism });
  if (errorCode === ErrorCode.UNSUPPORTED_SASL_MECHANISM)
    throw failure(
      `the broker offers ${quote(mechanisms.join(', '))}; choose with --mechanism or sasl.mechanism`,
    );
  if (errorCode !== ErrorCode.NONE)
    throw failure(
      `the broker answers ${errorNameOf(errorCode)}, as where it takes no login; leave out the user, or name a SASL port`,
    );

  let lifetimeMs = 0;
  const problem = await exchange(async (message) => {
    const reply = await send(SaslAuthenticate, { authBytes: Buffer.from(message) });
    if (reply.errorCode !== ErrorCode.NONE) {
      const said = quote(reply.errorMessage ?? errorNameOf(reply.errorCode));
      const suspect = who ? 'the name and the password' : "the token's issuer, audience and expiry";
      throw failure(`the broker answers ${said}; check ${suspect}`);
    }
    lifetimeMs = Number(reply.sessionLifetimeMs);
    return reply.authBytes.toString();
  });
  if (problem !== undefined) throw failure(problem);
  return lifetimeMs > 0 ? lifetimeMs : Infinity;
}
