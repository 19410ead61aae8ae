/** Converts a seed that is given as an object to the tree that a seed file is parsed into. */
import { JsonNumber } from '../../schemas/value.ts';
import { badSeed, type SourceLocation } from './source.ts';
import type { SeedNode } from './tree.ts';

/** An object that contains itself reaches this depth. */
const MAX_DEPTH = 200;

/** JSON text that a seed takes as it is, so that it reaches a schema with exact numbers. */
export class JsonText {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

function scalar(value: string | number | bigint | boolean, place: SourceLocation): SeedNode {
  if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER))
    throw badSeed(place, `The number ${value} cannot be stored exactly; give it as a string.`);
  const text = String(value);
  return { ...place, kind: 'text', text, json: typeof value === 'string' ? JSON.stringify(value) : text };
}

/** `path` names the value as JavaScript would, such as `seed.topics.orders.records[2]`. */
export function objectTree(value: unknown, path = 'seed', depth = 0): SeedNode {
  const place = { path, line: undefined };
  if (depth > MAX_DEPTH)
    throw badSeed({ ...place, path: 'seed' }, 'This contains itself, or is nested too deeply; flatten it.');
  if (value === null || value === undefined) return { ...place, kind: 'null' };
  if (['string', 'number', 'bigint', 'boolean'].includes(typeof value)) return scalar(value as string, place);
  if (value instanceof JsonText || value instanceof JsonNumber)
    return { ...place, kind: 'text', text: value.text, json: value.text };
  if (ArrayBuffer.isView(value)) {
    const bytes = Buffer.from(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    return { ...place, kind: 'bytes', bytes };
  }
  if (Array.isArray(value)) {
    const items = Array.from(value, (each, index) => objectTree(each, `${path}[${index}]`, depth + 1));
    return { ...place, kind: 'list', items };
  }
  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON === 'function') return objectTree(toJSON.call(value), path, depth + 1);
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (kind !== 'Object')
    throw badSeed(
      place,
      `A seed cannot hold this ${kind}; use a plain object, an array, a string or a Buffer.`,
    );
  const fields = Object.entries(value)
    .filter(([, each]) => each !== undefined)
    .map(([name, each]) => [name, objectTree(each, `${path}.${name}`, depth + 1)] as const);
  return { ...place, kind: 'map', fields: new Map(fields) };
}
