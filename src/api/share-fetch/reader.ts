import { asKafkaError, ErrorCode } from '../../protocol/errors.ts';
import type { ShareFetchRequest } from '../../protocol/messages/share-fetch.ts';
import { sizeOf } from '../../share/in-flight.ts';
import { type Delivery, NO_DELIVERY, type SharePartitionLeader } from '../../share/leader.ts';
import type { SessionPartition, ShareSession } from '../../share/session.ts';
import { type ShareSettings, shareSettings } from '../../share/settings.ts';
import type { LogRead } from '../../storage/log-segments.ts';
import type { Context } from '../handler.ts';
import type { Member } from './member.ts';

export const AcquireMode = { BATCH_OPTIMIZED: 0, RECORD_LIMIT: 1 } as const;

/** A session keeps this many partitions that do not exist. Any more get their error once, and are then forgotten. */
const MAX_UNKNOWN_PARTITIONS = 100;

/** The state of one partition within one ShareFetch. */
export interface ShareFetchStatus {
  readonly subscription: SessionPartition;
  errorCode: number;
  leader: SharePartitionLeader | undefined;
  read: LogRead | undefined;
  /** This is undefined while the share partition is loading or at its limit of locks, and then no response lists it. */
  delivery: Delivery | undefined;
}

/** Reads the partitions of one ShareFetch. It acquires nothing until the response is due, so a wait holds no locks. */
export class ShareFetchReader {
  readonly statuses: ShareFetchStatus[];
  /** The partitions that exist and that the client may read, in the order in which they are served. */
  readonly #wanted: ShareFetchStatus[];
  readonly #request: ShareFetchRequest;
  readonly #member: Member;
  readonly #session: ShareSession;
  readonly #context: Context;
  readonly #maxBytes: number;
  #settings: ShareSettings;

  constructor(request: ShareFetchRequest, member: Member, session: ShareSession, context: Context) {
    const { config, quotaManager } = context.node;
    this.#request = request;
    this.#member = member;
    this.#session = session;
    this.#context = context;
    this.#settings = shareSettings(member.manager.context, member.groupId);
    this.#maxBytes = Math.min(
      request.maxBytes,
      config.get('fetch.max.bytes'),
      quotaManager.maxFetchBytes(context),
    );
    this.statuses = [...session.partitions.values()].map((subscription) => ({
      subscription,
      errorCode: this.#refusalOf(subscription),
      leader: undefined,
      read: undefined,
      delivery: undefined,
    }));
    const unknown = this.statuses
      .map(({ subscription }) => subscription)
      .filter(({ topicId, partition }) => !context.node.image.topicById(topicId)?.partitions[partition]);
    session.update([], unknown.slice(MAX_UNKNOWN_PARTITIONS));

    const wantsRecords = request.maxRecords !== 0 && request.maxBytes > 0;
    this.#wanted = wantsRecords ? this.statuses.filter(({ errorCode }) => !errorCode) : [];
  }

  /** Looks at every partition, and returns true if the response should be sent now. Call `acquire` in the same step. */
  attempt(): boolean {
    this.#settings = shareSettings(this.#member.manager.context, this.#member.groupId);
    for (const status of this.#wanted) {
      status.read = status.delivery = undefined;
      if (!status.errorCode) this.#catchError(status, () => this.#findLeader(status));
    }
    // A load that has failed does not end the wait, because the client would ask again at once.
    if (this.#wanted.every(({ errorCode, leader }) => errorCode && !leader?.loadError)) return true;

    const ready = this.#wanted.filter(
      ({ errorCode, leader }) => !errorCode && leader?.canAcquire(this.#settings),
    );
    const partitionMaxBytes = Math.max(1, Math.floor(this.#maxBytes / ready.length));
    let availableBytes = 0;
    for (const status of ready) {
      status.delivery = NO_DELIVERY;
      this.#catchError(status, () => {
        status.read = status.leader!.read(this.#settings, partitionMaxBytes, availableBytes === 0);
      });
      const bytes = status.errorCode ? Infinity : (status.read?.availableBytes ?? 0);
      // With the remainder of the division, the partitions together can reach a `minBytes` that equals `maxBytes`.
      availableBytes +=
        bytes === Infinity ? bytes : Math.min(bytes, Math.ceil(this.#maxBytes / ready.length));
    }
    return ready.length > 0 && availableBytes >= Math.min(this.#request.minBytes, this.#maxBytes);
  }

  /** Resolves when a partition has changed, the time is up, or the client has disconnected. */
  waitForChange(timeoutMs: number): Promise<void> {
    const { node, peer } = this.#context;
    return new Promise((resolve) => {
      const end = (): void => {
        timer.cancel();
        for (const stop of stops) stop();
        resolve();
      };
      const timer = node.clock.after(timeoutMs, end);
      const stops = [peer.onClose(end), ...this.#wanted.flatMap(({ leader }) => leader?.watch(end) ?? [])];
    });
  }

  /** Acquires records from what the last attempt has read. */
  acquire(): void {
    const { batchSize, shareAcquireMode } = this.#request;
    const { memberId } = this.#member;
    const isRecordLimit = shareAcquireMode === AcquireMode.RECORD_LIMIT;
    let { maxRecords } = this.#request;
    for (const status of this.#wanted) {
      const { leader, read } = status;
      if (!leader || !read) continue;
      this.#catchError(status, () => {
        status.delivery = leader.acquire(
          read,
          { memberId, maxRecords, batchSize, isRecordLimit },
          this.#settings,
        );
        for (const range of status.delivery.ranges) maxRecords -= sizeOf(range);
      });
    }
  }

  /** Takes back what `acquire` has locked in this step. */
  undoAcquire(): void {
    for (const { leader, delivery } of this.#wanted)
      if (delivery) leader?.sharePartition?.undoAcquire(delivery.ranges);
  }

  #refusalOf(subscription: SessionPartition): number {
    const topic = this.#context.node.image.topicById(subscription.topicId);
    subscription.topicName ??= topic?.name;
    if (subscription.topicName === undefined) return ErrorCode.UNKNOWN_TOPIC_ID;
    if (!this.#member.mayRead(subscription.topicName)) return ErrorCode.TOPIC_AUTHORIZATION_FAILED;
    return topic?.partitions[subscription.partition] ? ErrorCode.NONE : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  }

  #findLeader(status: ShareFetchStatus): void {
    if (status.leader?.loadError) throw status.leader.loadError;
    status.leader = this.#member.manager.load(this.#session, status.subscription);
  }

  #catchError(status: ShareFetchStatus, action: () => void): void {
    try {
      action();
    } catch (error) {
      status.errorCode = asKafkaError(error).code;
    }
  }
}
