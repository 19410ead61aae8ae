/**
 * The online downgrade of KIP-848. A consumer group becomes a classic group when only members that use the classic
 * protocol remain. One batch deletes the consumer group and writes the classic group.
 */
import { findClassicGroup } from '../../classic/group.ts';
import { type JoinSettings, NO_BYTES } from '../../classic/member.ts';
import { type Protocols, selectProtocol } from '../../classic/protocols.ts';
import { classicRecord } from '../../classic/records.ts';
import type { GroupContext, GroupDecision } from '../../context.ts';
import type { RebalanceCause } from '../../events.ts';
import type { GroupStore } from '../../group.ts';
import type { ConsumerGroupDraft } from '../draft.ts';
import type { ConsumerGroupMember } from '../member.ts';
import { serializeAssignment } from './consumer-protocol.ts';

type Members = readonly (readonly [memberId: string, member: ConsumerGroupMember])[];

function classicSettings({
  classicMemberMetadata: classic,
  rebalanceTimeoutMs,
}: ConsumerGroupMember): JoinSettings {
  return {
    protocols: classic?.supportedProtocols ?? [],
    sessionTimeoutMs: classic?.sessionTimeoutMs ?? 0,
    rebalanceTimeoutMs,
  };
}

/** Returns true if every member supports the same one of these protocols. A consumer-protocol member supports none. */
export function supportsClassicProtocols(
  members: readonly ConsumerGroupMember[],
  protocols: Protocols,
): boolean {
  const supported = members.map(
    (member) => new Set(classicSettings(member).protocols.map(({ name }) => name)),
  );
  return protocols.some(({ name }) => supported.every((names) => names.has(name)));
}

export function canDowngrade(members: Members, { config, settings }: GroupContext): boolean {
  const metadata = members.map(([, member]) => member);
  const [first] = metadata;
  if (!first || !supportsClassicProtocols(metadata, classicSettings(first).protocols)) return false;
  return settings.allowsMigration('DOWNGRADE') && members.length <= config.get('group.max.size');
}

/**
 * Converts the group to a classic group with these members. The group epoch becomes the generation id. If there
 * are `rebalanceCauses`, the classic group starts a rebalance once the batch is committed.
 */
export function downgrade(
  groups: GroupStore,
  draft: ConsumerGroupDraft,
  members: Members,
  rebalanceCauses: readonly RebalanceCause[],
): GroupDecision {
  const { group, original, context } = draft;
  const settingsById = new Map(members.map(([memberId, member]) => [memberId, classicSettings(member)]));
  const protocol = selectProtocol([...settingsById.values()]);
  const record = classicRecord(group.id, {
    protocolType: 'consumer',
    generation: original.groupEpoch,
    protocol,
    leader: members[0]?.[0] ?? null,
    currentStateTimestamp: BigInt(context.scheduler.nowMs()),
    members: members.map(([memberId, member]) => {
      const { protocols, sessionTimeoutMs, rebalanceTimeoutMs } = classicSettings(member);
      const subscription = protocols.find(({ name }) => name === protocol)?.metadata ?? NO_BYTES;
      return {
        memberId,
        groupInstanceId: member.instanceId,
        clientId: member.clientId,
        clientHost: member.clientHost,
        rebalanceTimeout: rebalanceTimeoutMs,
        sessionTimeout: sessionTimeoutMs,
        subscription,
        assignment: serializeAssignment(group.targetAssignment(memberId), subscription, context.image),
      };
    }),
  });
  return {
    records: [...draft.records, ...group.createTombstones(), record],
    reply: undefined,
    settled(error) {
      const classic = findClassicGroup(groups, group.id);
      if (error || !classic) return undefined;
      // The record stores only the selected protocol, so each member's other protocols are restored here.
      for (const member of classic.members.all())
        member.settings = settingsById.get(member.memberId) ?? member.settings;
      for (const cause of rebalanceCauses) classic.reportCause(cause);
      if (rebalanceCauses.length > 0) return classic.maybePrepareRebalance();
      // The consumer group may have been rebalancing. A classic group that is Stable does not go on with that.
      if (classic.state === 'Stable') classic.reportSettled();
      return undefined;
    },
  };
}
