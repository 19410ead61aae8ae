/**
 * A Protobuf record's payload: the path to its message in the schema's file, and then the message.
 *
 *   count, index, index, ...   zigzag varints; [1, 0] is the first message nested in the file's second
 *   00                         short for [0], the file's first message
 *
 * The registry client of kafkajs writes no path. A message cannot begin with a byte below 8, because no field has the
 * number 0, so only a path of four or more steps can be mistaken for a message's start.
 *
 * Clients disagree on the position of a message that is nested beside a map. Python and Go count the message that protoc
 * makes for the map's entries, and JavaScript never does. Java counts it only if the stored text spells it out.
 */
import { BinaryReader, BinaryWriter } from '@bufbuild/protobuf/wire';
import { nearestName, quote } from '../../../host/wording.ts';
import { type Codec, ValueError } from '../../format.ts';
import { SCHEMA_LIMITS } from '../../limits.ts';
import { Walk } from '../../walk.ts';
import type { Message } from '../file.ts';
import type { LinkedFile } from '../symbols.ts';
import { decodeMessage } from './decode.ts';
import { encodeMessage } from './encode.ts';
import { Layouts, type MessageLayout } from './layout.ts';

const LOWEST_TAG = 8;

interface Target {
  readonly layout: MessageLayout;
  readonly path: readonly number[];
}

type Decoded = ReturnType<Codec['decode']>;

function writePath(path: readonly number[]): Uint8Array {
  const steps = path.length === 1 && path[0] === 0 ? [] : path;
  return steps
    .reduce((writer, index) => writer.sint32(index), new BinaryWriter().sint32(steps.length))
    .finish();
}

function readPath(payload: Buffer): { path: number[]; rest: Buffer } {
  const reader = new BinaryReader(payload);
  try {
    const length = reader.sint32();
    if (length >= 0 && length <= SCHEMA_LIMITS.depth) {
      const path = length === 0 ? [0] : Array.from({ length }, () => reader.sint32());
      return { path, rest: payload.subarray(reader.pos) };
    }
  } catch {
    // The library throws for a varint that is too long or is cut off.
  }
  throw new ValueError('the payload begins with neither a message path nor a field');
}

/** The action's result, or its ValueError. */
function attempt(action: () => Decoded): Decoded | ValueError {
  try {
    return action();
  } catch (error) {
    if (error instanceof ValueError) return error;
    throw error;
  }
}

function decodeAs({ layout }: Target, bytes: Buffer, refusesUnknownFields: boolean, walk: Walk): Decoded {
  return { value: decodeMessage(layout, bytes, { refusesUnknownFields, walk }), message: layout.fullName };
}

export class ProtobufCodec implements Codec {
  readonly #byName = new Map<string, Target>();
  /** By the positions in the stored text, as Java counts them. */
  readonly #byPath = new Map<string, Target>();
  /** By the positions as a client counts them that differs from the stored text on map entries. */
  readonly #byOtherPath = new Map<string, Target>();

  /** Throws SchemaError. */
  constructor(file: LinkedFile) {
    const layouts = new Layouts(file);
    const add = (
      messages: readonly Message[],
      mapCount: number,
      parentPath: number[],
      parentOtherPath: number[],
    ): void => {
      let otherIndex = mapCount;
      for (const [index, message] of messages.entries()) {
        const type = file.typeOf(message);
        if (type.mapEntry) continue;
        const target = { layout: layouts.of(type), path: [...parentPath, index] };
        const otherPath = [...parentOtherPath, otherIndex++];
        this.#byName.set(type.fullName, target);
        this.#byPath.set(target.path.join(), target);
        this.#byOtherPath.set(otherPath.join(), target);
        add(message.messages, message.fields.filter(({ keyType }) => keyType).length, target.path, otherPath);
      }
    };
    add(file.node.messages, 0, [], []);
  }

  encode(value: unknown, message?: string): Buffer {
    const { layout, path } = message === undefined ? this.#first() : this.#named(message);
    return Buffer.concat([writePath(path), encodeMessage(layout, value)]);
  }

  decode(payload: Buffer): Decoded {
    // All attempts count towards one limit.
    const walk = new Walk();
    if (payload.length > 0 && payload[0]! < LOWEST_TAG) return this.#decodeWithPath(payload, walk);
    const withPath = attempt(() => this.#decodeWithPath(payload, walk));
    if (!(withPath instanceof ValueError)) return withPath;
    // Nothing says which message this is. An unknown field shows that it is not the first, and that the value would be wrong.
    const first = this.#first();
    const decoded = attempt(() => decodeAs(first, payload, true, walk));
    if (!(decoded instanceof ValueError)) return decoded;
    throw new ValueError(
      `the record has no message path, and is not the schema's first message: ${decoded.message}`,
    );
  }

  #decodeWithPath(payload: Buffer, walk: Walk): Decoded {
    const { path, rest } = readPath(payload);
    const candidates = [
      ...new Set([this.#byPath, this.#byOtherPath].flatMap((paths) => paths.get(path.join()) ?? [])),
    ];
    if (candidates.length === 0)
      throw new ValueError(`the schema has no message at the path [${path.join(', ')}]`);
    // Where the two countings name different messages, the first that has all of the record's fields is taken.
    for (const candidate of candidates.length > 1 ? candidates : []) {
      const decoded = attempt(() => decodeAs(candidate, rest, true, walk));
      if (!(decoded instanceof ValueError)) return decoded;
    }
    return decodeAs(candidates[0]!, rest, false, walk);
  }

  #first(): Target {
    const [first] = this.#byPath.values();
    if (!first) throw new ValueError('the schema declares no message');
    return first;
  }

  /** A name may leave out its package and the messages around it, if only one message ends so. */
  #named(name: string): Target {
    const exact = this.#byName.get(name.replace(/^\./, ''));
    if (exact) return exact;
    const names = [...this.#byName.keys()];
    const [match, other] = names.filter((fullName) => fullName.endsWith(`.${name}`));
    if (other !== undefined)
      throw new ValueError(`the message ${quote(name)} could be ${match} or ${other}; give its full name`);
    if (match !== undefined) return this.#byName.get(match)!;
    const nearest = nearestName(name, names);
    throw new ValueError(
      `the schema has no message ${quote(name)}${nearest ? `; did you mean ${nearest}?` : ''}`,
    );
  }
}
