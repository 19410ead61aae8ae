/** The members of a classic group must agree on one protocol. For consumers, the protocol is the assignor's name. */
import { invariant } from '../../../host/errors.ts';
import { decode } from '../../../protocol/codec/codec.ts';
import { Reader } from '../../../protocol/codec/reader.ts';
import { MalformedError } from '../../../protocol/errors.ts';
import { ConsumerProtocolSubscription } from '../../../protocol/messages/consumer-protocol.ts';
import { inJavaHashMapOrder } from '../java-order.ts';
import type { ClassicMember, JoinSettings } from './member.ts';

export type Protocols = JoinSettings['protocols'];

/** Returns true if at least one of the protocols is supported by every member. */
export function hasCommonProtocol(protocols: Protocols, members: readonly ClassicMember[]): boolean {
  return protocols.some(({ name }) => members.every((member) => member.metadata(name)));
}

export function areProtocolsEqual(a: Protocols, b: Protocols): boolean {
  return (
    a.length === b.length &&
    a.every(({ name, metadata }, i) => name === b[i]?.name && metadata.equals(b[i].metadata))
  );
}

/** Each member votes for the first of its protocols that all members support. The protocol with the most votes wins. */
export function selectProtocol(members: readonly JoinSettings[]): string {
  const supporters = new Map<string, number>();
  for (const { protocols } of members) {
    for (const name of new Set(protocols.map((protocol) => protocol.name)))
      supporters.set(name, (supporters.get(name) ?? 0) + 1);
  }
  const votes = new Map<string, number>();
  for (const { protocols } of members) {
    const choice = protocols.find(({ name }) => supporters.get(name) === members.length);
    if (choice) votes.set(choice.name, (votes.get(choice.name) ?? 0) + 1);
  }
  const [winner] = inJavaHashMapOrder([...votes], ([name]) => name).sort(([, a], [, b]) => b - a);
  invariant(winner !== undefined, 'the members of a group share a protocol');
  return winner[0];
}

/** Returns the topics that one consumer subscribes to. It sends the same ones for each of its protocols. */
export function decodeMemberTopics(protocols: Protocols): ReadonlySet<string> | undefined {
  return decodeSubscribedTopics(protocols.slice(0, 1).map(({ metadata }) => metadata));
}

/** Returns all the topics in the consumers' protocol metadata, or undefined if any of that metadata is malformed. */
export function decodeSubscribedTopics(subscriptions: readonly Buffer[]): ReadonlySet<string> | undefined {
  const topics = new Set<string>();
  try {
    for (const subscription of subscriptions) {
      const reader = new Reader(subscription);
      // The version prefix is ignored. Later versions only append fields, so the version 0 schema can read the topics
      // of every version.
      reader.int16();
      for (const topic of decode(ConsumerProtocolSubscription, 0, reader).topics) topics.add(topic);
    }
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
  return topics;
}
