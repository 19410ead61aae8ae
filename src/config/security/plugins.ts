/** Refuses settings that name Java security plugins. Ottla cannot load them, and ignoring one could let anyone in. */
import { quote } from '../../host/wording.ts';
import { unsupportedSetting } from '../errors.ts';
import { ListenerSettings, type SecurityProtocol } from '../listener-settings.ts';
import type { Settings } from '../settings.ts';
import { SECURITY_SETTINGS } from '../tables/security.ts';

/** Each of these settings gives other Java code control over authentication, unless it has one of the listed values. */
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

/** Checks the listeners that the broker binds or connects to. The settings of any other listener do not matter. */
export function refusePlugins(
  settings: Settings,
  listeners: { name: string; protocol: SecurityProtocol }[],
  hasAuthorizer: boolean,
): void {
  for (const { name, protocol } of listeners) {
    if (protocol === 'PLAINTEXT' && !hasAuthorizer) continue;
    const listener = new ListenerSettings(name, protocol, settings);
    const plugins: Record<string, (string | null)[]> = { ...PLUGINS, ...(listener.hasTls && TLS_PLUGINS) };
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
