import { encodeTo } from '../../protocol/codec/codec.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { Writer } from '../../protocol/codec/writer.ts';
import { Fetch, type FetchableTopicResponse } from '../../protocol/messages/fetch.ts';
import { SIZE_BYTES } from '../../protocol/frames.ts';
import type { Context } from '../handler.ts';

/** Puts a reply to the client's quota, and gives its `throttleTimeMs`. Measuring it reads no records. */
export function throttleTimeOf(responses: Init<FetchableTopicResponse>[], context: Context): number {
  const writer = new Writer();
  encodeTo(writer, Fetch.response, context.version, { responses });
  return context.node.throttles.fetch(context, SIZE_BYTES + writer.sizeBytes);
}
