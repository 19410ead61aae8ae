import type { Codec } from '../../format.ts';
import { toBytes } from '../../input.ts';
import type { AvroType, PrimitiveType } from '../types.ts';
import { decode } from './decode.ts';
import { encode } from './encode.ts';
import { bytesConversion } from './logical-values.ts';

/** If the whole schema is `bytes`, Confluent's serializers write the bytes as they are, without Avro's length before them. */
function rawCodec(type: PrimitiveType): Codec {
  const conversion = bytesConversion(type);
  return {
    encode: (value) => Buffer.from(toBytes(conversion?.store(value) ?? value)),
    decode: (payload) => ({ value: conversion?.show(payload) ?? Buffer.from(payload) }),
  };
}

export function createCodec(type: AvroType): Codec {
  if (type.kind === 'bytes') return rawCodec(type);
  return {
    encode: (value) => encode(type, value),
    decode: (payload) => ({ value: decode(type, payload) }),
  };
}
