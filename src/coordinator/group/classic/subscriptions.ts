import { decode } from '../../../protocol/codec/codec.ts';
import { Reader } from '../../../protocol/codec/reader.ts';
import { MalformedError } from '../../../protocol/errors.ts';
import { ConsumerProtocolSubscription } from '../../../protocol/messages/consumer-protocol.ts';
import type { ClassicGroup } from './group.ts';

/** The topics that the members of the last generation read. Undefined where their metadata does not tell. */
export function subscribedTopics(group: ClassicGroup): ReadonlySet<string> | undefined {
  if (group.protocolType !== 'consumer' || !group.subscriptions) return undefined;
  const topics = new Set<string>();
  try {
    for (const subscription of group.subscriptions) {
      const reader = new Reader(subscription);
      // Versions only add fields at the end, so the first reads them all, future ones too.
      reader.int16();
      for (const topic of decode(ConsumerProtocolSubscription, 0, reader).topics) topics.add(topic);
    }
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
  return topics;
}
