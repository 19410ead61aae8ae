/**
 * A Protobuf record's payload: the path to its message in the schema's file, and then the message.
 *
 *   count, index, index, ...   zigzag varints; [1, 0] is the first message nested in the file's second
 *   00                         short for [0], the file's first message
 *
 * The registry client of kafkajs writes no path. A message cannot begin with a byte below 8, because no field has the
 * number 0, so only a path of four or more steps can be mistaken for a message's start.
 */
import { BinaryReader, BinaryWriter } from '@bufbuild/protobuf/wire';
import { nearestName, quote } from '../../../host/wording.ts';
import { type Codec, ValueError } from '../../format.ts';
import { SCHEMA_LIMITS } from '../../limits.ts';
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

export class ProtobufCodec implements Codec {
  /** The file's first message comes first. */
  readonly #byName = new Map<string, Target>();
  readonly #byPath = new Map<string, Target>();

  /** Throws SchemaError. */
  constructor(file: LinkedFile) {
    const layouts = new Layouts(file);
    const add = (messages: readonly Message[], parentPath: readonly number[]): void => {
      for (const [index, message] of messages.entries()) {
        const target = { layout: layouts.of(file.typeOf(message)), path: [...parentPath, index] };
        this.#byName.set(target.layout.fullName, target);
        this.#byPath.set(target.path.join(), target);
        add(message.messages, target.path);
      }
    };
    add(file.node.messages, []);
  }

  encode(value: unknown, message?: string): Buffer {
    const { layout, path } = message === undefined ? this.#at([0]) : this.#named(message);
    return Buffer.concat([writePath(path), encodeMessage(layout, value)]);
  }

  decode(payload: Buffer): Decoded {
    if (payload.length > 0 && payload[0]! < LOWEST_TAG) return this.#decodeWithPath(payload);
    try {
      return this.#decodeWithPath(payload);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
    }
    // Nothing says which message this is. An unknown field shows that it is not the first, and that the value would be wrong.
    const { layout } = this.#at([0]);
    try {
      return {
        value: decodeMessage(layout, payload, { refusesUnknownFields: true }),
        message: layout.fullName,
      };
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      throw new ValueError(
        `the record has no message path, and is not the schema's first message: ${error.message}`,
      );
    }
  }

  #decodeWithPath(payload: Buffer): Decoded {
    const { path, rest } = readPath(payload);
    const { layout } = this.#at(path);
    return { value: decodeMessage(layout, rest), message: layout.fullName };
  }

  #at(path: readonly number[]): Target {
    const target = this.#byPath.get(path.join());
    if (target) return target;
    throw new ValueError(
      this.#byPath.size === 0
        ? 'the schema declares no message'
        : `the schema has no message at the path [${path.join(', ')}]`,
    );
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
