/** Decodes Avro's binary encoding by the schema that wrote it. */
import { isUtf8 } from 'node:buffer';
import { count, quote } from '../../../host/wording.ts';
import { shortestFloat } from '../../floats.ts';
import { ValueError } from '../../format.ts';
import { parseValue, printValue } from '../../json/values.ts';
import { SURCHARGES } from '../../limits.ts';
import { type Members, setMember, type Value } from '../../value.ts';
import { Walk } from '../../walk.ts';
import { type AvroType, type EnumType, type RecordType, typeName, type UnionType } from '../types.ts';
import { BinaryReader } from './binary.ts';
import { bytesConversion, integerConversion } from './logical-values.ts';
import { chooseBranch } from './unions.ts';

/** The values of a wider union are always wrapped, because comparing each with every branch would take too long. */
const MAX_BARE_BRANCHES = 32;

/** Whether the bare value goes to the same branch, both as it is and after a round trip through JSON text. */
function findsItsBranch(union: UnionType, index: number, value: Value, walk: Walk): boolean {
  const returns = (form: Value): boolean => {
    const choice = chooseBranch(union, form, walk);
    return choice?.index === index && Object.is(choice.value, form);
  };
  if (!returns(value)) return false;
  if (Buffer.isBuffer(value)) return returns(value.toString('base64'));
  const changesInJson = typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER);
  return !changesInJson || returns(parseValue(printValue(value)));
}

/** Whether the value encodes to the same branch without a wrapper. */
function canBeBare(union: UnionType, index: number, value: Value, walk: Walk): boolean {
  if (value === null) return true;
  if (union.branches.length > MAX_BARE_BRANCHES) return false;
  const isOnlyBranch = union.branches.length === (union.indexes.has('null') ? 2 : 1);
  if (!isOnlyBranch && !findsItsBranch(union, index, value, walk)) return false;
  const { kind } = union.branches[index]!;
  if (kind !== 'record' && kind !== 'map') return true;
  // An object whose only member is named like a branch might pass for a wrapper once that member has changed in JSON.
  const names = Object.keys(value);
  return names.length !== 1 || !union.indexes.has(names[0]!);
}

class Decoder {
  readonly #reader: BinaryReader;
  readonly #walk: Walk;

  constructor(reader: BinaryReader, walk: Walk) {
    this.#reader = reader;
    this.#walk = walk;
  }

  value(type: AvroType): Value {
    const reader = this.#reader;
    switch (type.kind) {
      case 'null':
        return null;
      case 'boolean': {
        const byte = reader.byte();
        if (byte > 1) throw new ValueError(`a boolean is the byte 0 or 1, but this one is ${byte}`);
        return byte === 1;
      }
      case 'int':
      case 'long': {
        const integer = type.kind === 'int' ? reader.int() : reader.long();
        const shown = integerConversion(type)?.show(integer);
        return typeof shown === 'string' ? this.#walk.countConverted(shown) : integer;
      }
      case 'float':
        this.#walk.count(SURCHARGES.float);
        return shortestFloat(reader.float());
      case 'double':
        return reader.double();
      case 'bytes':
      case 'fixed': {
        const bytes = type.kind === 'fixed' ? reader.fixed(type.size) : reader.bytes();
        const shown = bytesConversion(type)?.show(bytes);
        if (typeof shown === 'string') return this.#walk.countConverted(shown);
        this.#walk.count(SURCHARGES.bytes);
        return Buffer.from(bytes);
      }
      case 'string':
        return this.#string();
      case 'enum':
        return this.#symbol(type);
      case 'array':
        return this.#array(type.items);
      case 'map':
        return this.#map(type.values);
      case 'record':
        return this.#record(type);
      case 'union':
        return this.#union(type);
    }
  }

  #child(step: string | number, type: AvroType): Value {
    this.#walk.enter(step);
    const value = this.value(type);
    this.#walk.leave();
    return value;
  }

  #string(): string {
    const bytes = this.#reader.bytes();
    const text = bytes.toString();
    if (text.includes('\ufffd') && !isUtf8(bytes)) throw new ValueError('a string is not valid UTF-8');
    return text;
  }

  #symbol({ fullName, symbols }: EnumType): string {
    const index = this.#reader.int();
    const symbol = symbols[index];
    if (symbol === undefined)
      throw new ValueError(`the enum ${quote(fullName)} has no symbol at index ${index}`);
    return this.#walk.countText(symbol);
  }

  /**
   * Arrays and maps come in blocks, and an empty block ends them. A block opens with its number of items. If that is negated,
   * the block's size in bytes follows. The items are counted against the limit before any of them is read.
   */
  #blockLength(): number {
    const signed = Number(this.#reader.long());
    if (signed < 0) this.#reader.long();
    this.#walk.count(Math.abs(signed));
    return Math.abs(signed);
  }

  #array(items: AvroType): Value[] {
    this.#walk.count(SURCHARGES.container);
    const array: Value[] = [];
    for (let left = this.#blockLength(); left > 0; left = left - 1 || this.#blockLength()) {
      array.push(this.#child(array.length, items));
    }
    return array;
  }

  #map(values: AvroType): Members {
    this.#walk.count(SURCHARGES.container);
    const map: Members = {};
    for (let left = this.#blockLength(); left > 0; left = left - 1 || this.#blockLength()) {
      this.#walk.count(SURCHARGES.entry);
      const key = this.#string();
      setMember(map, key, this.#child(key, values));
    }
    return map;
  }

  #record({ fields }: RecordType): Members {
    this.#walk.count(SURCHARGES.container + fields.size);
    const record: Members = {};
    for (const { name, type } of fields.values())
      setMember(record, this.#walk.countText(name), this.#child(name, type));
    return record;
  }

  #union(union: UnionType): Value {
    const index = this.#reader.int();
    const branch = union.branches[index];
    if (!branch) throw new ValueError(`the union has no branch at index ${index}`);
    const value = this.value(branch);
    if (canBeBare(union, index, value, this.#walk)) return value;
    this.#walk.count(SURCHARGES.container);
    return { [this.#walk.countText(typeName(branch))]: value };
  }
}

/** Throws ValueError. */
export function decode(type: AvroType, payload: Buffer): Value {
  const reader = new BinaryReader(payload);
  const walk = new Walk();
  walk.countPayload(payload);
  const value = walk.run(() => new Decoder(reader, walk).value(type));
  if (reader.remainingBytes > 0) {
    const extra = count(reader.remainingBytes, 'more byte');
    throw new ValueError(`the payload has ${extra} after the value, so another schema may have written it`);
  }
  return value;
}
