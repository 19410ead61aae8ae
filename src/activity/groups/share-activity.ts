/**
 * What happens to the records of share groups outside of any response (KIP-932): expired locks, archived records and
 * dead letters that could not be written. Each kind is one entry for a group and a topic, however often it repeats.
 */
import type { View } from '../../cluster/view.ts';
import { BoundedMap } from '../../host/bounded-map.ts';
import type { Clock } from '../../host/clock.ts';
import { count, quote } from '../../host/wording.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import type { ArchiveCause, ShareEvents, ShareRecords, ShareStart } from '../../share/events.ts';
import { partitionName } from '../../storage/names.ts';
import { clipName, clipSentence, nameBytes, sentenceBytes } from '../bounds.ts';
import { createClient } from '../client.ts';
import type { ActivityEvent } from '../entry.ts';
import type { GroupActivity } from './group-activity.ts';

const MAX_TROUBLE_BYTES = 60 * 1024;
const MAX_START_BYTES = 60 * 1024;
const ROW_BYTES = 300;
const MAX_REMEMBERED_TIMES = 3;
/** No lock is shorter than a second. So expiries that are closer together than this come from one stall. */
const SAME_STALL_MS = 900;

/** One kind of trouble of a group in a topic. */
export interface ShareTrouble {
  readonly kind: 'expired locks' | 'delivery limit' | 'dead letters';
  readonly groupId: string;
  readonly topic: string;
  readonly clientId: string | null;
  readonly recordCount: number;
  /** The dates of the latest separate occasions, oldest first. */
  readonly times: readonly number[];
  /** The latest records, in words such as `offsets 4 to 7 of jobs-0`. */
  readonly latest: string;
  /** For dead letters, the cause and the fix. */
  readonly reason: string | null;
}

/** A partition that a group began to read at its end, because of `share.auto.offset.reset=latest`. */
export interface LatestStart {
  readonly groupId: string;
  readonly topicId: Uuid;
  readonly partition: number;
  readonly offset: number;
  readonly time: number;
}

function describeRecords({ topic, partition: index, firstOffset, lastOffset }: ShareRecords): string {
  const offsets =
    firstOffset === lastOffset ? `offset ${firstOffset}` : `offsets ${firstOffset} to ${lastOffset}`;
  return `${offsets} of ${partitionName({ topic, index })}`;
}

export class ShareActivity {
  readonly #troubles = new BoundedMap<string, ShareTrouble>(MAX_TROUBLE_BYTES);
  readonly #starts = new BoundedMap<string, LatestStart>(MAX_START_BYTES);
  readonly #clock: Clock;
  readonly #view: () => View | undefined;
  readonly #groups: GroupActivity;
  readonly #addEvent: (event: ActivityEvent) => void;

  constructor(
    clock: Clock,
    view: () => View | undefined,
    groups: GroupActivity,
    addEvent: (event: ActivityEvent) => void,
  ) {
    this.#clock = clock;
    this.#view = view;
    this.#groups = groups;
    this.#addEvent = addEvent;
  }

  troubles(): ShareTrouble[] {
    return this.#troubles.values();
  }

  latestStarts(): LatestStart[] {
    return this.#starts.values();
  }

  /** Returns the listener for one broker. */
  eventsOf(nodeId: number): ShareEvents {
    return {
      onLoaded: (start) => this.#onLoaded(start),
      onLockExpired: (records, memberId) => this.#onLockExpired(nodeId, records, memberId),
      onArchived: (records, cause, deadLetterTopic) =>
        this.#onArchived(nodeId, records, cause, deadLetterTopic),
      onDeadLetterFailure: (records, topic, reason) =>
        this.#onDeadLetterFailure(nodeId, records, topic, reason),
    };
  }

  clear(): void {
    this.#troubles.clear();
    this.#starts.clear();
  }

