/** Resolves the SASL mechanisms of a listener, and how each of them verifies a login. */
import type { SecurityInput } from './input.ts';
import { type Jaas, jaasFromFile } from './jaas-file.ts';
import { parseJaasEntry } from './jaas.ts';
import type { ListenerSettings } from '../listener-settings.ts';
import { checkedValue, MechanismSettings } from './mechanism-settings.ts';
import {
  SERVER_HANDLER_CLASS,
  OAUTH_HANDLERS,
  resolveOauth,
  type SignedTokens,
  type UnsignedTokens,
} from './oauth.ts';
import { badSetting, unsupportedSetting } from '../errors.ts';
import { quote } from '../../host/wording.ts';

type Passwords = ReadonlyMap<string, string>;

export type Verifier =
  | { readonly kind: 'plain'; readonly passwords: Passwords }
  /** These passwords are accepted in addition to the SCRAM credentials in the metadata log. */
  | { readonly kind: 'scram'; readonly passwords: Passwords }
  | SignedTokens
  | UnsignedTokens;

export interface SaslMechanism {
  readonly name: string;
  readonly verifier: Verifier;
  /**
   * The value of `connections.max.reauth.ms` (KIP-368). This is undefined if that setting puts no limit on a session.
   */
  readonly maxSessionMs: number | undefined;
}

export interface SaslSettings {
  readonly mechanisms: readonly SaslMechanism[];
  readonly maxFrameBytes: number;
  readonly failureDelayMs: number;
}

const UNLIMITED = -1;
const PACKAGE = 'org.apache.kafka.common.security';
const PLAIN_MODULE = `${PACKAGE}.plain.PlainLoginModule`;
const MODULES = [
  PLAIN_MODULE,
  `${PACKAGE}.scram.ScramLoginModule`,
  `${PACKAGE}.oauthbearer.OAuthBearerLoginModule`,
];
export const PASSWORD_MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'];
export const MECHANISMS = [...PASSWORD_MECHANISMS, 'OAUTHBEARER'];

/** Kafka's built-in server callback handlers, each with the prefix of the mechanisms that it serves. */
const HANDLERS = new Map([
  [`${PACKAGE}.plain.internals.PlainServerCallbackHandler`, 'PLAIN'],
  [`${PACKAGE}.scram.internals.ScramServerCallbackHandler`, 'SCRAM'],
  ...OAUTH_HANDLERS.map((name) => [name, 'OAUTHBEARER'] as const),
]);

/** Returns the users, other than those in JAAS or the metadata log, who can log in by this mechanism. */
function givenUsers(
  listener: string,
  mechanism: string,
  { users = new Map(), imageUsers = [] }: SecurityInput,
): Passwords {
  const admitted = imageUsers.filter(
    (user) => (user.listener ?? listener) === listener && (user.mechanism ?? mechanism) === mechanism,
  );
  return new Map([...admitted.map(({ name, password }) => [name, password] as const), ...users]);
}

function enabledMechanisms(listener: ListenerSettings, { users }: SecurityInput): string[] {
  const setting = 'sasl.enabled.mechanisms';
  const names = [...new Set(listener.list(setting))];
  const choices = MECHANISMS.join(', ');
  if (names.length === 0) {
    if (users) return PASSWORD_MECHANISMS;
    throw unsupportedSetting(
      `Listener ${listener.name} uses ${listener.protocol} with Kafka's default mechanism, GSSAPI (Kerberos), which Ottla does not support; set ${setting} to one or more of ${choices}.`,
    );
  }
  const other = names.find((name) => !MECHANISMS.includes(name));
  if (other === undefined) return names;
  throw unsupportedSetting(
    `${listener.label(setting)} names ${quote(other)}, which Ottla does not support; choose from ${choices}.`,
  );
}

/** Returns a mechanism's JAAS entries, from its `sasl.jaas.config` or else from the JAAS file. */
export function readJaas(settings: MechanismSettings, { environment = {} }: SecurityInput): Jaas | undefined {
  const inline = settings.prefixed('sasl.jaas.config');
  const jaas = inline
    ? { entries: [parseJaasEntry(inline.text, inline.label)], label: inline.label }
    : jaasFromFile(environment, settings.listener.name);
  const other = jaas?.entries.find(({ module }) => !MODULES.includes(module));
  if (!jaas || !other) return jaas;
  // After a misplaced ";", a password can be parsed as the module's name, so quote only what looks like a class.
  const named = /^[\w.$]+LoginModule$/.test(other.module) ? quote(other.module) : 'a login module';
  throw unsupportedSetting(
    `${jaas.label} names ${named}, which Ottla cannot run; use one of ${MODULES.join(', ')}.`,
  );
}

