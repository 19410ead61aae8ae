/**
 * A live group changes protocol in one batch, which deletes it in one form and writes it in the other. It becomes a
 * consumer group when the first member of that protocol joins, and a classic one when the last has gone.
 */
import { KafkaError } from '../../../protocol/errors.ts';
import { ConsumerProtocolAssignment } from '../../../protocol/messages/consumer-assignment.ts';
import { ConsumerProtocolSubscription } from '../../../protocol/messages/consumer-protocol.ts';
import type { ClassicGroup } from '../classic/group.ts';
import { type Member, NO_BYTES, type Terms } from '../classic/member.ts';
import { electProtocol } from '../classic/protocols.ts';
import type { GroupContext, GroupDecision } from '../context.ts';
import type { Groups } from '../groups.ts';
import { groupTombstone } from '../tombstones.ts';
import type { Draft } from './draft.ts';
import { byTopicId, embeddedAssignment, readEmbedded } from './embedded.ts';
import { MemberState, sortedNames, type Subscription } from './member.ts';
import { type Assignment, assignmentFrom, holdingsAt, NO_ASSIGNMENT, NO_HOLDINGS } from './partitions.ts';

type Members = readonly (readonly [memberId: string, member: Subscription])[];

function cannotUpgrade(reason: string): KafkaError {
  return new KafkaError(
    'GROUP_ID_NOT_FOUND',
    `This classic group cannot become a consumer group while it has members: ${reason}. Stop them first.`,
  );
}

function assignmentOfClassic({ assignment }: Member, { image }: GroupContext): Assignment {
  if (assignment.length === 0) return NO_ASSIGNMENT;
  const read = readEmbedded(ConsumerProtocolAssignment, assignment);
  if (!read) throw cannotUpgrade('an assignment is malformed');
  if (read.userData?.length) throw cannotUpgrade('their assignor keeps data of its own');
  return assignmentFrom(byTopicId(read.assignedPartitions, image));
}

function subscriptionOfClassic(member: Member, protocolName: string | null): Subscription {
  const { protocols, sessionTimeoutMs, rebalanceTimeoutMs } = member.terms;
  // In a rebalance, a member may not offer the last generation's protocol, or there may have been none.
  const bytes = member.metadata(protocolName) ?? protocols[0]?.metadata ?? NO_BYTES;
  const read = readEmbedded(ConsumerProtocolSubscription, bytes);
  if (!read) throw cannotUpgrade('a subscription is malformed');
  return {
    instanceId: member.groupInstanceId,
    rackId: read.rackId || null,
    ...member.client,
    subscribedTopicNames: sortedNames(read.topics),
    subscribedTopicRegex: '',
    rebalanceTimeoutMs,
    serverAssignor: null,
    classicMemberMetadata: { sessionTimeoutMs, supportedProtocols: protocols },
  };
}

/** Fills a new group's draft. The members keep their partitions, and the generation becomes their epoch. */
export function upgrade(draft: Draft, classic: ClassicGroup): void {
  const { config, settings, topics } = draft.context;
  draft.records.push(groupTombstone(classic.id));
  if (classic.state === 'Empty') return;
  if (!settings.allows('UPGRADE')) throw cannotUpgrade('group.consumer.migration.policy forbids it');
  if (classic.protocolType !== 'consumer') throw cannotUpgrade('they are not consumers');
  if (classic.roster.size > config.get('group.consumer.max.size'))
    throw cannotUpgrade('they are more than group.consumer.max.size');

  const epoch = classic.generation;
  const members = classic.roster.members().map((member) => ({
    id: member.memberId,
    target: assignmentOfClassic(member, draft.context),
    subscription: subscriptionOfClassic(member, classic.protocolName),
  }));
  for (const { id, subscription } of members) draft.write('member', id, subscription);
  draft.write('epoch', '', { epoch, metadataHash: topics.hashOf(draft.group.subscribedTopics()) });
  for (const { id, target } of members) draft.setTarget(id, target);
  draft.write('assignmentEpoch', '', { assignmentEpoch: epoch, assignmentTimestamp: 0n });
  const settled = { epoch, previousEpoch: epoch, state: MemberState.STABLE, revoking: NO_HOLDINGS };
  for (const { id, target } of members)
    draft.setProgress(id, { ...settled, assigned: holdingsAt(target, epoch) });
}

function termsOf({ classicMemberMetadata: classic, rebalanceTimeoutMs }: Subscription): Terms {
  return {
    protocols: classic?.supportedProtocols ?? [],
    sessionTimeoutMs: classic?.sessionTimeoutMs ?? 0,
    rebalanceTimeoutMs,
  };
}

/** Whether all these members offer one of the protocols. One on the consumer protocol offers none. */
export function allOffer(members: readonly Subscription[], protocols: Terms['protocols']): boolean {
  const offers = members.map((member) => new Set(termsOf(member).protocols.map(({ name }) => name)));
  return protocols.some(({ name }) => offers.every((offer) => offer.has(name)));
}

export function canDowngrade(members: Members, { config, settings }: GroupContext): boolean {
  const subscriptions = members.map(([, member]) => member);
  const [first] = subscriptions;
  if (!first || !allOffer(subscriptions, termsOf(first).protocols)) return false;
  return settings.allows('DOWNGRADE') && members.length <= config.get('group.max.size');
}

/** The group's epoch becomes its generation. With a reason, the classic group then rebalances. */
export function downgrade(
  groups: Groups,
  draft: Draft,
  members: Members,
  rebalanceReason: string | undefined,
): GroupDecision {
  const { group, before, context } = draft;
  const terms = new Map(members.map(([memberId, member]) => [memberId, termsOf(member)]));
  const protocol = electProtocol([...terms.values()].map((each) => ({ terms: each })));
  const value = {
    protocolType: 'consumer',
    generation: before.epoch,
    protocol,
    leader: members[0]?.[0] ?? null,
    currentStateTimestamp: BigInt(context.scheduler.nowMs()),
    members: members.map(([memberId, member]) => {
      const { protocols, sessionTimeoutMs, rebalanceTimeoutMs } = termsOf(member);
      const subscription = protocols.find(({ name }) => name === protocol)?.metadata ?? NO_BYTES;
      return {
        memberId,
        groupInstanceId: member.instanceId,
        clientId: member.clientId,
        clientHost: member.clientHost,
        rebalanceTimeout: rebalanceTimeoutMs,
        sessionTimeout: sessionTimeoutMs,
        subscription,
        assignment: embeddedAssignment(group.targetOf(memberId), subscription, context.image),
      };
    }),
  };
  return {
    records: [
      ...draft.records,
      ...group.tombstones(),
      { kind: 'classic-group', key: { group: group.id }, value },
    ],
    reply: undefined,
    settled(error) {
      const classic = groups.get(group.id);
      if (error || classic?.type !== 'classic') return undefined;
      // The record has room only for the chosen protocol.
      for (const member of classic.roster.members())
        member.terms = terms.get(member.memberId) ?? member.terms;
      return rebalanceReason === undefined ? undefined : classic.rebalance(rebalanceReason);
    },
  };
}
