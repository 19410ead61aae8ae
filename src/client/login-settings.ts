/** A login as the settings of Kafka's own client ask for it. */
import { fileURLToPath } from 'node:url';
import { parseJaasEntry } from '../config/security/jaas.ts';
import type { Settings } from '../config/settings.ts';
import { badSetting, unsupportedSetting } from '../config/errors.ts';
import { quote } from '../host/wording.ts';
import { type Login, PASSWORD_MECHANISMS, type TokenLogin } from './security.ts';
import { grantedToken, tokenInFile, unsignedToken } from './tokens.ts';

type Options = ReadonlyMap<string, string>;

const JAAS = 'sasl.jaas.config';
const HANDLER = 'sasl.login.callback.handler.class';
const ENDPOINT = 'sasl.oauthbearer.token.endpoint.url';
const RETRIEVER = 'sasl.oauthbearer.jwt.retriever.class';
const UNSIGNED_LIFETIME_SECONDS = 3600;

/** The options whose names start so, by the rest of their names. */
function prefixed(options: Options, prefix: string): [string, string][] {
  return [...options].flatMap(([name, value]) =>
    name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
  );
}

function unsignedSource(options: Options): TokenLogin['token'] {
  const claims = Object.fromEntries<unknown>([
    ...prefixed(options, 'unsecuredLoginStringClaim_'),
    ...prefixed(options, 'unsecuredLoginNumberClaim_').map(([name, text]) => [name, Number(text)] as const),
    // A list's first character is its separator.
    ...prefixed(options, 'unsecuredLoginListClaim_').map(
      ([name, text]) => [name, text.split(text.charAt(0)).slice(1)] as const,
    ),
  ]);
  if (Object.keys(claims).length === 0)
    throw badSetting(
      `OAUTHBEARER needs a token; set ${ENDPOINT}, or unsecuredLoginStringClaim_sub in ${JAAS}.`,
    );
  const lifetime = options.get('unsecuredLoginLifetimeSeconds') ?? String(UNSIGNED_LIFETIME_SECONDS);
  if (!/^\d+$/.test(lifetime))
    throw badSetting(`unsecuredLoginLifetimeSeconds in ${JAAS} is not a whole number; make it one.`);
  return () => Promise.resolve(unsignedToken(claims, Number(lifetime)));
}

function endpointSource(endpoint: string, settings: Settings, options: Options): TokenLogin['token'] {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (url?.protocol === 'file:' && url.host === '') return async () => tokenInFile(fileURLToPath(url));
  if ((url?.protocol !== 'https:' && url?.protocol !== 'http:') || url.username || url.password)
    throw badSetting(
      `${ENDPOINT} cannot be used; give a URL without a password that starts with https://, http:// or file:///.`,
    );
  const credential = (setting: string, option: string): string => {
    const name = `sasl.oauthbearer.client.credentials.client.${setting}`;
    const text = settings.text(name) ?? options.get(option);
    if (!text)
      throw badSetting(`${ENDPOINT} needs the client's ${setting}; set ${name}, or ${option} in ${JAAS}.`);
    return settings.text('sasl.oauthbearer.header.urlencode')?.toLowerCase() === 'true'
      ? encodeURIComponent(text)
      : text;
  };
  const credentials = {
    clientId: credential('id', 'clientId'),
    clientSecret: credential('secret', 'clientSecret'),
    scope: settings.text('sasl.oauthbearer.scope') ?? options.get('scope'),
  };
  return () => grantedToken(url, credentials);
}

function refuseClass(settings: Settings, name: string, known?: RegExp): void {
  const text = settings.text(name);
  if (text === undefined || known?.test(text)) return;
  throw unsupportedSetting(
    `${name} names ${quote(text)}, which Ottla cannot run; use a password, client credentials, or a file: URL in ${ENDPOINT}.`,
  );
}

function tokenLogin(settings: Settings, options: Options): TokenLogin {
  refuseClass(settings, HANDLER, /^org\.apache\.kafka\..*\.OAuthBearer(Unsecured)?LoginCallbackHandler$/);
  refuseClass(settings, RETRIEVER, /^org\.apache\.kafka\..*\.(Default|ClientCredentials|File)JwtRetriever$/);
  const endpoint = settings.text(ENDPOINT);
  return {
    mechanism: 'OAUTHBEARER',
    token: endpoint ? endpointSource(endpoint, settings, options) : unsignedSource(options),
    extensions: new Map(prefixed(options, endpoint ? 'extension_' : 'unsecuredLoginExtension_')),
  };
}

/** `given` stands in for the name and the password of the settings. */
export function loginIn(settings: Settings, given?: readonly [user: string, password: string]): Login {
  const jaas = given ? undefined : settings.text(JAAS);
  return loginWith(settings, jaas === undefined ? new Map() : parseJaasEntry(jaas, JAAS).options, given);
}

/** `options` are those of the JAAS entry. */
export function loginWith(settings: Settings, options: Options, given?: readonly [string, string]): Login {
  const typed = settings.text('sasl.mechanism') ?? 'PLAIN';
  if (typed === 'OAUTHBEARER' && !given) return tokenLogin(settings, options);

  const mechanism = PASSWORD_MECHANISMS.find((each) => each === typed);
  if (!mechanism) {
    const known = [...PASSWORD_MECHANISMS, ...(given ? [] : ['OAUTHBEARER'])].join(', ');
    throw unsupportedSetting(
      `sasl.mechanism cannot be ${quote(typed)}${given ? ' with --user' : ''}; use one of ${known}.`,
    );
  }
  if (!given) refuseClass(settings, HANDLER);
  if (options.get('tokenauth')?.toLowerCase() === 'true')
    throw unsupportedSetting(
      `${JAAS} has a delegation token, which Ottla cannot log in with; use a user's password.`,
    );
  const [user, password] = given ?? [options.get('username'), options.get('password')];
  if (user && password) return { mechanism, user, password };
  throw badSetting(
    `${mechanism} needs a name and a password; add --user, or username and password to ${JAAS}.`,
  );
}
