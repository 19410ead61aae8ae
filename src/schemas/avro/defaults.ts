/** Decides whether a field's default fits its type, as loosely as Confluent does: any string passes for an enum or a fixed. */
import type { Json } from '../json/parse.ts';
import { SCHEMA_LIMITS } from '../limits.ts';
import { JsonNumber } from '../value.ts';
import type { AvroType } from './types.ts';

export function isInteger(json: Json | undefined, bits: 32 | 64): json is JsonNumber {
  if (!(json instanceof JsonNumber) || !/^-?\d{1,19}$/.test(json.text)) return false;
  return json.text.length < 10 || BigInt.asIntN(bits, BigInt(json.text)) === BigInt(json.text);
}

/** The default of bytes or a fixed has one character for each byte. Java takes `?` for a character that is no byte. */
export function asLatin1(text: string): string {
  return text.replace(/[\u0100-\u{10ffff}]/gu, '?');
}

export class DefaultChecker {
  /** Unions of records try one object against many types, and records share defaults, so each pair is decided once. */
  readonly #verdicts = new Map<Json, Map<AvroType, boolean>>();
  readonly #onStep: (type: AvroType, json: Json | undefined) => void;

  /** `onStep` is called before each comparison, and may throw. Some schemas need quadratically many, so it must count them. */
  constructor(onStep: (type: AvroType, json: Json | undefined) => void) {
    this.#onStep = onStep;
  }

  /** A default that leaves out a field takes that field's default. One that does so without end does not fit. */
  fits(type: AvroType, json: Json | undefined, depth = 0): boolean {
    this.#onStep(type, json);
    if (!Array.isArray(json) && !(json instanceof Map)) return this.#decide(type, json, depth);
    if (depth > SCHEMA_LIMITS.depth) return false;
    const verdicts = this.#verdicts.get(json) ?? new Map<AvroType, boolean>();
    this.#verdicts.set(json, verdicts);
    const verdict = verdicts.get(type) ?? this.#decide(type, json, depth);
    verdicts.set(type, verdict);
    return verdict;
  }

  #decide(type: AvroType, json: Json | undefined, depth: number): boolean {
    switch (type.kind) {
      case 'null':
        return json === null;
      case 'boolean':
        return typeof json === 'boolean';
      case 'int':
      case 'long':
        return isInteger(json, type.kind === 'int' ? 32 : 64);
      case 'float':
      case 'double':
        return json instanceof JsonNumber;
      case 'bytes':
      case 'string':
      case 'enum':
      case 'fixed':
        return typeof json === 'string';
      case 'union':
        return type.branches.some((branch) => this.fits(branch, json, depth));
      case 'array':
        return Array.isArray(json) && json.every((item) => this.fits(type.items, item, depth + 1));
      case 'map':
        return (
          json instanceof Map && [...json.values()].every((value) => this.fits(type.values, value, depth + 1))
        );
      case 'record':
        if (!(json instanceof Map)) return false;
        for (const field of type.fields.values()) {
          if (!this.fits(field.type, json.has(field.name) ? json.get(field.name) : field.default, depth + 1))
            return false;
        }
        return true;
    }
  }
}
