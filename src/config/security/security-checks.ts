/** What keeps a security setting from being silently without effect. */
import type { ListenerConfig, StoredSettings } from '../broker-config.ts';
import { isHonouredSecurity, withoutListener } from '../broker-settings.ts';
import type { SecurityInput } from './input.ts';
import { javaProperty } from './jaas-file.ts';
import { prefixesOf } from '../listener-settings.ts';
import { mechanismPrefixesOf } from './mechanism-settings.ts';
import type { Settings } from '../settings.ts';
import { badSetting, unsupportedSetting } from '../errors.ts';
import { escapeControls, quote } from '../../host/wording.ts';

/** Kafka fills in `${provider:...}` from its `config.providers`. Gives a sentence for each setting that counts on that. */
export function placeholderProblems(settings: Settings, isRead: (name: string) => boolean): string[] {
  const providers = settings.list('config.providers');
  return settings.all().flatMap(({ name, text, label }) => {
    const provider = providers.find((each) => text.includes(`\${${each}:`));
    if (provider === undefined || !isRead(name)) return [];
    return `${label} has a placeholder for the provider ${quote(provider)} of config.providers, which Ottla cannot run; write the value in its place.`;
  });
}

/** Taken as it stands, one would be a password that anyone can guess, or a super user who is nobody. */
export function refusePlaceholders(settings: Settings, isRead: (name: string) => boolean): void {
  const [problem] = placeholderProblems(settings, isRead);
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
    `KAFKA_OPTS sets ${property}, and Ottla would let a revoked certificate in on listener ${listener.name}; remove it, and deny such users by ACLs.`,
  );
}

/** Settings can name an open listener beside the one that `users` guards. */
export function openListenerWarnings({ users }: SecurityInput, listeners: ListenerConfig[]): string[] {
  return (users ? listeners.filter(isOpen) : []).map(
    ({ name }) =>
      `Users are given, but listener ${name} asks for no login, so anyone gets in there; give it SASL, or remove it.`,
  );
}

export function isOpen({ sasl, tls }: ListenerConfig): boolean {
  return !sasl && tls?.clientAuth !== 'required';
}

/** `tls` and `users` choose the protocol only of a listener that no setting names. */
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
    `${lacksTls ? 'TLS is asked for' : 'Users are given'}, but ${label} has no listener with ${lacksTls ? 'TLS' : 'a login'}; give it one that is ${protocol}, or remove it.`,
  );
}

/** Whether a security setting that Ottla honours has nothing to act on in this broker. */
export function isIdleSecurity(name: string, listeners: ListenerConfig[], hasAuthorizer: boolean): boolean {
  if (!isHonouredSecurity(name)) return false;
  const plain = withoutListener(name);
  if (!/^(ssl|sasl|connections?)\./.test(plain)) return !hasAuthorizer;
  const isOfTls = plain.startsWith('ssl.');
  return !listeners.some(({ name: listenerName, tls, sasl }) => {
    if (!(isOfTls ? tls : sasl)) return false;
    const mechanisms = isOfTls ? [] : (sasl?.mechanisms ?? []);
    const middles = ['', ...mechanisms.flatMap((mechanism) => mechanismPrefixesOf(mechanism.name))];
    const prefixes = prefixesOf(listenerName).flatMap((prefix) => middles.map((middle) => prefix + middle));
    return ['', ...prefixes].some((prefix) => prefix + plain === name);
  });
}

/** Kafka's directory can hold some that were set at run time. Kafka would put them over those of the start. */
export function storedSecurityWarnings({ cluster, own }: StoredSettings): string[] {
  const names = [...new Set([...cluster.keys(), ...own.keys()])].filter(isHonouredSecurity).sort();
  if (names.length === 0) return [];
  return [
    `The data directory holds security settings that Ottla does not read from there: ${escapeControls(names.join(', '))}; set them at the start.`,
  ];
}
