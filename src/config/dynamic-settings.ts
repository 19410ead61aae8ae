/** Decides which broker settings may be changed while the broker runs (KIP-226). */
import { brokerDefinition } from './broker-settings.ts';
import { SUPPORTED_SECURITY_SETTINGS, SECURITY_SETTINGS } from './tables/security.ts';
import { unmetExpectation } from './values.ts';
import { quote } from '../host/wording.ts';

export const MIN_ISR = 'min.insync.replicas';

/**
 * Returns the reason why Ottla cannot apply a dynamic setting that Kafka would apply at once. Such a change is refused
 * and not ignored, because the user relies on its effect.
 */
function unsupportedReason(name: string): string | undefined {
  if (
    Object.hasOwn(SECURITY_SETTINGS, name) ||
    SUPPORTED_SECURITY_SETTINGS.some((pattern) => pattern.test(name))
  )
    return 'Ottla reads its security settings only once; set them at the start';
  if (name === 'listeners' || /^listener\.(name|security)\./.test(name))
    return 'Ottla cannot change a listener while it runs; set its listeners at the start';
  if (name === 'metric.reporters' || name.startsWith('config.providers'))
    return 'Ottla cannot load Java classes; leave it unset';
  if (name === 'cordoned.log.dirs') return 'Ottla cannot cordon a directory; leave it unset';
  return undefined;
}

/**
 * Returns a message with the cause and the fix if the setting cannot be given this value at run time. As in Kafka, an
 * unknown name is accepted, because it may belong to a plugin. The message never contains a secret.
 */
export function dynamicSettingProblem(name: string, text: string): string | undefined {
  const reason = unsupportedReason(name);
  if (reason !== undefined) return `${quote(name)} would have no effect, because ${reason}.`;
  const definition = brokerDefinition(name);
  if (!definition) return undefined;
  if (!definition.dynamic) return `${name} cannot change while the broker runs; set it at the start.`;
  // A dynamic setting overrides the static one, and only a connected client can remove it again.
  if (name === 'max.connections' && Number(text) === 0)
    return 'max.connections of 0 would also block the client that could undo it; use at least 1.';
  const expected = unmetExpectation(definition, text);
  return expected === undefined ? undefined : `${name} cannot be ${quote(text)}; use ${expected}.`;
}
