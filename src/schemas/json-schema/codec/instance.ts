/**
 * The value that is being validated, in the form that ajv is given.
 *
 * Ajv knows only doubles. So each number is replaced by a stand-in, which is its index in a table of exact numbers, plus
 * a half if it is not an integer. That is enough for ajv's `type`, and `exact-checks.ts` has the other keywords.
 */
import { type Decimal, toDecimal } from '../../json/decimal.ts';
import type { Json } from '../../json/parse.ts';
import { JsonNumber } from '../../value.ts';

export type Data = null | boolean | number | string | Data[] | { [name: string]: Data };

export class Instance {
  readonly data: Data;
  readonly #numbers: Decimal[] = [];

  constructor(json: Json) {
    this.data = this.#toData(json);
  }

  exact(standIn: number): Decimal {
    return this.#numbers[Math.floor(standIn)]!;
  }

  /** Returns a text that is the same for two values exactly if JSON Schema calls them equal. */
  key(data: Data = this.data): string {
    if (typeof data === 'number') {
      const { sign, digits, exponent } = this.exact(data);
      return `${sign < 0 ? '-' : ''}${digits}e${exponent}`;
    }
    if (typeof data !== 'object' || data === null) return JSON.stringify(data);
    if (Array.isArray(data)) return `[${data.map((item) => this.key(item)).join()}]`;
    const names = Object.keys(data).sort();
    return `{${names.map((name) => `${JSON.stringify(name)}:${this.key(data[name])}`).join()}}`;
  }

  #toData(json: Json): Data {
    if (json instanceof JsonNumber) {
      const number = toDecimal(json.text);
      return this.#numbers.push(number) - (number.exponent < 0n ? 0.5 : 1);
    }
    if (Array.isArray(json)) return json.map((item) => this.#toData(item));
    if (!(json instanceof Map)) return json;
    // Without a prototype, `constructor` and `__proto__` are names like any other.
    const object = Object.create(null) as Record<string, Data>;
    for (const [name, member] of json) object[name] = this.#toData(member);
    return object;
  }
}
