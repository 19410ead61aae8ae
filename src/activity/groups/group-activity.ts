/**
 * The part of the activity that is about groups. It turns the coordinators' events into a timeline of rebalances, and
 * passes clients' assignments and fetches to the `ConsumerTracker`.
 */
import { decodeAssignedPartitions, topicPartitions } from '../../admin/groups.ts';
import type { Node } from '../../api/handler.ts';
import { ADMIN_CLIENT_ID } from '../../client/client-ids.ts';
import type { View } from '../../cluster/view.ts';
import type {
  GroupEvents,
  RebalanceCause,
  RebalanceResult,
  ReportingGroup,
} from '../../coordinator/group/events.ts';
import { BoundedMap } from '../../host/bounded-map.ts';
import type { Clock } from '../../host/clock.ts';
import { quote } from '../../host/wording.ts';
import type { DecodedRequest } from '../../network/dispatch.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import {
  ConsumerGroupHeartbeat,
  type ConsumerGroupHeartbeatResponse,
} from '../../protocol/messages/consumer-group-heartbeat.ts';
import { JoinGroup, type JoinGroupResponse } from '../../protocol/messages/join-group.ts';
import { OffsetFetch, type OffsetFetchRequest } from '../../protocol/messages/offset-fetch.ts';
import {
  StreamsGroupHeartbeat,
  type StreamsGroupHeartbeatResponse,
} from '../../protocol/messages/streams-group-heartbeat.ts';
import {
  SyncGroup,
  type SyncGroupRequest,
  type SyncGroupResponse,
} from '../../protocol/messages/sync-group.ts';
import { clipName, nameBytes } from '../bounds.ts';
import { createClient } from '../client.ts';
import type { ActivityEvent } from '../entry.ts';
import { ConsumerTracker } from './consumer-tracker.ts';
import { type Cause, type Rebalance, Timelines } from './timelines.ts';
import { describeCause, describeRebalance } from './wording.ts';

/** For this long after a fault has hit a client, the fault may be why that client times out or rejoins. */
const FAULT_EFFECT_MS = 600_000;
const MAX_FAULTED_CLIENT_BYTES = 30 * 1024;
const FAULTED_CLIENT_ROW_BYTES = 120;

const HEADLINES = {
  stable: 'A group has rebalanced',
  empty: 'A group is empty',
  interrupted: 'A rebalance was interrupted',
};

const clipped = (name: string | null | undefined): string | null =>
  typeof name === 'string' ? clipName(name) : null;

export class GroupActivity implements GroupEvents {
  readonly consumers: ConsumerTracker;
  readonly timelines = new Timelines();
  /** The date since which `timelines` is complete. */
  watchedSince: number;
  /** When a fault last hit each client id, on the monotonic clock. */
  readonly #faultedAtMs = new BoundedMap<string, number>(MAX_FAULTED_CLIENT_BYTES);
  readonly #clock: Clock;
  readonly #view: () => View | undefined;
  readonly #addEvent: (event: ActivityEvent) => void;

  constructor(clock: Clock, view: () => View | undefined, addEvent: (event: ActivityEvent) => void) {
    this.consumers = new ConsumerTracker(view);
    this.watchedSince = clock.nowMs();
    this.#clock = clock;
    this.#view = view;
    this.#addEvent = addEvent;
  }

  /** Notes the joins, the assignments and the commits that responses tell members of. It ignores all other responses. */
  onResponse({ api, body, context }: DecodedRequest<Node>, response: { readonly errorCode?: unknown }): void {
    if (response.errorCode || body === undefined) return;
    const { consumers } = this;
    const { groupId, memberId: sender } = body as SyncGroupRequest;
    if (api.key === JoinGroup.key) {
      consumers.onJoin(groupId, (response as Init<JoinGroupResponse>).memberId ?? '', context);
    } else if (api.key === SyncGroup.key) {
      const { assignment } = response as Init<SyncGroupResponse>;
      consumers.onAssignment(
        groupId,
        sender,
        assignment ? decodeAssignedPartitions(assignment) : [],
        context,
      );
    } else if (api.key === OffsetFetch.key && context.clientId !== ADMIN_CLIENT_ID) {
      const { groups } = body as OffsetFetchRequest;
      for (const each of groups.length > 0 ? groups : [{ groupId }])
        consumers.histories.onOffsetFetch(each.groupId);
    } else if (api.key === ConsumerGroupHeartbeat.key) {
      const { memberId, assignment } = response as Init<ConsumerGroupHeartbeatResponse>;
      if (!memberId || !assignment) return;
      const assigned = (assignment.topicPartitions ?? []).flatMap(({ topicId = '', partitions = [] }) => {
        const topic = context.node.image.topicById(topicId);
        return topic ? topicPartitions(topic.name, partitions) : [];
      });
      consumers.onAssignment(groupId, memberId, assigned, context);
    } else if (api.key === StreamsGroupHeartbeat.key) {
      if (!(response as Init<StreamsGroupHeartbeatResponse>).activeTasks) return;
      const { members = [] } = context.node.groups.stateMachineFor(groupId)?.get(groupId)?.summarize() ?? {};
      const member = members.find(({ memberId }) => memberId === sender);
      if (member) consumers.onAssignment(groupId, sender, member.partitions, context);
    }
  }

