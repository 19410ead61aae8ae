/**
 * Decodes a message in two passes. The first gathers each field's values, because Protobuf merges a message that occurs
 * twice. The second builds the value, with defaults for what was absent.
 *
 * The library's `fromBinary` is not used: it needs full descriptors, does not check wire types or count values, and its
 * errors name no field.
 */
import { isUtf8 } from 'node:buffer';
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { shortestFloat } from '../../floats.ts';
import { ValueError } from '../../format.ts';
import { SURCHARGES } from '../../limits.ts';
import { type Members, setMember, type Value } from '../../value.ts';
import { Walk } from '../../walk.ts';
import { type EnumLayout, type FieldLayout, isMessage, type MessageLayout, typeName } from './layout.ts';
import type { Scalar } from '../scalars.ts';

/** The values of each field that occurred. A oneof's name leads to the member that came last. */
type Gathered = Map<FieldLayout | string, Item[] | FieldLayout>;
type Item = Value | Gathered;

const WIRE_TYPE_NAMES = [
  'a varint',
  '64 bits',
  'a length and bytes',
  'a group',
  'the end of a group',
  '32 bits',
];

class Decoder {
  readonly #bytes: Buffer;
  readonly #reader: BinaryReader;
  readonly #walk: Walk;
  readonly #refusesUnknownFields: boolean;

  constructor(bytes: Buffer, refusesUnknownFields: boolean, walk: Walk) {
    this.#walk = walk;
    this.#bytes = bytes;
    this.#reader = new BinaryReader(bytes);
    this.#refusesUnknownFields = refusesUnknownFields;
  }