  #onLoaded({ groupId, topicId, partition, startOffset: offset, isLatest }: ShareStart): void {
    const key = `${topicId} ${partition} ${groupId}`;
    // A group whose offsets were reset to an earlier place has not missed anything.
    if (offset < (this.#starts.get(key)?.offset ?? 0)) this.#starts.delete(key);
    if (!isLatest || clipName(groupId) !== groupId) return;
    const start = { groupId, topicId, partition, offset, time: this.#clock.nowMs() };
    this.#starts.set(key, start, ROW_BYTES + 2 * nameBytes(groupId));
  }

  #onLockExpired(nodeId: number, records: ShareRecords, memberId: string): void {
    const { groupId } = records;
    const group = this.#view()?.stateMachineFor(groupId)?.get(groupId);
    const name = group?.memberStatuses().find((each) => each.memberId === memberId)?.clientId;
    const clientId = name ? clipName(name) : null;
    const who = clientId === null ? `member ${quote(memberId)}` : `client ${quote(clientId)}`;
    const what = `let the lock on ${describeRecords(records)} expire in delivery ${records.deliveryCount}, because ${who} did not acknowledge in time`;
    this.#add(nodeId, records, 'expired', what, { headline: 'Locks of a share group expired', clientId });
    if (!this.#groups.wasFaulted(clientId)) this.#note('expired locks', records, clientId, null);
  }

  #onArchived(
    nodeId: number,
    records: ShareRecords,
    cause: ArchiveCause,
    deadLetterTopic: string | undefined,
  ): void {
    const isRejected = cause === 'rejected';
    const why = isRejected
      ? 'which a member rejected'
      : `after ${count(records.deliveryCount, 'delivery', 'deliveries')}`;
    const letters =
      deadLetterTopic === undefined ? '' : `, for the dead-letter topic ${quote(clipName(deadLetterTopic))}`;
    const headline = isRejected ? undefined : 'Records reached the delivery limit of a share group';
    this.#add(nodeId, records, cause, `archived ${describeRecords(records)}, ${why}${letters}`, { headline });
    if (!isRejected && deadLetterTopic === undefined) this.#note('delivery limit', records, null, null);
  }

  #onDeadLetterFailure(nodeId: number, records: ShareRecords, topic: string, reason: string): void {
    const failure = `could not be written to topic ${quote(clipName(topic))}. ${reason}`;
    const what = `lost the dead letters for ${describeRecords(records)}, which ${failure.replace(/\.$/, '')}`;
    this.#add(nodeId, records, 'dead letters', what, {});
    this.#note('dead letters', records, null, clipSentence(failure));
  }

  #add(
    nodeId: number,
    { groupId, topic }: ShareRecords,
    kind: string,
    what: string,
    { headline, clientId = null }: { headline?: string | undefined; clientId?: string | null },
  ): void {
    const group = clipName(groupId);
    this.#addEvent({
      kind: 'share',
      headline,
      foldingKey: `${kind} ${topic} ${group}`,
      message: `Share group ${quote(group)} ${what}.`,
      client: createClient(nodeId, { clientId }),
      topics: [topic],
      group,
    });
  }

  #note(
    kind: ShareTrouble['kind'],
    records: ShareRecords,
    clientId: string | null,
    reason: string | null,
  ): void {
    const { topic, firstOffset, lastOffset } = records;
    const groupId = clipName(records.groupId);
    const key = `${kind} ${topic} ${groupId}`;
    const { recordCount = 0, times = [] } = this.#troubles.get(key) ?? {};
    const nowMs = this.#clock.nowMs();
    const isSameStall = nowMs - (times.at(-1) ?? -Infinity) < SAME_STALL_MS;
    const trouble: ShareTrouble = {
      kind,
      groupId,
      topic,
      clientId,
      recordCount: recordCount + lastOffset - firstOffset + 1,
      times: isSameStall ? times : [...times, nowMs].slice(-MAX_REMEMBERED_TIMES),
      latest: describeRecords(records),
      reason,
    };
    const names = 3 * nameBytes(topic) + 2 * nameBytes(groupId) + nameBytes(clientId);
    this.#troubles.set(key, trouble, 2 * ROW_BYTES + names + sentenceBytes(reason));
  }
}
