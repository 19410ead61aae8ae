/** Encodes a value in Avro's binary encoding, and refuses whatever it would have to round, cut or drop. */
import { types } from 'node:util';
import { closestName, count, quote } from '../../../host/wording.ts';
import { parseDecimal, unscaledAt } from '../../decimals.ts';
import { ValueError } from '../../format.ts';
import {
  describeValue,
  DIGITS,
  exactDigits,
  isObject,
  memberNames,
  mismatch,
  toBytes,
  toFloatingPoint,
} from '../../input.ts';
import type { Json } from '../../json/parse.ts';
import { JsonNumber } from '../../value.ts';
import { Walk } from '../../walk.ts';
import { asLatin1, DefaultChecker } from '../defaults.ts';
import {
  type AvroType,
  type EnumType,
  type Field,
  type RecordType,
  typeName,
  type UnionType,
} from '../types.ts';
import { listNames } from '../wording.ts';
import { BinaryWriter, type Integer, narrowed } from './binary.ts';
import { bytesConversion, integerConversion } from './logical-values.ts';
import { chooseBranch } from './unions.ts';

function toInteger(value: unknown, kind: 'int' | 'long'): Integer {
  if (typeof value === 'number' && (kind === 'int' ? (value | 0) === value : Number.isSafeInteger(value)))
    return value;
  let integer: bigint | undefined;
  if (typeof value === 'bigint') integer = value;
  else if (kind === 'long' && typeof value === 'string' && DIGITS.test(value))
    integer = parseDecimal(value).unscaled;
  else if (value instanceof JsonNumber) integer = unscaledAt(parseDecimal(value.text), 0);
  else if (typeof value === 'number' && Number.isInteger(value)) integer = BigInt(value);
  if (integer === undefined) throw mismatch(`a whole number (${kind})`, value);
  const bits = kind === 'int' ? 32 : 64;
  if (BigInt.asIntN(bits, integer) !== integer) {
    throw new ValueError(`${describeValue(value)} does not fit the ${bits} bits of the type ${kind}`);
  }
  return typeof value === 'number' ? BigInt(exactDigits(value)) : narrowed(integer);
}

class Encoder {
  readonly #writer: BinaryWriter;
  readonly #walk: Walk;
  readonly #defaultChecker = new DefaultChecker(() => this.#walk.count(1));
  readonly #defaults = new Map<Field, unknown>();

  constructor(writer: BinaryWriter, walk: Walk) {
    this.#writer = writer;
    this.#walk = walk;
  }

  value(type: AvroType, value: unknown): void {
    const writer = this.#writer;
    switch (type.kind) {
      case 'null':
        if (value !== null) throw mismatch('null', value);
        return;
      case 'boolean':
        if (typeof value !== 'boolean') throw mismatch('true or false', value);
        return writer.byte(Number(value));
      case 'int':
      case 'long':
        return writer.long(toInteger(integerConversion(type)?.store(value) ?? value, type.kind));
      case 'float':
      case 'double':
        return writer[type.kind](toFloatingPoint(value, type.kind));
      case 'bytes':
      case 'fixed': {
        const bytes = toBytes(bytesConversion(type)?.store(value) ?? value);
        if (type.kind !== 'fixed') return writer.bytes(bytes);
        if (bytes.length !== type.size) throw mismatch(`exactly ${count(type.size, 'byte')}`, bytes);
        return writer.fixed(bytes);
      }
      case 'string':
        if (typeof value !== 'string') throw mismatch('a string', value);
        return writer.string(value);
      case 'enum':
        return this.#symbol(type, value);
      case 'array':
        return this.#array(type.items, value);
      case 'map':
        return this.#map(type.values, value);
      case 'record':
        return this.#record(type, value);
      case 'union':
        return this.#union(type, value);
    }
  }

