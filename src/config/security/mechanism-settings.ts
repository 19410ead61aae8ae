import { brokerDefinition } from '../broker-settings.ts';
import type { ListenerSettings } from '../listener-settings.ts';
import { type Setting, highestRanked } from '../settings.ts';
import { unmetExpectation } from '../values.ts';
import { badSetting } from '../errors.ts';
import { quote } from '../../host/wording.ts';

/**
 * Returns the prefixes of a mechanism's settings. In the name of an environment variable, `SCRAM_SHA_256` is read as
 * `scram.sha.256`.
 */
export function mechanismPrefixes(mechanism: string): string[] {
  const name = mechanism.toLowerCase();
  return [`${name}.`, `${name.replaceAll('-', '.')}.`];
}

/**
 * The settings that apply to one SASL mechanism of a listener. `listener.name.<listener>.<mechanism>.x` takes
 * precedence over `listener.name.<listener>.x` and `x`.
 */
export class MechanismSettings {
  readonly name: string;
  readonly listener: ListenerSettings;

  constructor(name: string, listener: ListenerSettings) {
    this.name = name;
    this.listener = listener;
  }

  /** Returns a setting's name with the listener's and the mechanism's prefix, for use in messages. */
  prefixedName(name: string): string {
    return `listener.name.${this.listener.name}.${this.name}.`.toLowerCase() + name;
  }

  /** Returns the setting only if it was set with this mechanism's prefix and is not blank. */
  prefixed(name: string): Setting | undefined {
    const setting = highestRanked(
      mechanismPrefixes(this.name).map((prefix) => this.listener.prefixed(prefix + name)),
    );
    return setting?.text.trim() ? setting : undefined;
  }

  label(name: string): string {
    return this.prefixed(name)?.label ?? this.listener.label(name);
  }

  text(name: string): string | undefined {
    return this.prefixed(name)?.text.trim() ?? this.listener.text(name);
  }

  /** Returns the validated value, or Kafka's default if the setting is unset. */
  value(name: string): string {
    return checkedValue(name, this.text(name), this.label(name));
  }
}

export function checkedValue(name: string, text: string | undefined, label: string): string {
  const definition = brokerDefinition(name);
  if (text === undefined) return definition?.defaultText ?? '';
  const expected = definition && unmetExpectation(definition, text);
  if (expected !== undefined) throw badSetting(`${label} cannot be ${quote(text)}; use ${expected}.`);
  return text;
}
