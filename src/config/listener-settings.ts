import { type Setting, type Settings, highestRanked } from './settings.ts';
import { splitList } from './values.ts';

/** The security protocols, in the order of their ids on the wire. */
export const PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'] as const;
export type SecurityProtocol = (typeof PROTOCOLS)[number];

/**
 * Returns the prefixes of a listener's own settings. In an environment variable, an `_` in the listener's name looks
 * like a `.`, so both spellings match.
 */
export function listenerPrefixes(listenerName: string): string[] {
  const name = listenerName.toLowerCase();
  return [name, name.replaceAll('_', '.')].map((each) => `listener.name.${each}.`);
}

/** The settings that apply to one listener, where `listener.name.<listener>.x` takes precedence over `x`. */
export class ListenerSettings {
  readonly name: string;
  readonly protocol: SecurityProtocol;
  readonly #settings: Settings;

  constructor(name: string, protocol: SecurityProtocol, settings: Settings) {
    this.name = name;
    this.protocol = protocol;
    this.#settings = settings;
  }

  get hasTls(): boolean {
    return this.protocol.endsWith('SSL');
  }

  get hasSasl(): boolean {
    return this.protocol.startsWith('SASL');
  }

  /** Returns the setting only if it was set with this listener's prefix. */
  prefixed(name: string): Setting | undefined {
    return highestRanked(listenerPrefixes(this.name).map((prefix) => this.#settings.get(prefix + name)));
  }

  get(name: string): Setting | undefined {
    return this.prefixed(name) ?? this.#settings.get(name);
  }

  /** Returns the trimmed value, or undefined if the setting is unset or blank. */
  text(name: string): string | undefined {
    return this.get(name)?.text.trim() || undefined;
  }

  list(name: string): string[] {
    return splitList(this.text(name) ?? '');
  }

  label(name: string): string {
    return this.get(name)?.label ?? name;
  }
}
