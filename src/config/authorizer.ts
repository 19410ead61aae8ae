import type { Settings } from './settings.ts';
import { unsupportedSetting } from './wording.ts';

export type AuthorizerSettings = object;

/** Undefined when every client may do everything. */
export function resolveAuthorizer(settings: Settings, _warnings: string[]): AuthorizerSettings | undefined {
  if (settings.text('authorizer.class.name') === undefined) return undefined;
  throw unsupportedSetting(
    `${settings.label('authorizer.class.name')} asks for ACLs, which Ottla cannot enforce yet; remove it to let every client in.`,
  );
}
