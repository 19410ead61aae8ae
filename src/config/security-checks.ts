/** What keeps a security setting from being silently without effect. */
import type { ListenerConfig, StoredSettings } from './broker-config.ts';
import { isHonouredSecurity, withoutListener } from './broker-settings.ts';
import type { ConfigInput } from './input.ts';
import { isUnderListener, ListenerSettings } from './listener-settings.ts';
import type { Settings } from './settings.ts';
import { SECURITY_SETTINGS } from './tables/security.ts';
import { badSetting, escapeControls, quote, unsupportedSetting } from './wording.ts';

/** Each puts other Java code in charge of who gets in, unless it has one of these values. */
const TLS_PLUGINS = {
  'ssl.engine.factory.class': ['org.apache.kafka.common.security.ssl.DefaultSslEngineFactory'],
  'ssl.provider': ['SunJSSE'],
  'ssl.keymanager.algorithm': ['SunX509', 'NewSunX509', 'PKIX'],
  'ssl.trustmanager.algorithm': ['PKIX', 'SunPKIX', 'SunX509', 'X509', 'X.509'],
};
const PLUGINS = {
  'principal.builder.class': [SECURITY_SETTINGS['principal.builder.class'].defaultText],
  'security.providers': [],
};

/** The controller's listener is never bound, so nothing that is set for it matters. */
export function refusePlugins(settings: Settings, listeners: ListenerConfig[], hasAuthorizer: boolean): void {
  for (const { name, protocol, tls } of listeners) {
    if (protocol === 'PLAINTEXT' && !hasAuthorizer) continue;
    const listener = new ListenerSettings(name, protocol, settings);
    const plugins: Record<string, (string | null)[]> = { ...PLUGINS, ...(tls && TLS_PLUGINS) };
    for (const [setting, builtIn] of Object.entries(plugins)) {
      const text = listener.text(setting);
      if (text === undefined || builtIn.some((each) => each?.toLowerCase() === text.toLowerCase())) continue;
      const fix =
        setting === 'principal.builder.class' ? ', and name users with ssl.principal.mapping.rules' : '';
      throw unsupportedSetting(
        `${listener.label(setting)} asks for ${quote(text)}, and Ottla cannot load Java code; remove it${fix}.`,
      );
    }
  }
}

/** `tls` and `users` choose the protocol only of a listener that no setting names. */
export function requireSecuredListener(
  { tls, users }: ConfigInput,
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
  return !listeners.some(
    (listener) =>
      (plain.startsWith('ssl.') ? listener.tls : listener.sasl) &&
      (plain === name || isUnderListener(name, listener.name)),
  );
}

/** Kafka's directory can hold some that were set at run time. Kafka would put them over those of the start. */
export function storedSecurityWarnings({ cluster, own }: StoredSettings): string[] {
  const names = [...new Set([...cluster.keys(), ...own.keys()])].filter(isHonouredSecurity).sort();
  if (names.length === 0) return [];
  return [
    `The data directory holds security settings that Ottla does not read from there: ${escapeControls(names.join(', '))}; set them at the start.`,
  ];
}
