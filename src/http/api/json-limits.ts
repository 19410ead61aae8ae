/**
 * Limits the structure of a JSON body before it is parsed. The limit on bytes is not enough: 64 MiB of `{},` would
 * become over a gigabyte of objects, and deep nesting would overflow the stack of whatever walks the result.
 */
import { HttpError } from '../errors.ts';

const MAX_VALUES = 2_000_000;
const MAX_DEPTH = 200;

const tooLarge = (problem: string): HttpError =>
  new HttpError(413, 'OTTLA_TOO_LARGE', `The body ${problem}.`);

/** Throws if the text has too many values or levels. It need not be valid JSON. Returns about the number of values. */
export function checkJsonLimits(text: string): number {
  let [values, depth, isInString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') isInString = !isInString;
    else if (isInString) index += character === '\\' ? 1 : 0;
    else if (character === ']' || character === '}') depth--;
    else if (character === ',' || character === '[' || character === '{') {
      if (++values > MAX_VALUES)
        throw tooLarge(`has more than ${MAX_VALUES} values; split it into several requests`);
      if (character !== ',' && ++depth > MAX_DEPTH)
        throw tooLarge(`is nested more than ${MAX_DEPTH} levels deep; send such a value as a string`);
    }
  }
  return values;
}
