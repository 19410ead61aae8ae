import { brokerDefinition } from '../broker-settings.ts';
import type { ListenerSettings } from '../listener-settings.ts';
import { type Setting, strongest } from '../settings.ts';
import { unmetExpectation } from '../values.ts';
import { badSetting } from '../errors.ts';
import { quote } from '../../host/wording.ts';

/** A variable's `SCRAM_SHA_256` arrives with dots. */
export function mechanismPrefixesOf(mechanism: string): string[] {
  const name = mechanism.toLowerCase();
  return [`${name}.`, `${name.replaceAll('-', '.')}.`];
}

/** The settings as one SASL mechanism of a listener sees them: `listener.name.<listener>.<mechanism>.x` outranks the rest. */
export class MechanismSettings {
  readonly name: string;
  readonly listener: ListenerSettings;

  constructor(name: string, listener: ListenerSettings) {
    this.name = name;
    this.listener = listener;
  }

  /** The full name of the mechanism's own setting, for messages. */
  spell(name: string): string {
    return `listener.name.${this.listener.name}.${this.name}.`.toLowerCase() + name;
  }

  /** Undefined also when it is blank. */
  own(name: string): Setting | undefined {
    const setting = strongest(
      mechanismPrefixesOf(this.name).map((prefix) => this.listener.own(prefix + name)),
    );
    return setting?.text.trim() ? setting : undefined;
  }

  label(name: string): string {
    return this.own(name)?.label ?? this.listener.label(name);
  }

  text(name: string): string | undefined {
    return this.own(name)?.text.trim() ?? this.listener.text(name);
  }

  /** Checked, and with Kafka's default. */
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
