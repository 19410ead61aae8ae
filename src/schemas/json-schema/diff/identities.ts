import type { Json } from '../../json/parse.ts';
import { printJson } from '../../json/print.ts';
import { JsonNumber } from '../../value.ts';
import { storedText } from '../text.ts';

/**
 * Numbers JSON values, so that two get the same number if they differ at most in the order of their members. As in
 * Confluent's registry, `1` and `1.0` are different values. Each part of a value is read only once.
 */
export class Identities {
  readonly #byText = new Map<string, number>();
  readonly #byValue = new Map<Json, number>();

  of(json: Json): number {
    let identity = this.#byValue.get(json);
    if (identity === undefined) {
      const text = this.#shallowText(json);
      identity = this.#byText.get(text) ?? this.#byText.size;
      this.#byText.set(text, identity);
      this.#byValue.set(json, identity);
    }
    return identity;
  }

  #shallowText(json: Json): string {
    if (Array.isArray(json)) return `[${json.map((item) => this.of(item)).join()}]`;
    if (!(json instanceof Map)) return json instanceof JsonNumber ? storedText(json) : printJson(json);
    return `{${Array.from(json, ([name, member]) => `${this.of(name)}:${this.of(member)}`)
      .sort()
      .join()}}`;
  }
}
