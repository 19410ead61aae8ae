import type { Codec } from '../../format.ts';
import type { AvroType } from '../types.ts';
import { decode } from './decode.ts';
import { encode } from './encode.ts';

export function createCodec(type: AvroType): Codec {
  return {
    encode: (value) => encode(type, value),
    decode: (payload) => ({ value: decode(type, payload) }),
  };
}
