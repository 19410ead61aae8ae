/** Builds a SASL login from the `sasl.*` settings of Kafka's Java client. */
import { fileURLToPath } from 'node:url';
import { parseJaasEntry } from '../config/security/jaas.ts';
import type { Settings } from '../config/settings.ts';
import { badSetting, unsupportedSetting } from '../config/errors.ts';
import { quote } from '../host/wording.ts';
import { ClientError } from './errors.ts';
import { type Login, PASSWORD_MECHANISMS, type TokenLogin } from './security.ts';
import { requestToken, readTokenFile, createUnsignedToken } from './tokens.ts';

type JaasOptions = ReadonlyMap<string, string>;

const JAAS = 'sasl.jaas.config';
const HANDLER = 'sasl.login.callback.handler.class';
const ENDPOINT = 'sasl.oauthbearer.token.endpoint.url';
const RETRIEVER = 'sasl.oauthbearer.jwt.retriever.class';
const UNSIGNED_LIFETIME_SECONDS = 3600;

/** Returns the options whose names start with `prefix`, with the prefix removed from the names. */
function optionsWithPrefix(options: JaasOptions, prefix: string): [string, string][] {
  return [...options].flatMap(([name, value]) =>
    name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
  );
}

function unsignedTokenSource(options: JaasOptions): TokenLogin['token'] {
  const claims = Object.fromEntries<unknown>([
    ...optionsWithPrefix(options, 'unsecuredLoginStringClaim_'),
    ...optionsWithPrefix(options, 'unsecuredLoginNumberClaim_').map(
      ([name, text]) => [name, Number(text)] as const,
    ),
    // The first character of a list claim is the list's separator.
    ...optionsWithPrefix(options, 'unsecuredLoginListClaim_').map(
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
  return () => Promise.resolve(createUnsignedToken(claims, Number(lifetime)));
}

function endpointTokenSource(
  endpoint: string,
  settings: Settings,
  options: JaasOptions,
): TokenLogin['token'] {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (url?.protocol === 'file:' && url.host === '') return async () => readTokenFile(fileURLToPath(url));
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
  return () => requestToken(url, credentials);
}

/**
 * Throws if the setting names a Java class, except one that matches `known`, whose behaviour is built in
 * here.
 */
function rejectCustomClass(settings: Settings, name: string, known?: RegExp): void {
  const text = settings.text(name);
  if (text === undefined || known?.test(text)) return;
  throw unsupportedSetting(
    `${name} names ${quote(text)}, which Ottla cannot run; use a password, client credentials, or a file: URL in ${ENDPOINT}.`,
  );
}

function tokenLogin(settings: Settings, options: JaasOptions): TokenLogin {
  rejectCustomClass(
    settings,
    HANDLER,
    /^org\.apache\.kafka\..*\.OAuthBearer(Unsecured)?LoginCallbackHandler$/,
  );
  rejectCustomClass(
    settings,
    RETRIEVER,
    /^org\.apache\.kafka\..*\.(Default|ClientCredentials|File)JwtRetriever$/,
  );
  const endpoint = settings.text(ENDPOINT);
  return {
    mechanism: 'OAUTHBEARER',
    token: endpoint ? endpointTokenSource(endpoint, settings, options) : unsignedTokenSource(options),
    extensions: new Map(optionsWithPrefix(options, endpoint ? 'extension_' : 'unsecuredLoginExtension_')),
  };
}

/**
 * Reads the login from the settings. If `override` gives a name and a password, `sasl.jaas.config` is
 * ignored.
 */
export function loginFromSettings(
  settings: Settings,
  override?: readonly [user: string, password: string],
): Login {
  const jaas = override ? undefined : settings.text(JAAS);
  return loginFromJaasOptions(
    settings,
    jaas === undefined ? new Map() : parseJaasEntry(jaas, JAAS).options,
    override,
  );
}

/** Builds the login for the settings' `sasl.mechanism` from the options of a parsed JAAS entry. */
export function loginFromJaasOptions(
  settings: Settings,
  options: JaasOptions,
  override?: readonly [string, string],
): Login {
  const mechanismName = settings.text('sasl.mechanism') ?? 'PLAIN';
  if (mechanismName === 'OAUTHBEARER' && !override) return tokenLogin(settings, options);

  const mechanism = PASSWORD_MECHANISMS.find((each) => each === mechanismName);
  if (!mechanism) {
    const known = [...PASSWORD_MECHANISMS, ...(override ? [] : ['OAUTHBEARER'])].join(', ');
    throw unsupportedSetting(
      `sasl.mechanism cannot be ${quote(mechanismName)}${override ? ' with a name and a password' : ''}; use one of ${known}.`,
    );
  }
  if (!override) rejectCustomClass(settings, HANDLER);
  const isDelegationToken = !override && options.get('tokenauth')?.toLowerCase() === 'true';
  if (isDelegationToken && mechanism === 'PLAIN')
    throw unsupportedSetting(
      `${JAAS} has a delegation token, which needs SCRAM; set sasl.mechanism to SCRAM-SHA-256 or SCRAM-SHA-512.`,
    );
  const [user, password] = override ?? [options.get('username'), options.get('password')];
  if (user && password) return { mechanism, user, password, ...(isDelegationToken && { isDelegationToken }) };
  throw new ClientError(
    'password-missing',
    `${mechanism} needs a name and a password, and ${JAAS} lacks the username or the password option`,
  );
}