function checkClasses(settings: MechanismSettings): void {
  // Kafka's built-in login classes are allowed, because they only log this broker in to other nodes.
  for (const name of ['sasl.login.class', 'sasl.login.callback.handler.class']) {
    const named = settings.text(name);
    if (named === undefined || named.startsWith(`${PACKAGE}.`)) continue;
    throw unsupportedSetting(
      `${settings.label(name)} names ${quote(named)}, and Ottla cannot run Java classes; remove it.`,
    );
  }
  const handler = settings.text(SERVER_HANDLER_CLASS);
  if (handler === undefined) return;
  const family = HANDLERS.get(handler);
  if (family === undefined) {
    throw unsupportedSetting(
      `${settings.label(SERVER_HANDLER_CLASS)} names ${quote(handler)}, and Ottla cannot run Java classes; remove it, and define users in JAAS or with SCRAM, or validate tokens with sasl.oauthbearer.jwks.endpoint.url.`,
    );
  }
  if (settings.prefixed(SERVER_HANDLER_CLASS) && !settings.name.startsWith(family))
    throw badSetting(`${settings.label(SERVER_HANDLER_CLASS)} names a handler for ${family}; remove it.`);
}

function plainPasswords(
  settings: MechanismSettings,
  jaas: Jaas | undefined,
  users: Passwords,
  warnings: string[],
): Passwords {
  const passwords = new Map<string, string>();
  // The entries are read in reverse, so that the first entry that defines a user wins.
  for (const { module, options } of jaas?.entries.toReversed() ?? []) {
    if (module !== PLAIN_MODULE) continue;
    for (const [name, password] of options)
      if (name.startsWith('user_')) passwords.set(name.slice('user_'.length), password);
  }
  for (const [name, password] of users) passwords.set(name, password);
  if (passwords.size > 0) return passwords;
  const problem = `Listener ${settings.listener.name} offers PLAIN but has no users for it`;
  if (!jaas) {
    throw badSetting(
      `${problem}; set ${settings.prefixedName('sasl.jaas.config')} to: ${PLAIN_MODULE} required user_alice="secret";`,
    );
  }
  warnings.push(`${problem}; add user_<name>="<password>" to its PlainLoginModule.`);
  return passwords;
}

function resolveVerifier(settings: MechanismSettings, input: SecurityInput, warnings: string[]): Verifier {
  checkClasses(settings);
  const jaas = readJaas(settings, input);
  if (settings.name === 'OAUTHBEARER') return resolveOauth(settings, jaas, input.environment ?? {}, warnings);
  const users = givenUsers(settings.listener.name, settings.name, input);
  if (settings.name === 'PLAIN')
    return { kind: 'plain', passwords: plainPasswords(settings, jaas, users, warnings) };
  return { kind: 'scram', passwords: users };
}

function resolveMechanism(
  settings: MechanismSettings,
  input: SecurityInput,
  warnings: string[],
): SaslMechanism {
  const { name } = settings;
  const verifier = resolveVerifier(settings, input, warnings);
  const maxSessionMs = Number(settings.value('connections.max.reauth.ms'));
  return { name, verifier, maxSessionMs: maxSessionMs > 0 ? maxSessionMs : undefined };
}

export function resolveSasl(
  listener: ListenerSettings,
  input: SecurityInput,
  warnings: string[],
): SaslSettings {
  const number = (name: string): number =>
    Number(checkedValue(name, listener.text(name), listener.label(name)));
  if (listener.text('sasl.jaas.config') !== undefined) {
    warnings.push(
      `Ignoring ${listener.label('sasl.jaas.config')}, as Kafka does; name it listener.name.<listener>.<mechanism>.sasl.jaas.config.`,
    );
  }
  const names = enabledMechanisms(listener, input);
  if (input.users && !names.some((name) => PASSWORD_MECHANISMS.includes(name))) {
    warnings.push(
      `The given users cannot log in on listener ${listener.name}; add PLAIN or a SCRAM mechanism to ${listener.label('sasl.enabled.mechanisms')}.`,
    );
  }
  const maxFrameBytes = number('sasl.server.max.receive.size');
  return {
    mechanisms: names.map((name) => resolveMechanism(new MechanismSettings(name, listener), input, warnings)),
    maxFrameBytes: maxFrameBytes === UNLIMITED ? Infinity : maxFrameBytes,
    failureDelayMs: number('connection.failed.authentication.delay.ms'),
  };
}
