/** The JSON of one Avro schema, with the checks of its members. Each error names the line of the object that has the fault. */
import { quote } from '../../host/wording.ts';
import { SchemaError } from '../format.ts';
import { type Json, type JsonObject, JsonSyntaxError, parseJson } from '../json/parse.ts';
import type { Attributes } from './types.ts';
import { describeJson } from './wording.ts';

const NAME = /^[A-Za-z_]\w*$/;

/** The innermost object or array around a value. A schema that is only a string has none. */
export type Place = JsonObject | Json[] | undefined;

/** A member that should be a string, and is not, counts as absent. */
export function optionalString(object: JsonObject, member: string): string | undefined {
  const json = object.get(member);
  return typeof json === 'string' ? json : undefined;
}

export function attributesOf(object: JsonObject, reserved: readonly string[]): Attributes {
  return new Map([...object].filter(([name]) => !reserved.includes(name)));
}

export class Source {
  readonly json: Json;
  /** Whether the schema is being registered. Only then are its names and defaults checked. */
  readonly isNew: boolean;
  readonly #lines = new WeakMap<object, number>();

  constructor(text: string, isNew: boolean) {
    this.isNew = isNew;
    try {
      this.json = parseJson(text, { allowsComments: true, lines: this.#lines });
    } catch (error) {
      throw error instanceof JsonSyntaxError ? new SchemaError(error.message) : error;
    }
  }

  error(place: Place, cause: string): SchemaError {
    return new SchemaError(`line ${(place && this.#lines.get(place)) ?? 1}: ${cause}`);
  }

  /** `owner` says what the object is, such as `the record "Order"`. */
  wrongMember(object: JsonObject, owner: string, member: string, expected: string): SchemaError {
    const found = object.has(member) ? `, but it is ${describeJson(object.get(member))}` : '';
    return this.error(object, `${owner} needs "${member}", which is ${expected}${found}`);
  }

  string(object: JsonObject, owner: string, member: string): string {
    const text = optionalString(object, member);
    if (text === undefined) throw this.wrongMember(object, owner, member, 'a string');
    return text;
  }

  strings(object: JsonObject, owner: string, member: string): string[] {
    const json = object.get(member);
    if (!Array.isArray(json)) throw this.wrongMember(object, owner, member, 'an array of strings');
    if (json.every((item) => typeof item === 'string')) return json;
    const other = describeJson(json.find((item) => typeof item !== 'string'));
    throw this.error(json, `the ${member} of ${owner} must be strings, but one is ${other}`);
  }

  aliases(object: JsonObject, owner: string): string[] {
    return object.has('aliases') ? [...new Set(this.strings(object, owner, 'aliases'))] : [];
  }

  /** `what` says what the name is for, such as `field name`. */
  checkName(place: Place, what: string, name: string, parts = [name]): void {
    if (!this.isNew || parts.every((part) => NAME.test(part))) return;
    const rule = 'a name has only A-Z, a-z, 0-9 and "_", and does not begin with a digit';
    throw this.error(place, `${quote(name)} is not a valid ${what}: ${rule}`);
  }
}
