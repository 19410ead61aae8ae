import assert from 'node:assert/strict';
import { isIPv4 } from 'node:net';
import { ConsumerGroupDescribe } from '../../../src/protocol/messages/consumer-group-describe.ts';
import { ConsumerGroupHeartbeat } from '../../../src/protocol/messages/consumer-group-heartbeat.ts';
import type { Context } from '../../harness/context.ts';

const QUIET = { unrecorded: true };

/**
 * Returns the suite's address as the broker sees it, which a broker reports only for the members of a group. For a
 * broker in a container it is an address of the engine's choice, and not 127.0.0.1.
 */
export async function clientHostOf(t: Context): Promise<string> {
  const member = { groupId: t.name('mirror'), memberId: 'member-1' };
  const join = { ...member, rebalanceTimeoutMs: 60_000, subscribedTopicNames: [], topicPartitions: [] };
  await t.call(ConsumerGroupHeartbeat, 1, join, QUIET);
  const { groups } = await t.call(ConsumerGroupDescribe, 0, { groupIds: [member.groupId] }, QUIET);
  await t.call(ConsumerGroupHeartbeat, 1, { ...member, memberEpoch: -1 }, QUIET);
  const host = groups[0]?.members[0]?.clientHost.slice('/'.length) ?? '';
  assert.ok(isIPv4(host), `The broker sees the suite at "${host}"`);
  return host;
}

/** Flips the lowest bits of an IPv4 address. */
export function flipped(host: string, bits: number): string {
  return host.replace(/\d+$/, (last) => String(Number(last) ^ bits));
}
