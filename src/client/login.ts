/**
 * The client's side of SASL, as in Kafka 1.0 and later (KIP-152): a SaslHandshake request, and then the
 * mechanism's messages inside SaslAuthenticate requests.
 */
import { isLoopback } from '../config/listeners.ts';
import { quote } from '../host/wording.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { ErrorCode, errorNameOf } from '../protocol/errors.ts';
import { SaslAuthenticate } from '../protocol/messages/sasl-authenticate.ts';
import { SaslHandshake } from '../protocol/messages/sasl-handshake.ts';
import { ClientError } from './errors.ts';
import { scramExchange } from './scram.ts';
import type { ClientSecurity, Login, LoginFailure, TokenLogin } from './security.ts';

/** Sends a request at the highest version that both the client and the broker support. */
type Send = <Request, Response>(
  api: Api<Request, Response>,
  request: Init<NoInfer<Request>>,
) => Promise<Response>;

/** Sends one message of the SASL mechanism, and returns the broker's answer. */
type SendSaslMessage = (message: string) => Promise<string>;

/**
 * Exchanges a SASL mechanism's messages with the broker. It returns a failure if the client finds one, and rejects if
 * the broker returns an error code.
 */
type Exchange = (sendMessage: SendSaslMessage) => Promise<LoginFailure | undefined>;

async function tokenExchange({ token, extensions }: TokenLogin): Promise<Exchange> {
  const pairs = [['auth', `Bearer ${await token()}`], ...extensions].map(
    ([name, value]) => `${name}=${value}\x01`,
  );
  return async (sendMessage) => {
    const errorChallenge = await sendMessage(`n,,\x01${pairs.join('')}\x01`);
    if (errorChallenge === '') return undefined;
    // As RFC 7628 requires, the client acknowledges an error challenge, and the broker then fails the login.
    await sendMessage('\x01');
    return { kind: 'token-refused', why: `the broker answers ${quote(errorChallenge)}` };
  };
}

async function prepareExchange(login: Login): Promise<Exchange> {
  if (login.mechanism === 'OAUTHBEARER') return tokenExchange(login);
  const { mechanism, user, password } = login;
  if (mechanism !== 'PLAIN') return (sendMessage) => scramExchange(login, sendMessage);
  return (sendMessage) => sendMessage(`\0${user}\0${password}`).then(() => undefined);
}

/**
 * PLAIN and OAUTHBEARER send the secret itself, so without TLS they are allowed only on loopback. The check
 * uses the IP address of each connection, because a host name can resolve to anything, and a broker on
 * loopback can advertise an address that is not on loopback.
 */
export function refuseCleartext(
  address: string,
  remoteIp: string | undefined,
  { tls, login, allowsCleartext }: ClientSecurity,
): void {
  if (!login || tls || allowsCleartext || login.mechanism.startsWith('SCRAM')) return;
  if (isLoopback(remoteIp ?? '')) return;
  const secret = login.mechanism === 'PLAIN' ? 'password' : 'token';
  throw new ClientError(
    `cleartext-${secret}`,
    `Not logging in to ${address} by ${login.mechanism}, since without TLS anyone on the network could read the ${secret}`,
  );
}

/**
 * Logs in, and returns the session's lifetime in milliseconds, or Infinity if it has no limit. Throws
 * ClientError.
 */
export async function logIn(address: string, login: Login, send: Send): Promise<number> {
  const { mechanism } = login;
  const asUser = mechanism === 'OAUTHBEARER' ? '' : ` as ${quote(login.user)}`;
  const failure = ({ kind, why }: LoginFailure): ClientError =>
    new ClientError(kind, `Cannot log in to ${address}${asUser} by ${mechanism}: ${why}`);

  // An OAuth token is fetched before the SaslHandshake request, because after that request a broker does not wait long
  // for the next one.
  const exchange = await prepareExchange(login);
  const { errorCode, mechanisms } = await send(SaslHandshake, { mechanism });
  if (errorCode === ErrorCode.UNSUPPORTED_SASL_MECHANISM)
    throw failure({
      kind: 'mechanism-not-enabled',
      why: `the broker offers ${quote(mechanisms.join(', '))}`,
    });
  if (errorCode !== ErrorCode.NONE)
    throw failure({
      kind: 'sasl-not-enabled',
      why: `the broker answers ${errorNameOf(errorCode)}, so this listener probably takes no login`,
    });

  let lifetimeMs = 0;
  const problem = await exchange(async (message) => {
    const response = await send(SaslAuthenticate, { authBytes: Buffer.from(message) });
    if (response.errorCode !== ErrorCode.NONE) {
      const errorText = quote(response.errorMessage ?? errorNameOf(response.errorCode));
      throw failure({
        kind: asUser ? 'password-refused' : 'token-refused',
        why: `the broker answers ${errorText}`,
      });
    }
    lifetimeMs = Number(response.sessionLifetimeMs);
    return response.authBytes.toString();
  });
  if (problem !== undefined) throw failure(problem);
  return lifetimeMs > 0 ? lifetimeMs : Infinity;
}
