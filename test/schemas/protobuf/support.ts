import type { ParsedSchema } from '../../../src/schemas/format.ts';
import { format } from '../../../src/schemas/protobuf/format.ts';

export function parse(text: string, references: Record<string, ParsedSchema> = {}) {
  return format.parse(text, {
    isNew: true,
    references: Object.entries(references).map(([name, schema]) => ({ name, schema })),
  });
}

export const proto3 = (text: string, references = {}) => parse(`syntax = "proto3"; ${text}`, references);
export const proto2 = (text: string, references = {}) => parse(`syntax = "proto2"; ${text}`, references);
export const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');
