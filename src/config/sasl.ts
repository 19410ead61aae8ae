import type { ListenerSettings } from './listener-settings.ts';
import type { ConfigInput } from './input.ts';
import { unsupportedSetting } from './wording.ts';

export type SaslSettings = object;

export function resolveSasl(
  listener: ListenerSettings,
  _input: ConfigInput,
  _warnings: string[],
): SaslSettings {
  throw unsupportedSetting(
    `Listener ${listener.name} uses ${listener.protocol}, and Ottla has no TLS or SASL yet; remove that listener or make it PLAINTEXT.`,
  );
}
