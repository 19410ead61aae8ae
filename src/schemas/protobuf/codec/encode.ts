/** Encodes a message as protoc's code does: fields in the order of their numbers, and no default of a field without presence. */
import { types } from 'node:util';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { closestName, quote } from '../../../host/wording.ts';
import { ValueError } from '../../format.ts';
import { parseDecimal, unscaledAt } from '../../decimals.ts';
import { exactDigits, isNumeric, isObject, mismatch, toBytes, toFloatingPoint } from '../../input.ts';
import { Walk } from '../../walk.ts';
import type { Scalar } from '../scalars.ts';
import { type EnumLayout, type FieldLayout, isMessage, type MessageLayout } from './layout.ts';
import { JSON_VALUE } from './well-known.ts';

type ScalarValue = boolean | number | bigint | string | Uint8Array;

function suggestion(name: string, known: Iterable<string>): string {
  const closest = closestName(name, known);
  return closest === undefined ? '' : `; did you mean ${quote(closest)}?`;
}

function toEnumNumber(type: EnumLayout, value: unknown): ScalarValue {
  if (typeof value !== 'string') return toScalar('int32', value);
  const number = type.numbers.get(value);
  if (number !== undefined) return number;
  throw new ValueError(
    `the enum ${type.fullName} has no value ${quote(value)}${suggestion(value, type.numbers.keys())}`,
  );
}

function toText(value: unknown): string {
  if (typeof value !== 'string') throw mismatch('a string', value);
  if (!value.isWellFormed())
    throw new ValueError('the string has half of a surrogate pair, which UTF-8 cannot hold');
  return value;
}

/** Protobuf's JSON mapping lets any integer be a string of digits, and a map's keys always are. */
function toInteger(type: Scalar, value: unknown): bigint {
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  const digits = isNumeric(value)
    ? exactDigits(value)
    : typeof value === 'string' && /^-?\d+$/.test(value) && value;
  const integer = digits && /\d$/.test(digits) ? unscaledAt(parseDecimal(digits), 0) : undefined;
  if (integer === undefined) throw mismatch(`a whole number (${type})`, value);
  return integer;
}

function toScalar(type: Scalar | EnumLayout, value: unknown): ScalarValue {
  if (typeof type !== 'string') return toEnumNumber(type, value);
  if (type === 'string') return toText(value);
  if (type === 'bytes') return toBytes(value);
  if (type === 'float' || type === 'double') return toFloatingPoint(value, type);
  if (type === 'bool') {
    if (typeof value !== 'boolean') throw mismatch('true or false', value);
    return value;
  }
  const integer = toInteger(type, value);
  const bits = type.endsWith('64') ? 64 : 32;
  const isUnsigned = type.startsWith('uint') || type.startsWith('fixed');
  if (integer !== (isUnsigned ? BigInt.asUintN(bits, integer) : BigInt.asIntN(bits, integer))) {
    throw new ValueError(`${integer} is out of the range of ${type}`);
  }
  return bits === 64 ? integer : Number(integer);
}

/** Negative zero is not a default, because its bits are not all zero. */
function isDefault(value: ScalarValue): boolean {
  if (typeof value === 'object') return value.length === 0;
  return Object.is(value, 0) || value === 0n || value === '' || value === false;
}

class Encoder {
  readonly writer = new BinaryWriter();
  readonly walk = new Walk();

  message(layout: MessageLayout, value: unknown): void {
    const given = this.#givenFields(layout, layout.wellKnown ? layout.wellKnown.toFields(value) : value);
    const missing = layout.required.find((field) => !given.has(field));
    if (missing) {
      this.walk.enter(missing.name);
      throw new ValueError('this required field is missing');
    }
    for (const [field, member] of [...given].sort(([a], [b]) => a.number - b.number)) {
      this.#at(field.name, () => this.#field(field, member));
    }
  }

  #at(step: string | number, write: () => void): void {
    this.walk.enter(step);
    write();
    this.walk.leave();
  }

  #givenFields(layout: MessageLayout, value: unknown): Map<FieldLayout, unknown> {
    if (!isObject(value)) throw mismatch(`an object for the message ${layout.fullName}`, value);
    const given = new Map<FieldLayout, unknown>();
    const oneofMembers = new Map<string, string>();
    for (const [name, member] of Object.entries(value)) {
      if (member === undefined) continue;
      const field = layout.byName.get(name);
      if (!field) {
        throw new ValueError(
          `${layout.fullName} has no field ${quote(name)}${suggestion(name, layout.byName.keys())}`,
        );
      }
      // Null means that a field is not set, except in a field that holds JSON.
      const holdsNull =
        field.shape !== 'repeated' && isMessage(field.type) && field.type.fullName === JSON_VALUE;
      if (member === null && !holdsNull) continue;
      if (given.has(field))
        throw new ValueError(`${quote(field.name)} is given twice, once by its JSON name`);
      given.set(field, member);
      if (field.oneof === undefined) continue;
      const other = oneofMembers.get(field.oneof);
      if (other !== undefined) {
        throw new ValueError(
          `only one of ${quote(other)} and ${quote(name)} can be set, as they share the oneof ${field.oneof}`,
        );
      }
      oneofMembers.set(field.oneof, name);
    }
    return given;
  }

  #field(field: FieldLayout, value: unknown): void {
    if (field.shape === 'map') return this.#map(field, value);
    if (field.shape !== 'repeated') return this.#tagged(field, value);
    if (!Array.isArray(value)) throw mismatch('an array', value);
    if (value.length === 0) return;
    if (field.isPacked) this.writer.tag(field.number, WireType.LengthDelimited).fork();
    for (const [index, item] of value.entries()) {
      this.#at(index, () => {
        if (!field.isPacked || isMessage(field.type)) this.#tagged(field, item);
        else this.#scalar(field.type, toScalar(field.type, item));
      });
    }
    if (field.isPacked) this.writer.join();
  }

  #map(field: FieldLayout, map: unknown): void {
    const [keyField, valueField] = (field.type as MessageLayout).fields as [FieldLayout, FieldLayout];
    if (!types.isMap(map) && !isObject(map)) throw mismatch('an object or a Map', map);
    for (const [key, value] of types.isMap(map) ? map : Object.entries(map)) {
      if (value === undefined) continue;
      this.#at(String(key), () => {
        this.writer.tag(field.number, WireType.LengthDelimited).fork();
        // An object's keys are strings, whatever the map's key type is.
        const isBoolText = keyField.type === 'bool' && (key === 'true' || key === 'false');
        this.#tagged(keyField, isBoolText ? key === 'true' : key);
        this.#tagged(valueField, value);
        this.writer.join();
      });
    }
  }

  #tagged({ number, type, wireType, shape }: FieldLayout, value: unknown): void {
    if (isMessage(type)) {
      this.writer.tag(number, wireType);
      if (wireType !== WireType.StartGroup) this.writer.fork();
      this.message(type, value);
      if (wireType === WireType.StartGroup) this.writer.tag(number, WireType.EndGroup);
      else this.writer.join();
      return;
    }
    const scalar = toScalar(type, value);
    if (shape === 'implicit' && isDefault(scalar)) return;
    this.writer.tag(number, wireType);
    this.#scalar(type, scalar);
  }

  #scalar(type: Scalar | EnumLayout, value: ScalarValue): void {
    this.writer[typeof type === 'string' ? type : 'int32'](value as never);
  }
}

/** Throws ValueError. */
export function encodeMessage(layout: MessageLayout, value: unknown): Uint8Array {
  const encoder = new Encoder();
  encoder.walk.run(() => encoder.message(layout, value));
  return encoder.writer.finish();
}
