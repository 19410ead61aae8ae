import type { Uuid } from '../../../protocol/uuid.ts';
import { MemberState, NO_PROGRESS, type Progress, readProgress, type Subscription } from './member.ts';
import { type Assignment, assignmentFrom, NO_ASSIGNMENT } from './partitions.ts';
import { type ConsumerRecord, consumerRecord, type Part, type PartValues } from './records.ts';

export type ConsumerGroupState = 'Empty' | 'Assigning' | 'Reconciling' | 'Stable';

const FIRST_EPOCH = 1;

function put<T>(map: Map<string, T>, key: string, value: T | null): void {
  if (value === null) map.delete(key);
  else map.set(key, value);
}

/**
 * All that the log holds of a consumer group. Only `apply` changes it. After compaction the parts come in any order,
 * so none depends on another being there.
 */
export class StoredGroup {
  readonly id: string;
  /** Rises when the members, their subscriptions or their topics change. */
  epoch = FIRST_EPOCH;
  metadataHash = 0n;
  /** The epoch that `targets` were computed for. */
  assignmentEpoch = FIRST_EPOCH;
  /** 0 if the next assignment need not wait. */
  assignedAtMs = 0;
  hasTopicsRecord = false;
  members = new Map<string, Subscription>();
  targets = new Map<string, Assignment>();
  /** No partition is held, as assigned or as being revoked, by two members. */
  progress = new Map<string, Progress>();
  patterns = new Map<string, Readonly<PartValues['pattern']>>();
  /** Worked out from `members` when it is first needed. */
  #byInstanceId: Map<string | null, string> | undefined;

  constructor(id: string) {
    this.id = id;
  }

  get state(): ConsumerGroupState {
    if (this.members.size === 0) return 'Empty';
    if (this.epoch > this.assignmentEpoch) return 'Assigning';
    return [...this.members.keys()].every((id) => this.isReconciled(id)) ? 'Stable' : 'Reconciling';
  }

  copy(): StoredGroup {
    return Object.assign(new StoredGroup(this.id), this, {
      members: new Map(this.members),
      targets: new Map(this.targets),
      progress: new Map(this.progress),
      patterns: new Map(this.patterns),
    });
  }

  apply({ part, key: { name }, value }: ConsumerRecord): void {
    switch (part) {
      case 'epoch':
        this.epoch = value?.epoch ?? FIRST_EPOCH;
        this.metadataHash = value?.metadataHash ?? 0n;
        return;
      case 'assignmentEpoch':
        this.assignmentEpoch = value?.assignmentEpoch ?? -1;
        this.assignedAtMs = Number(value?.assignmentTimestamp ?? 0);
        return;
      case 'topics':
        this.hasTopicsRecord = value !== null;
        return;
      case 'member':
        this.#byInstanceId = undefined;
        return put(this.members, name, value);
      case 'target':
        return put(this.targets, name, value && assignmentFrom(value.topicPartitions));
      case 'current':
        return put(this.progress, name, value && readProgress(value));
      case 'pattern':
        return put(this.patterns, name, value);
    }
  }

  targetOf(memberId: string): Assignment {
    return this.targets.get(memberId) ?? NO_ASSIGNMENT;
  }

  progressOf(memberId: string): Progress {
    return this.progress.get(memberId) ?? NO_PROGRESS;
  }

  isReconciled(memberId: string): boolean {
    const { state, epoch } = this.progressOf(memberId);
    return state === MemberState.STABLE && epoch === this.assignmentEpoch;
  }

  /** The id of the member with this instance id. `likelyId` saves the search. */
  staticMemberId(instanceId: string | null, likelyId = ''): string | undefined {
    if (instanceId === null) return undefined;
    if (this.members.get(likelyId)?.instanceId === instanceId) return likelyId;
    this.#byInstanceId ??= new Map([...this.members].map(([id, member]) => [member.instanceId, id]));
    return this.#byInstanceId.get(instanceId);
  }

  /** The topics that a member names or that its pattern matched, whether or not they exist. */
  topicsOf({ subscribedTopicNames, subscribedTopicRegex }: Subscription): ReadonlySet<string> {
    return new Set([
      ...subscribedTopicNames,
      ...(this.patterns.get(subscribedTopicRegex ?? '')?.topics ?? []),
    ]);
  }

  subscribedTopics(): ReadonlySet<string> {
    const topics = new Set<string>();
    for (const member of this.members.values())
      for (const name of member.subscribedTopicNames) topics.add(name);
    for (const pattern of this.patterns.values()) for (const name of pattern.topics) topics.add(name);
    return topics;
  }

  subscribedPatterns(): ReadonlySet<string> {
    return new Set([...this.members.values()].flatMap((member) => member.subscribedTopicRegex || []));
  }

  heldByOthers(memberId: string, topicId: Uuid): ReadonlySet<number> {
    const held = new Set<number>();
    for (const [id, { assigned, revoking }] of this.progress) {
      if (id === memberId) continue;
      for (const partition of assigned.get(topicId)?.keys() ?? []) held.add(partition);
      for (const partition of revoking.get(topicId)?.keys() ?? []) held.add(partition);
    }
    return held;
  }

  /** In the only order that Kafka replays without failing. */
  tombstones(): ConsumerRecord[] {
    const of = (part: Part, names: Iterable<string> = ['']): ConsumerRecord[] =>
      [...names].map((name) => consumerRecord(this.id, part, name, null));
    return [
      ...of('current', this.members.keys()),
      ...of('target', this.members.keys()),
      ...of('assignmentEpoch'),
      ...of('member', this.members.keys()),
      ...of('pattern', this.patterns.keys()),
      ...of('topics'),
      ...of('epoch'),
    ];
  }
}