  /** An injected fault has hit a request of this client. */
  onFault(clientId: string | null): void {
    const name = clipName(clientId ?? '');
    this.#faultedAtMs.set(name, this.#clock.monotonicMs(), FAULTED_CLIENT_ROW_BYTES + nameBytes(name));
  }

  /** Whether an injected fault has hit this client so recently that it may explain a timeout. */
  wasFaulted(clientId: string | null): boolean {
    return this.#clock.monotonicMs() - (this.#faultedAtMs.get(clientId ?? '') ?? -Infinity) < FAULT_EFFECT_MS;
  }

  onRebalanceCause(
    group: ReportingGroup,
    { kind, member, reason, timeoutMs, wasConnected }: RebalanceCause,
  ): void {
    const view = this.#view();
    const { id, context } = group;
    // A coordinator that is cut off from its cluster times its members out, while they carry on with the new one.
    const coordinator = view?.stateMachineFor(id)?.context;
    if (coordinator && coordinator !== context) return;
    const { nodeId } = context;
    if (this.timelines.inProgress(id)?.nodeId !== nodeId) this.#end(id, 'interrupted');
    const clientId = clipped(member?.clientId);
    const cause: Cause = {
      kind,
      time: this.#clock.nowMs(),
      memberId: clipped(member?.memberId),
      clientId,
      groupInstanceId: clipped(member?.groupInstanceId),
      reason: clipped(reason || null),
      timeoutMs: timeoutMs ?? null,
      wasConnected: wasConnected ?? null,
      followsFault: this.#followsFault(clientId ?? '', group),
    };
    if (!this.timelines.addCause(id, nodeId, cause, this.#clock.monotonicMs())) return;
    this.#addEvent({
      kind: 'rebalance',
      message: `Group ${quote(id)} is rebalancing, because ${describeCause(cause)}.`,
      client: createClient(nodeId, { clientId }),
      group: id,
    });
  }

  onSettled({ id, context }: ReportingGroup, result: RebalanceResult): void {
    if (this.timelines.inProgress(id)?.nodeId === context.nodeId)
      this.#end(id, result.memberCount > 0 ? 'stable' : 'empty', result);
  }

  onMemberRemoved({ id, context }: ReportingGroup, memberId: string): void {
    this.consumers.onMemberRemoved(id, memberId, context.nodeId);
  }

  onUnloaded({ id, context }: ReportingGroup): void {
    if (this.timelines.inProgress(id)?.nodeId === context.nodeId) this.#end(id, 'interrupted');
  }

  /** Forgets the rebalances that have ended. What the groups read stays. */
  clear(): void {
    this.timelines.clear();
    this.#faultedAtMs.clear();
    this.watchedSince = this.#clock.nowMs();
  }

  #followsFault(clientId: string, { context }: ReportingGroup): boolean {
    if (this.wasFaulted(clientId)) return true;
    return (
      context.config.form === 'local' && [...context.image.brokers.values()].some(({ fenced }) => fenced)
    );
  }

  #end(groupId: string, outcome: NonNullable<Rebalance['outcome']>, result?: RebalanceResult): void {
    const rebalance = this.timelines.inProgress(groupId);
    if (!rebalance) return;
    rebalance.outcome = outcome;
    rebalance.endedAt = this.#clock.nowMs();
    rebalance.durationMs = Math.round(this.#clock.monotonicMs() - rebalance.startedMs);
    rebalance.generation = result?.generation ?? null;
    rebalance.memberCount = result?.memberCount ?? null;
    this.#addEvent({
      kind: 'rebalance',
      headline: HEADLINES[outcome],
      message: describeRebalance(groupId, rebalance),
      client: createClient(rebalance.nodeId, { clientId: rebalance.causes[0]!.clientId }),
      topics: [...(result?.topics ?? [])],
      group: groupId,
      durationMs: rebalance.durationMs,
    });
  }
}
