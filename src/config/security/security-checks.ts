/** Finds security settings that would silently have no effect, and turns them into errors or warnings. */
import type { ListenerConfig, DynamicSettings } from '../broker-config.ts';
import { isSupportedSecuritySetting, stripListenerPrefix } from '../broker-settings.ts';
import type { SecurityInput } from './input.ts';
import { javaProperty } from './jaas-file.ts';
import { listenerPrefixes } from '../listener-settings.ts';
import { mechanismPrefixes } from './mechanism-settings.ts';
import type { Settings } from '../settings.ts';
import { badSetting, unsupportedSetting } from '../errors.ts';
import { escapeControls, quote } from '../../host/wording.ts';

/**
 * Returns a message for each setting that holds a `${provider:...}` placeholder (KIP-297). Kafka resolves those with
 * the Java classes in `config.providers`, which Ottla cannot run.
 */
export function placeholderProblems(settings: Settings, isUsed: (name: string) => boolean): string[] {
  const providers = settings.list('config.providers');
  return settings.all().flatMap(({ name, text, label }) => {
    const provider = providers.find((each) => text.includes(`\${${each}:`));
    if (provider === undefined || !isUsed(name)) return [];
    return `${label} has a placeholder for the provider ${quote(provider)} of config.providers, which Ottla cannot run; write the value in its place.`;
  });
}

/**
 * Throws if a setting holds a provider's placeholder. Read literally, it would be a password that anyone can guess, or
 * a super user that does not exist.
 */
export function refusePlaceholders(settings: Settings, isUsed: (name: string) => boolean): void {
  const [problem] = placeholderProblems(settings, isUsed);
  if (problem !== undefined) throw unsupportedSetting(problem);
}

export function refuseRevocationChecks(
  { environment = {} }: SecurityInput,
  listeners: ListenerConfig[],
): void {
  const property = 'com.sun.net.ssl.checkRevocation';
  const listener = listeners.find(({ tls }) => tls && tls.clientAuth !== 'none');
  if (!listener || javaProperty(environment, property)?.toLowerCase() !== 'true') return;
  throw unsupportedSetting(
    `KAFKA_OPTS sets ${property}, and Ottla would accept a revoked certificate on listener ${listener.name}; remove it, and deny such users with ACLs.`,
  );
}

/**
 * Returns a warning for each listener that needs no login although users were given. The `users` option secures only
 * the default listener, so a listener that the settings name can still be open.
 */
export function openListenerWarnings({ users }: SecurityInput, listeners: ListenerConfig[]): string[] {
  return (users ? listeners.filter(allowsAnonymous) : []).map(
    ({ name }) =>
      `Users are given, but listener ${name} asks for no login, so anyone can connect to it; give it SASL, or remove it.`,
  );
}

/** Whether a client can use the listener with neither a SASL login nor a client certificate. */
export function allowsAnonymous({ sasl, tls }: ListenerConfig): boolean {
  return !sasl && tls?.clientAuth !== 'required';
}

/**
 * Throws if `tls` or `users` was given but no listener uses it. Those options choose the protocol of the default
 * listener only, and do not change listeners that the settings name.
 */
export function requireSecuredListener(
  { tls, users }: SecurityInput,
  settings: Settings,
  listeners: ListenerConfig[],
): void {
  const lacksTls = tls && !listeners.some((listener) => listener.tls);
  if (!lacksTls && !(users && !listeners.some((listener) => listener.sasl))) return;
  const source = ['listeners', 'advertised.listeners'].find((name) => settings.get(name));
  const label = settings.label(source ?? 'listener.security.protocol.map');
  const protocol = users ? (tls ? 'SASL_SSL' : 'SASL_PLAINTEXT') : 'SSL';
  throw badSetting(
    `${lacksTls ? 'TLS is asked for' : 'Users are given'}, but ${label} has no listener with ${lacksTls ? 'TLS' : 'a login'}; add a listener with ${protocol} there, or remove that setting.`,
  );
}

/**
 * Whether a supported security setting is unused, because this broker has no listener or authorizer that it applies to.
 */
export function isUnusedSecuritySetting(
  name: string,
  listeners: ListenerConfig[],
  hasAuthorizer: boolean,
): boolean {
  if (!isSupportedSecuritySetting(name)) return false;
  const plain = stripListenerPrefix(name);
  if (!/^(ssl|sasl|connections?)\./.test(plain)) return !hasAuthorizer;
  const isTlsSetting = plain.startsWith('ssl.');
  return !listeners.some(({ name: listenerName, tls, sasl }) => {
    if (!(isTlsSetting ? tls : sasl)) return false;
    const mechanisms = isTlsSetting ? [] : (sasl?.mechanisms ?? []);
    const mechanismParts = ['', ...mechanisms.flatMap((mechanism) => mechanismPrefixes(mechanism.name))];
    const prefixes = listenerPrefixes(listenerName).flatMap((prefix) =>
      mechanismParts.map((part) => prefix + part),
    );
    return ['', ...prefixes].some((prefix) => prefix + plain === name);
  });
}

/**
 * Warns about dynamic security settings in a directory that Kafka wrote. Kafka would apply them over the static
 * settings, but Ottla does not.
 */
export function dynamicSecurityWarnings({ cluster, own }: DynamicSettings): string[] {
  const names = [...new Set([...cluster.keys(), ...own.keys()])].filter(isSupportedSecuritySetting).sort();
  if (names.length === 0) return [];
  return [
    `The data directory holds security settings that Ottla does not read from there: ${escapeControls(names.join(', '))}; set them at the start.`,
  ];
}
