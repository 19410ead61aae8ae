/** Which broker settings may be set while the broker runs. */
import { brokerDefinition } from './broker-settings.ts';
import { HONOURED_SECURITY, SECURITY_SETTINGS } from './tables/security.ts';
import { unmetExpectation } from './values.ts';
import { quote } from '../host/wording.ts';

export const MIN_ISR = 'min.insync.replicas';

/** Kafka acts on these at once, and whoever sets one relies on that. */
function lackOf(name: string): string | undefined {
  if (Object.hasOwn(SECURITY_SETTINGS, name) || HONOURED_SECURITY.some((pattern) => pattern.test(name)))
    return 'Ottla reads its security settings only once; set them at the start';
  if (name === 'listeners' || /^listener\.(name|security)\./.test(name))
    return 'Ottla cannot change a listener while it runs; set its listeners at the start';
  if (name === 'metric.reporters' || name.startsWith('config.providers'))
    return 'Ottla cannot load Java classes; leave it unset';
  if (name === 'cordoned.log.dirs') return 'Ottla cannot cordon a directory; leave it unset';
  return undefined;
}

/**
 * Why a setting cannot have this value at run time, with the fix, or undefined if it can. As in Kafka, a name that
 * means nothing is taken for a plugin's. No secret reaches the message.
 */
export function dynamicSettingProblem(name: string, text: string): string | undefined {
  const lack = lackOf(name);
  if (lack !== undefined) return `${quote(name)} would have no effect, because ${lack}.`;
  const definition = brokerDefinition(name);
  if (!definition) return undefined;
  if (!definition.dynamic) return `${name} cannot change while the broker runs; set it at the start.`;
  // A stored setting outranks those of the start, and only a client can remove it.
  if (name === 'max.connections' && Number(text) === 0)
    return 'max.connections of 0 would keep out the client that could undo it; use at least 1.';
  const expected = unmetExpectation(definition, text);
  return expected === undefined ? undefined : `${name} cannot be ${quote(text)}; use ${expected}.`;
}
