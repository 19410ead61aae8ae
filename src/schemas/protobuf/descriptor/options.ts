/** Turns the options of a .proto file into values for the codec, by the types that they are declared with. */
import { ValueError } from '../../format.ts';
import { encodeMessage } from '../codec/encode.ts';
import { type FieldLayout, isMessage, type MessageLayout, type ValueType } from '../codec/layout.ts';
import { integerLiteral, itemsOf, type OptionValue } from '../file.ts';
import type { Options } from './protos.ts';

const WORDS = new Map<string, unknown>(
  Object.entries({ true: true, false: false, inf: Infinity, '-inf': -Infinity, nan: NaN, '-nan': NaN }),
);

/** The value of a word in a field that is no string and no enum. */
export function wordValue(text: string): unknown {
  return WORDS.get(text) ?? integerLiteral(text) ?? Number(text);
}

function toInput(type: ValueType, value: OptionValue, previous?: unknown): unknown {
  if (isMessage(type) && value.kind === 'map') {
    const message = (previous ?? Object.create(null)) as Options;
    for (const [name, member] of value.entries) assign(message, type.byName.get(name), member);
    return message;
  }
  if (isMessage(type) || !('text' in value)) throw new ValueError('the option has a value of the wrong kind');
  // An escape such as \377 has become one character, which stands for one byte.
  if (type === 'bytes') return Buffer.from(value.text, /[^\0-\xff]/.test(value.text) ? 'utf8' : 'latin1');
  return type === 'string' || typeof type !== 'string' ? value.text : wordValue(value.text);
}

function assign(message: Options, field: FieldLayout | undefined, value: OptionValue): void {
  if (!field) throw new ValueError('the option is not declared');
  const { name, type, shape } = field;
  for (const item of itemsOf(value)) {
    if (shape === 'repeated') ((message[name] ??= []) as unknown[]).push(toInput(type, item));
    else if (shape !== 'map') message[name] = toInput(type, item, message[name]);
    else {
      const entry = toInput(type, item) as Options;
      ((message[name] ??= new Map()) as Map<unknown, unknown>).set(entry.key ?? '', entry.value ?? '');
    }
  }
}

/**
 * Adds an option to `options`, which is a message such as FieldOptions. The registry accepts options that are not
 * declared or do not fit their type. A descriptor cannot hold those, so they are left out.
 */
export function addOption(options: Options, layout: MessageLayout, name: string, value: OptionValue): void {
  const field = layout.byName.get(name);
  try {
    const alone = Object.create(null) as Options;
    assign(alone, field, value);
    encodeMessage(layout, alone);
  } catch (error) {
    if (error instanceof ValueError) return;
    throw error;
  }
  assign(options, field, value);
}