  decode(layout: MessageLayout): Value {
    return this.#walk.run(() => {
      this.#walk.countPayload(this.#bytes);
      const gathered: Gathered = new Map();
      this.#gather(layout, gathered, this.#bytes.length);
      return this.#message(layout, gathered);
    });
  }

  /** Calls the library's reader, which must not go past `end`, the end of the message that is being read. */
  #read<T>(end: number, read: (reader: BinaryReader) => T): T {
    let result;
    try {
      result = read(this.#reader);
    } catch (error) {
      if (this.#reader.pos <= end)
        throw new ValueError(`the bytes are not Protobuf (${(error as Error).message})`);
    }
    if (this.#reader.pos > end) throw new ValueError('the bytes end too early');
    return result!;
  }

  /** Reads a length, and returns the position at which that many bytes end. */
  #delimitedEnd(end: number): number {
    const length = this.#read(end, (reader) => reader.uint32());
    if (length > end - this.#reader.pos) throw new ValueError('the bytes end too early');
    return this.#reader.pos + length;
  }

  #gather(layout: MessageLayout, into: Gathered, end: number, groupNumber?: number): void {
    while (this.#reader.pos < end || groupNumber !== undefined) {
      const [number, wireType] = this.#read(end, (reader) => reader.tag());
      if (wireType === WireType.EndGroup) {
        if (number === groupNumber) return;
        throw new ValueError(`group ${number} ends, but did not begin`);
      }
      // A field that is skipped, or that replaces an earlier one, takes time too.
      this.#walk.count(1);
      const field = layout.byNumber.get(number);
      if (field) this.#gatherField(field, wireType, into, end);
      else if (this.#refusesUnknownFields)
        throw new ValueError(`${layout.fullName} has no field number ${number}`);
      else this.#read(end, (reader) => reader.skip(wireType, number));
    }
  }

  #gatherField(field: FieldLayout, wireType: WireType, into: Gathered, end: number): void {
    const { type, oneof } = field;
    const isList = field.shape === 'repeated' || field.shape === 'map';
    this.#walk.enter(field.name);
    if (oneof !== undefined) {
      const previous = into.get(oneof) as FieldLayout | undefined;
      if (previous && previous !== field) into.delete(previous);
      into.set(oneof, field);
    }
    let items = into.get(field) as Item[] | undefined;
    if (!items) into.set(field, (items = isList ? [] : [null]));

    // The stored text of a descriptor has a plain message where its producer has a group.
    if (wireType === field.wireType || (wireType === WireType.StartGroup && isMessage(type))) {
      const index = isList ? items.length : 0;
      if (field.shape === 'repeated') this.#walk.enter(index);
      if (!isMessage(type)) items[index] = this.#scalar(type, end);
      else {
        if (field.shape === 'map') this.#walk.count(SURCHARGES.entry);
        const inner = (items[index] ??= new Map()) as Gathered;
        if (wireType === WireType.StartGroup) this.#gather(type, inner, end, field.number);
        else this.#gather(type, inner, this.#delimitedEnd(end));
        // Nothing is merged into an item of a list, so it is built at once, which keeps less in memory.
        if (field.shape === 'repeated') items[index] = this.#message(type, inner);
      }
      if (field.shape === 'repeated') this.#walk.leave();
    } else if (isList && wireType === WireType.LengthDelimited && !isMessage(type)) {
      for (const packedEnd = this.#delimitedEnd(end); this.#reader.pos < packedEnd; this.#walk.count(1)) {
        items.push(this.#scalar(type, packedEnd));
      }
    } else {
      throw new ValueError(
        `the bytes hold ${WIRE_TYPE_NAMES[wireType]} where the schema has ${typeName(type)}`,
      );
    }
    this.#walk.leave();
  }

  #scalar(type: Scalar | EnumLayout, end: number): Value {
    if (typeof type !== 'string') {
      const number = this.#read(end, (reader) => reader.int32());
      return this.#symbol(type, number);
    }
    if (type === 'string' || type === 'bytes') {
      const stop = this.#delimitedEnd(end);
      const bytes = this.#bytes.subarray(this.#reader.pos, stop);
      this.#reader.pos = stop;
      // The payload may be a lent buffer, so bytes are copied.
      if (type === 'bytes') {
        this.#walk.count(SURCHARGES.bytes);
        return Buffer.from(bytes);
      }
      if (!isUtf8(bytes)) throw new ValueError('the string is not UTF-8');
      return bytes.toString();
    }
    const value = this.#read(end, (reader) => reader[type]());
    if (type === 'float') {
      this.#walk.count(SURCHARGES.float);
      return shortestFloat(value as number);
    }
    return typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }

  #message(layout: MessageLayout, gathered: Gathered): Value {
    const fields: FieldLayout[] = [];
    for (const key of gathered.keys()) if (typeof key !== 'string') fields.push(key);
    const presentCount = fields.length;
    for (const field of layout.required) if (!gathered.has(field)) fields.push(field);
    for (const field of layout.withDefault) if (!gathered.has(field)) fields.push(field);
    this.#walk.count(SURCHARGES.container + fields.length - presentCount);
    if (fields.some((field, index) => index > 0 && field.number < fields[index - 1]!.number))
      fields.sort((a, b) => a.number - b.number);

    const members: Members = {};
    for (const field of fields) {
      this.#walk.enter(field.name);
      const value = this.#field(field, gathered.get(field) as Item[] | undefined);
      setMember(members, this.#walk.countText(field.name), value);
      this.#walk.leave();
    }
    if (!layout.wellKnown) return members;
    const value = layout.wellKnown.toValue(members);
    // A wrapper holds its one field as it is. The text of a time or a decimal is made from several.
    return typeof value === 'string' && fields.length > 1 ? this.#walk.countConverted(value) : value;
  }

  #field(field: FieldLayout, items: Item[] = []): Value {
    if (field.shape === 'required' && items.length === 0)
      throw new ValueError('this required field is missing');
    if (field.shape !== 'repeated' && field.shape !== 'map') return this.#item(field, items[0]);
    this.#walk.count(SURCHARGES.container);
    if (field.shape === 'repeated') return items as Value[];

    const [key, value] = (field.type as MessageLayout).fields as [FieldLayout, FieldLayout];
    const map: Members = {};
    for (const entry of items as Gathered[]) {
      const part = (of: FieldLayout): Item | undefined => (entry.get(of) as Item[] | undefined)?.[0];
      const name = String(this.#item(key, part(key)) as string | number | bigint | boolean);
      this.#walk.enter(name);
      setMember(map, name, this.#item(value, part(value)));
      this.#walk.leave();
    }
    return map;
  }

  #item({ type }: FieldLayout, item: Item | undefined): Value {
    if (isMessage(type)) return this.#message(type, (item as Gathered | undefined) ?? new Map());
    if (item !== undefined) return item as Value;
    if (typeof type !== 'string') return this.#symbol(type, type.defaultNumber);
    if (type !== 'bytes') return type === 'string' ? '' : type === 'bool' ? false : 0;
    this.#walk.count(SURCHARGES.bytes);
    return Buffer.alloc(0);
  }

  #symbol({ names }: EnumLayout, number: number): Value {
    const name = names.get(number);
    return name === undefined ? number : this.#walk.countText(name);
  }
}

/** A field that the schema does not have is skipped, as Protobuf prescribes, unless it is refused. Throws ValueError. */
export function decodeMessage(
  layout: MessageLayout,
  bytes: Buffer,
  { refusesUnknownFields = false, walk = new Walk() } = {},
): Value {
  return new Decoder(bytes, refusesUnknownFields, walk).decode(layout);
}
