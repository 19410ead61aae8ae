/** The text that Confluent's registry stores: compact JSON, in which each number is spelled as Java's BigDecimal prints it. */
import { SchemaError } from '../format.ts';
import type { Json } from '../json/parse.ts';
import { printJson } from '../json/print.ts';
import { JsonNumber } from '../value.ts';
import { excerpt } from './wording.ts';

const MAX_DIGITS = 1000;
const MAX_EXPONENT = 2 ** 31 - 1;

function respell({ text }: JsonNumber): JsonNumber {
  const [, minus, whole, fraction = '', power = '0'] = /^(-?)(\d+)(?:\.(\d+))?(?:e(.*))?$/i.exec(text)!;
  const scale = fraction.length - Number(power);
  const digitCount = text.replace(/\D/g, '').length;
  if (digitCount > MAX_DIGITS || Math.max(Math.abs(scale), Number(power)) > MAX_EXPONENT) {
    throw new SchemaError(
      `The schema's number ${excerpt(text)} has more than ${MAX_DIGITS} digits, or an exponent beyond ${MAX_EXPONENT}.`,
    );
  }
  const digits = (whole + fraction).replace(/^0+(?=\d)/, '');
  const sign = digits === '0' ? '' : minus;
  const exponent = digits.length - 1 - scale;
  const withPoint = (all: string, at: number): string =>
    at < all.length ? `${all.slice(0, at)}.${all.slice(at)}` : all;
  if (scale < 0 || exponent < -6) {
    return new JsonNumber(`${sign}${withPoint(digits, 1)}E${exponent < 0 ? '' : '+'}${exponent}`);
  }
  const padded = digits.padStart(scale + 1, '0');
  return new JsonNumber(sign + withPoint(padded, padded.length - scale));
}

function rewrite(json: Json, sortsNames: boolean): Json {
  if (json instanceof JsonNumber) return respell(json);
  if (Array.isArray(json)) return json.map((item) => rewrite(item, sortsNames));
  if (!(json instanceof Map)) return json;
  const names = sortsNames ? [...json.keys()].sort() : [...json.keys()];
  return new Map(names.map((name) => [name, rewrite(json.get(name)!, sortsNames)]));
}

/** Throws SchemaError. */
export function storedText(root: Json): string {
  return printJson(rewrite(root, false));
}

/** Normalizing sorts the members of every object by their names, and leaves arrays as they are. */
export function normalizedText(root: Json): string {
  return printJson(rewrite(root, true));
}
