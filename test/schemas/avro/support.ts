import { format } from '../../../src/schemas/avro/format.ts';
import type { ParsedSchema } from '../../../src/schemas/format.ts';

export function parseText(text: string, isNew = true) {
  return format.parse(text, { references: [], isNew });
}

export function parse(schema: unknown, references: Record<string, ParsedSchema> = {}) {
  const list = Object.entries(references).map(([name, target]) => ({ name, schema: target }));
  return format.parse(JSON.stringify(schema), { references: list, isNew: true });
}

/** A field is given by its type, or by `field(type, members)`. */
export function record(name: string, fields: Record<string, any> = {}, members = {}) {
  const list = Object.entries(fields).map(([key, type]) => ({ name: key, ...(type.field ?? { type }) }));
  return { type: 'record', name, ...members, fields: list };
}

export const field = (type: unknown, members: object) => ({ field: { type, ...members } });
export const array = (items: unknown) => ({ type: 'array', items });
export const map = (values: unknown) => ({ type: 'map', values });
export const enumeration = (name: string, ...symbols: string[]) => ({ type: 'enum', name, symbols });
export const fixed = (name: string, size: number, members = {}) => ({
  type: 'fixed',
  name,
  size,
  ...members,
});
export const logical = (type: string, logicalType: string, members = {}) => ({
  type,
  logicalType,
  ...members,
});

/** A union of records, each of which holds the one before it `width` times. */
export function chain(length: number, width: number, leaf: unknown, members = {}) {
  return Array.from({ length }, (_, index) => {
    const type = index === 0 ? leaf : field(`T${index - 1}`, members);
    return record(
      `T${index}`,
      Object.fromEntries(Array.from({ length: width }, (_, at) => [`f${at}`, type])),
    );
  });
}
