/**
 * The framing of requests and responses on a connection.
 *
 *   request: | i32 size | i16 API key | i16 version | i32 correlation id | i16 length, client id | tags | body |
 *   reply:   | i32 size | i32 correlation id | tags | body |
 *
 * The size field does not count its own four bytes. Only flexible versions (KIP-482) have tagged fields, and even there
 * the client id's length is an i16.
 */
import type { Chunk } from '../host/disk.ts';
import { decode, encodeTo } from './codec/codec.ts';
import { Reader } from './codec/reader.ts';
import type { Api, Init } from './codec/schema.ts';
import { Writer } from './codec/writer.ts';
import { ApiVersions } from './messages/api-versions.ts';

export const SIZE_BYTES = 4;

export interface RequestHeader {
  readonly apiKey: number;
  readonly version: number;
  readonly correlationId: number;
  readonly clientId: string | null;
}

/**
 * The header of an ApiVersions response never has tagged fields, because a client must read it before it knows which
 * versions the broker supports.
 */
function replyHasTags(api: Api<unknown, unknown>, version: number): boolean {
  return version >= api.response.flexibleFrom && api.key !== ApiVersions.key;
}

/**
 * Reads a request header up to its tagged fields, whose presence depends on the API and version. The reader must be
 * positioned after the size field.
 */
export function readRequestHeader(reader: Reader): RequestHeader {
  const apiKey = reader.int16();
  const version = reader.int16();
  const correlationId = reader.int32();
  const clientIdBytes = reader.int16();
  return {
    apiKey,
    version,
    correlationId,
    clientId: clientIdBytes < 0 ? null : reader.string(clientIdBytes),
  };
}

export function readRequestBody<Request>(
  api: Api<Request, unknown>,
  version: number,
  reader: Reader,
): Request {
  if (version >= api.request.flexibleFrom) reader.skipTaggedFields();
  return decode(api.request, version, reader);
}

/** Returns a complete frame, including its size field. */
export function encodeResponse<Response>(
  api: Api<unknown, Response>,
  version: number,
  correlationId: number,
  response: Init<NoInfer<Response>>,
): Chunk[] {
  const writer = new Writer();
  writer.int32(0);
  writer.int32(correlationId);
  if (replyHasTags(api, version)) writer.uvarint(0);
  encodeTo(writer, api.response, version, response);
  const chunks = writer.toChunks();
  (chunks[0] as Buffer).writeInt32BE(writer.sizeBytes - SIZE_BYTES);
  return chunks;
}

/** Returns a complete frame, including its size field. */
export function encodeRequest<Request>(
  api: Api<Request, unknown>,
  { version, correlationId, clientId }: Omit<RequestHeader, 'apiKey'>,
  request: Init<NoInfer<Request>>,
): Buffer {
  const writer = new Writer();
  writer.int32(0);
  writer.int16(api.key);
  writer.int16(version);
  writer.int32(correlationId);
  writer.string(clientId, false);
  if (version >= api.request.flexibleFrom) writer.uvarint(0);
  encodeTo(writer, api.request, version, request);
  const frame = writer.toBuffer();
  frame.writeInt32BE(frame.length - SIZE_BYTES);
  return frame;
}

/** Decodes a response. `frame` must begin after the size field. */
export function decodeResponse<Response>(
  api: Api<unknown, Response>,
  version: number,
  frame: Buffer,
): { correlationId: number; response: Response; unreadBytes: number } {
  const reader = new Reader(frame);
  const correlationId = reader.int32();
  if (replyHasTags(api, version)) reader.skipTaggedFields();
  const response = decode(api.response, version, reader);
  return { correlationId, response, unreadBytes: reader.remaining };
}
