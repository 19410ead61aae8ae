/** Reads and answers the frames of a login, which do not pass through the dispatcher. */
import type { Reply } from '../../network/dispatch.ts';
import { type RequestLabel, UnreadableRequestError } from '../../network/events.ts';
import { Reader } from '../../protocol/codec/reader.ts';
import { type Api, hasVersion, type Init } from '../../protocol/codec/schema.ts';
import { encodeResponse, readRequestBody, readRequestHeader, SIZE_BYTES } from '../../protocol/frames.ts';

interface Call<Request, Response> {
  readonly request: Request;
  readonly label: RequestLabel;
  readonly reply: (response: Init<Response>) => Reply;
}

export function readApiKey(frame: Buffer): number | undefined {
  return frame.length < 2 ? undefined : frame.readInt16BE(0);
}

export function readCall<Request, Response>(
  api: Api<Request, Response>,
  frame: Buffer,
): Call<Request, Response> {
  const reader = new Reader(frame);
  const { version, correlationId, clientId } = readRequestHeader(reader);
  const label = { api: api.name, version, clientId };
  if (!hasVersion(api.request, version))
    throw new UnreadableRequestError('UNSUPPORTED_VERSION', `${api.name} v${version} is not served`, label);
  return {
    request: readRequestBody(api, version, reader),
    label,
    reply: (response) => encodeResponse(api, version, correlationId, response),
  };
}

export function rawFrame(bytes: Buffer): Reply {
  const size = Buffer.alloc(SIZE_BYTES);
  size.writeInt32BE(bytes.length);
  return [Buffer.concat([size, bytes])];
}
