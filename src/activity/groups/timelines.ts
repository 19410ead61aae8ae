/** Keeps the latest rebalances of each group. To make room, it forgets the groups that changed longest ago. */
import type { RebalanceCauseKind } from '../../coordinator/group/events.ts';
import { BoundedMap } from '../../host/bounded-map.ts';
import { nameBytes } from '../bounds.ts';

const MAX_BYTES = 500 * 1024;
const MAX_REBALANCES = 20;
const MAX_CAUSES = 10;
const TIMELINE_BYTES = 350;
const REBALANCE_BYTES = 350;
const CAUSE_BYTES = 130;

/** Its names must have passed through `clipName`. */
export interface Cause {
  readonly kind: RebalanceCauseKind;
  readonly time: number;
  /** This and the next two fields are null if no member was the cause. */
  readonly memberId: string | null;
  readonly clientId: string | null;
  readonly groupInstanceId: string | null;
  /** The reason that the client gave (KIP-800), or the coordinator's own if `kind` is `coordinator`. */
  readonly reason: string | null;
  readonly timeoutMs: number | null;
  /** Whether the member still had a connection when its timeout passed. */
  readonly wasConnected: boolean | null;
  /** Whether an injected fault or a node that was down may have held the client up. */
  readonly followsFault: boolean;
}

export interface Rebalance {
  /** The coordinator. */
  readonly nodeId: number;
  readonly startedAt: number;
  /** The start on the monotonic clock, which `advanceTime` does not move. */
  readonly startedMs: number;
  /** What started the rebalance, and then what changed the group during it. */
  readonly causes: Cause[];
  /** The number of further causes, which are not kept. */
  moreCauses: number;
  /** It is null while the rebalance is in progress. A stop or a move of the coordinator interrupts a rebalance. */
  outcome: 'stable' | 'empty' | 'interrupted' | null;
  endedAt: number | null;
  durationMs: number | null;
  generation: number | null;
  memberCount: number | null;
}

export interface Timeline {
  readonly groupId: string;
  /** Oldest first. Only the last one can be in progress. */
  readonly rebalances: Rebalance[];
}

function rebalanceBytes({ causes }: Rebalance): number {
  const names = causes.flatMap(({ memberId, clientId, groupInstanceId, reason }) => [
    memberId,
    clientId,
    groupInstanceId,
    reason,
  ]);
  return names.reduce((sum, name) => sum + nameBytes(name), REBALANCE_BYTES + causes.length * CAUSE_BYTES);
}

export class Timelines {
  readonly #byGroupId = new BoundedMap<string, Timeline>(MAX_BYTES);

  rebalances(groupId: string): readonly Readonly<Rebalance>[] {
    return this.#byGroupId.get(groupId)?.rebalances ?? [];
  }

  all(): readonly Timeline[] {
    return this.#byGroupId.values();
  }

  inProgress(groupId: string): Rebalance | undefined {
    const last = this.#byGroupId.get(groupId)?.rebalances.at(-1);
    return last?.outcome === null ? last : undefined;
  }

  /** Adds the cause to the rebalance in progress, or starts one. Returns false if the cause is only counted. */
  addCause(groupId: string, nodeId: number, cause: Cause, monotonicMs: number): boolean {
    const current = this.inProgress(groupId);
    if (current?.causes.length === MAX_CAUSES) {
      current.moreCauses++;
      return false;
    }
    const timeline = this.#byGroupId.get(groupId) ?? { groupId, rebalances: [] };
    const { rebalances } = timeline;
    if (current) current.causes.push(cause);
    else
      rebalances.push({
        nodeId,
        startedAt: cause.time,
        startedMs: monotonicMs,
        causes: [cause],
        moreCauses: 0,
        outcome: null,
        endedAt: null,
        durationMs: null,
        generation: null,
        memberCount: null,
      });
    if (rebalances.length > MAX_REBALANCES) rebalances.shift();
    this.#store(timeline);
    return true;
  }

  /** Forgets the rebalances that have ended. */
  clear(): void {
    for (const { groupId } of this.all()) {
      const current = this.inProgress(groupId);
      if (current) this.#store({ groupId, rebalances: [current] });
      else this.#byGroupId.delete(groupId);
    }
  }

  #store(timeline: Timeline): void {
    const { groupId, rebalances } = timeline;
    const bytes = rebalances.reduce(
      (sum, each) => sum + rebalanceBytes(each),
      TIMELINE_BYTES + 2 * groupId.length,
    );
    this.#byGroupId.set(groupId, timeline, bytes);
  }
}
