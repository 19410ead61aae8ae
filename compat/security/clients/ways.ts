/** The ways to log in, and the client.properties for each. */
import { fixture, type Listener, LISTENERS, PACKAGE, PASSWORD, type Site, STORE_PASSWORD } from './site.ts';

export interface Way {
  readonly listener: Listener;
  readonly mechanism?: string;
  readonly user?: string;
  readonly password?: string;
  /** The names of PEM fixtures. */
  readonly ca?: string;
  readonly certificate?: string;
}

/**
 * A round trip, in which a client produces the values with a pause after each, and reads them back. If it fails, the
 * error has the client's own message.
 */
export interface Trip {
  readonly way: Way;
  /** The topic, whose name is also the group id. */
  readonly topic: string;
  readonly values: readonly string[];
  readonly pauseMs: number;
}

export interface Outcome {
  readonly read: string[];
  /** How often the client re-authenticated on an open connection, if it can tell. */
  readonly renewals?: number;
}

const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'];

export const WAYS_IN: Way[] = [
  { listener: 'TLS' },
  { listener: 'MUTUAL', certificate: 'alice.pem' },
  { listener: 'LOGINMUTUAL', certificate: 'alice.pem', mechanism: 'SCRAM-SHA-512' },
  ...MECHANISMS.flatMap((mechanism): Way[] => [
    { listener: 'LOGIN', mechanism },
    { listener: 'LOGINTLS', mechanism },
  ]),
  { listener: 'UNSIGNED', mechanism: 'OAUTHBEARER' },
  { listener: 'UNSIGNEDTLS', mechanism: 'OAUTHBEARER' },
];

export const WRONG_PASSWORDS = MECHANISMS.map((mechanism): Way => ({
  listener: 'LOGINTLS',
  mechanism,
  password: 'wrong',
}));
export const UNTRUSTED_BROKER: Way = { listener: 'LOGINTLS', mechanism: 'PLAIN', ca: 'stranger.pem' };
export const UNTRUSTED_CLIENT: Way = { listener: 'MUTUAL', certificate: 'stranger.pem' };
export const BRIEF_SESSIONS = MECHANISMS.map((mechanism): Way => ({ listener: 'BRIEF', mechanism }));

export const hasTls = ({ listener }: Way): boolean => LISTENERS[listener].endsWith('SSL');
export const isUnsigned = ({ listener }: Way): boolean => listener.startsWith('UNSIGNED');

export function titleOf(way: Way): string {
  const mechanism = isUnsigned(way) ? 'unsigned OAUTHBEARER' : way.mechanism;
  return [LISTENERS[way.listener], mechanism, way.certificate && 'a client certificate']
    .filter(Boolean)
    .join(', ');
}

function loginProperties(way: Way, { issuer }: Site): Record<string, string> {
  const { mechanism, user = 'alice', password = PASSWORD } = way;
  if (mechanism !== 'OAUTHBEARER') {
    const module = mechanism === 'PLAIN' ? 'plain.PlainLoginModule' : 'scram.ScramLoginModule';
    return { 'sasl.jaas.config': `${PACKAGE}.${module} required username="${user}" password="${password}";` };
  }
  const module = `${PACKAGE}.oauthbearer.OAuthBearerLoginModule required`;
  if (isUnsigned(way)) return { 'sasl.jaas.config': `${module} unsecuredLoginStringClaim_sub="${user}";` };
  return {
    'sasl.jaas.config': `${module} clientId="${user}" clientSecret="${password}";`,
    'sasl.login.callback.handler.class': `${PACKAGE}.oauthbearer.OAuthBearerLoginCallbackHandler`,
    'sasl.oauthbearer.token.endpoint.url': issuer.tokenUrl,
  };
}

export function propertiesOf(way: Way, site: Site): Record<string, string> {
  const { listener, mechanism, ca, certificate } = way;
  const trust: Record<string, string> = ca
    ? { 'ssl.truststore.type': 'PEM', 'ssl.truststore.location': fixture(ca) }
    : {
        'ssl.truststore.type': 'PKCS12',
        'ssl.truststore.location': fixture('keytool-trust.p12'),
        'ssl.truststore.password': STORE_PASSWORD,
      };
  return {
    'bootstrap.servers': site.addresses[listener],
    'security.protocol': LISTENERS[listener],
    ...(hasTls(way) && trust),
    ...(certificate && { 'ssl.keystore.type': 'PEM', 'ssl.keystore.location': fixture(certificate) }),
    ...(mechanism && { 'sasl.mechanism': mechanism, ...loginProperties(way, site) }),
  };
}