  #child(step: string | number, type: AvroType, value: unknown): void {
    this.#walk.enter(step);
    this.value(type, value);
    this.#walk.leave();
  }

  #symbol({ symbols, indexes }: EnumType, value: unknown): void {
    const index = typeof value === 'string' ? indexes.get(value) : undefined;
    if (index === undefined) throw mismatch(`one of the symbols ${listNames(symbols)}`, value);
    this.#writer.long(index);
  }

  /** Writes all items as one block, and then the empty block that ends them. */
  #block(length: number, writeItem: (index: number) => void): void {
    this.#walk.count(length);
    if (length > 0) this.#writer.long(length);
    for (let index = 0; index < length; index++) writeItem(index);
    this.#writer.long(0);
  }

  #array(items: AvroType, value: unknown): void {
    if (!Array.isArray(value)) throw mismatch('an array', value);
    this.#block(value.length, (index) => this.#child(index, items, value[index]));
  }

  #map(values: AvroType, value: unknown): void {
    if (!isObject(value) && !types.isMap(value)) throw mismatch('an object or a Map', value);
    const entries = isObject(value) ? memberNames(value).map((key) => [key, value[key]]) : [...value];
    this.#block(entries.length, (index) => {
      const [key, member] = entries[index]!;
      if (typeof key !== 'string') throw mismatch('a string as the key of a map', key);
      this.#writer.string(key);
      this.#child(key, values, member);
    });
  }

  #record({ fullName, fields }: RecordType, value: unknown): void {
    if (!isObject(value)) throw mismatch(`an object for the record ${quote(fullName)}`, value);
    const unknown = memberNames(value).find((name) => !fields.has(name));
    if (unknown !== undefined) {
      const meant = unknown.length < 50 ? closestName(unknown, fields.keys()) : undefined;
      const hint =
        meant === undefined
          ? `its fields are ${listNames([...fields.keys()])}`
          : `did you mean ${quote(meant)}?`;
      throw new ValueError(`the record ${quote(fullName)} has no field ${quote(unknown)}; ${hint}`);
    }
    this.#walk.count(fields.size);
    for (const field of fields.values()) {
      const member = Object.hasOwn(value, field.name) ? value[field.name] : undefined;
      this.#walk.enter(field.name);
      this.value(field.type, member === undefined ? this.#defaultOf(field) : member);
      this.#walk.leave();
    }
  }

  #union(union: UnionType, value: unknown): void {
    const { branches } = union;
    const choice = chooseBranch(union, value, this.#walk);
    if (!choice)
      throw mismatch(`a value for one of the branches ${listNames(branches.map(typeName))}`, value);
    this.#writer.long(choice.index);
    this.value(branches[choice.index]!, choice.value);
  }

  #defaultOf(field: Field): unknown {
    if (this.#defaults.has(field)) return this.#defaults.get(field);
    if (field.default === undefined) throw new ValueError('the field is missing, and has no default');
    if (!this.#defaultChecker.fits(field.type, field.default)) {
      throw new ValueError('the field is missing, and its default does not fit its type');
    }
    return this.#defaults.set(field, this.#fromDefault(field.type, field.default)).get(field);
  }

  /** Converts a default that fits its type. A union's default is never wrapped, and belongs to the first branch that it fits. */
  #fromDefault(type: AvroType, json: Json): unknown {
    if (type.kind === 'union') {
      const branch = type.branches.find((candidate) => this.#defaultChecker.fits(candidate, json))!;
      return { [typeName(branch)]: this.#fromDefault(branch, json) };
    }
    if (type.kind === 'array') return (json as Json[]).map((item) => this.#fromDefault(type.items, item));
    if (type.kind === 'map' || type.kind === 'record') {
      const members = [...(json as Map<string, Json>)].flatMap(([name, member]) => {
        const memberType = type.kind === 'map' ? type.values : type.fields.get(name)?.type;
        return memberType ? [[name, this.#fromDefault(memberType, member)] as const] : [];
      });
      return Object.fromEntries(members);
    }
    if (type.kind === 'bytes' || type.kind === 'fixed')
      return Buffer.from(asLatin1(json as string), 'latin1');
    if (!(json instanceof JsonNumber)) return json;
    return type.kind === 'int' || type.kind === 'long' ? BigInt(json.text) : Number(json.text);
  }
}

/** Throws ValueError. */
export function encode(type: AvroType, value: unknown): Buffer {
  const writer = new BinaryWriter();
  const walk = new Walk();
  walk.run(() => new Encoder(writer, walk).value(type, value));
  return writer.finish();
}
