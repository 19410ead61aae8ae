/**
 * A record under a JSON Schema is its JSON text. Encoding validates the value. Decoding does not, as in Confluent's
 * deserializers by default: a record that breaks its schema is already in the topic, and its reader needs to see it.
 */
import { isUtf8 } from 'node:buffer';
import { types } from 'node:util';
import { type Codec, SchemaError, ValueError } from '../../format.ts';
import { type Json, JsonSyntaxError } from '../../json/parse.ts';
import { printJson } from '../../json/print.ts';
import { decodeJson } from '../../json/values.ts';
import { SCHEMA_LIMITS } from '../../limits.ts';
import { JsonNumber, type Value } from '../../value.ts';
import type { SchemaDocument } from '../document.ts';
import { Validator, valueError } from './validator.ts';

/** Converts as `JSON.stringify` would, but refuses what that would silently change or drop. */
function toJson(root: unknown): Json {
  const path: (string | number)[] = [];
  const refusal = (message: string): ValueError => valueError({ path, message });

  function convertAt(step: string | number, value: unknown): Json {
    path.push(step);
    const json = convert(value);
    path.pop();
    return json;
  }

  function tooDeep(): ValueError {
    return valueError({
      path: path.slice(0, 1),
      message: `nests deeper than ${SCHEMA_LIMITS.depth} levels, or contains itself`,
    });
  }

  function convert(given: unknown): Json {
    // Validation takes 2.0 for an integer, but many consumers do not, so it is stored as 2.
    if (given instanceof JsonNumber) return new JsonNumber(given.text.replace(/^(-?\d{1,15})\.0+$/, '$1'));
    if (types.isUint8Array(given)) return Buffer.from(given).toString('base64');
    if (types.isDate(given) && Number.isNaN(given.getTime())) throw refusal('is an invalid Date');
    const toJSON = typeof given === 'object' && (given as { toJSON?: unknown } | null)?.toJSON;
    const value: unknown = typeof toJSON === 'function' ? toJSON.call(given) : given;
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (typeof value === 'number' && !Number.isFinite(value))
      throw refusal(`is ${value}, which JSON cannot hold`);
    if (typeof value === 'number' || typeof value === 'bigint') {
      return new JsonNumber(Object.is(value, -0) ? '-0' : String(value));
    }
    if (typeof value === 'object' && path.length >= SCHEMA_LIMITS.depth) throw tooDeep();
    if (Array.isArray(value)) return Array.from(value, (item, index) => convertAt(index, item));
    const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
    if (kind !== 'Object')
      throw refusal(`is ${value === undefined ? 'undefined' : `a ${kind}`}, which JSON cannot hold`);
    const members = Object.entries(value as object).filter(([, member]) => member !== undefined);
    return new Map(members.map(([name, member]) => [name, convertAt(name, member)]));
  }

  return convert(root);
}

function decode(payload: Buffer): { value: Value } {
  if (!isUtf8(payload)) throw new ValueError('The payload is not JSON, because it is not valid UTF-8.');
  try {
    return { value: decodeJson(payload) };
  } catch (error) {
    if (!(error instanceof JsonSyntaxError)) throw error;
    throw new ValueError(`The payload is not valid JSON: ${error.message}.`);
  }
}

export function createCodec(document: SchemaDocument): Codec {
  let validator: Validator | undefined;
  function encode(value: unknown): Buffer {
    const json = toJson(value);
    // Half a surrogate pair has no UTF-8, so it is written as an escape.
    const text = printJson(json).replace(/\p{Surrogate}/gu, (half) => JSON.stringify(half).slice(1, -1));
    const payload = Buffer.from(text);
    try {
      (validator ??= new Validator(document)).validate(json, payload.length);
    } catch (error) {
      // A schema that another registry has stored may have a `$ref` that only it could fetch.
      if (!(error instanceof SchemaError)) throw error;
      throw new ValueError(`The value cannot be checked. ${error.message}`);
    }
    return payload;
  }
  return { encode, decode };
}
