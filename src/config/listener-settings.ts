import { type Setting, type Settings, strongest } from './settings.ts';
import { splitList } from './values.ts';

/** In the order of their numbers on the wire. */
export const PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'] as const;
export type SecurityProtocol = (typeof PROTOCOLS)[number];

/** A variable cannot spell `_` apart from `.`, so either matches in the listener's name. */
export function prefixesOf(listenerName: string): string[] {
  const name = listenerName.toLowerCase();
  return [name, name.replaceAll('_', '.')].map((each) => `listener.name.${each}.`);
}

/** The settings as one listener sees them: `listener.name.<its name>.x` outranks `x`. */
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

  /** Only the listener's own. */
  own(name: string): Setting | undefined {
    return strongest(prefixesOf(this.name).map((prefix) => this.#settings.get(prefix + name)));
  }

  get(name: string): Setting | undefined {
    return this.own(name) ?? this.#settings.get(name);
  }

  /** Undefined also when it is blank. */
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
