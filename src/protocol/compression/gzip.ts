/*
 * gzip (RFC 1952): one or more members.
 *
 *   member:  1f 8b | header | deflate stream | CRC-32, u32 LE | inflated size mod 2^32, u32 LE
 */
import { constants, gunzipSync, gzipSync } from 'node:zlib';
import { MalformedError } from '../errors.ts';
import { type Codec, DecompressionLimitError, undecodable } from './codec.ts';

const MIN_MEMBER_BYTES = 20;
const MAX_CHUNK_BYTES = 4 * 1024 * 1024;

export const gzip: Codec = {
  compress(bytes, level = constants.Z_DEFAULT_COMPRESSION) {
    return gzipSync(bytes, { level });
  },

  inflate(bytes, maxBytes) {
    if (bytes.length < MIN_MEMBER_BYTES) throw new MalformedError('The gzip data is cut off');
    let inflated: Buffer;
    try {
      // Node does not accept a `maxOutputLength` of 0.
      const maxOutputLength = Math.max(maxBytes, 1);
      inflated = gunzipSync(bytes, { maxOutputLength, chunkSize: chunkBytes(bytes) });
    } catch (error) {
      const isTooLarge = (error as { code?: unknown }).code === 'ERR_BUFFER_TOO_LARGE';
      throw isTooLarge ? new DecompressionLimitError(maxBytes) : undecodable('gzip', error);
    }
    if (inflated.length > maxBytes) throw new DecompressionLimitError(maxBytes);
    return inflated;
  },
};

/**
 * Chooses the size of zlib's output chunks. If the whole output fits in the first chunk with a byte to spare, zlib need
 * not allocate a second chunk and join the two. The size in the gzip trailer is only a hint, because it may be false or
 * describe only the last of several gzip members.
 */
function chunkBytes(bytes: Buffer): number {
  const declaredBytes = bytes.readUInt32LE(bytes.length - 4);
  const likelyBytes = Math.max(declaredBytes + 1, bytes.length, constants.Z_MIN_CHUNK);
  return Math.min(likelyBytes, MAX_CHUNK_BYTES);
}
