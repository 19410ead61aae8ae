import assert from 'node:assert/strict';
import { ShareAcknowledge } from '../../../src/protocol/messages/share-acknowledge.ts';
import { type PartitionData, ShareFetch } from '../../../src/protocol/messages/share-fetch.ts';
import { ShareGroupHeartbeat } from '../../../src/protocol/messages/share-group-heartbeat.ts';
import { batchesIn } from '../../../src/protocol/records/batch.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import { AcknowledgeType } from '../../../src/share/acknowledgements.ts';
import { callOnce, type Connection, type Link, outcomeOf } from './link.ts';
import { LOCK_MS, QUEUE, SHARE_GROUP } from './settings.ts';
import type { Lock, Sending, ShareLedger } from './share-ledger.ts';

const { GAP, ACCEPT, RELEASE, REJECT, RENEW } = AcknowledgeType;
const [OPENING_EPOCH, FINAL_EPOCH] = [0, -1];
const HEARTBEAT_MS = 500;
const LOST_MEMBERSHIP = ['FENCED_MEMBER_EPOCH', 'GROUP_ID_NOT_FOUND', 'UNKNOWN_MEMBER_ID'];

interface Session {
  readonly connection: Connection;
  epoch: number;
  locks: Lock[];
}

/**
 * A share consumer that does everything at random: it accepts, releases, rejects and renews, lets locks expire, closes
 * its session and vanishes. A call may never return, so the member keeps nothing that a later action would wait for.
 */
export class ShareMember {
  /** Once this is set, the member accepts every record at once. */
  isDraining = false;
  readonly #name: string;
  readonly #ledger: ShareLedger;
  #lives = 0;
  #memberEpoch = 0;
  #heartbeatAtMs = -Infinity;
  #pausedUntilMs = 0;
  #topicId: string | undefined;
  #session: Session | undefined;

  constructor(name: string, ledger: ShareLedger) {
    this.#name = name;
    this.#ledger = ledger;
  }

  get #memberId(): string {
    return `${this.#name}-${this.#lives}`;
  }

  async act(link: Link): Promise<void> {
    const { dice } = link;
    if (!this.#topicId || link.nowMs() - this.#heartbeatAtMs > HEARTBEAT_MS) await this.#heartbeat(link);
    if (!this.#topicId || (link.nowMs() < this.#pausedUntilMs && !this.isDraining)) return;
    if (!this.#session?.connection.isOpen)
      this.#session = { connection: link.connect(QUEUE), epoch: OPENING_EPOCH, locks: [] };
    const session = this.#session;
    if (session.locks.length === 0 || this.isDraining) return this.#fetch(link, session);
    const choice = dice.between(1, 20);
    if (choice <= 7) await this.#fetch(link, session);
    else if (choice <= 15) await this.#acknowledge(link, session, session.epoch++, choice > 12);
    else if (choice <= 17) this.#pausedUntilMs = link.nowMs() + LOCK_MS + dice.between(-100, 200);
    else if (choice === 18) await this.#acknowledge(link, session, FINAL_EPOCH, false);
    else this.vanish(link);
  }

  /** Drops the connection without a word, and comes back as a new member. */
  vanish(link: Link): void {
    if (this.#session?.locks.length) link.count('share members that vanished');
    this.#session?.connection.close();
    this.#lives++;
    this.#memberEpoch = 0;
    this.#topicId = undefined;
  }

  async #heartbeat(link: Link): Promise<void> {
    const memberEpoch = this.#memberEpoch;
    const reply = await callOnce(link, OFFSETS_TOPIC, ShareGroupHeartbeat, 1, {
      groupId: SHARE_GROUP,
      memberId: this.#memberId,
      memberEpoch,
      subscribedTopicNames: memberEpoch === 0 ? [QUEUE] : null,
    });
    const what = `${this.#memberId}: heartbeat in epoch ${memberEpoch}`;
    const error = outcomeOf(link, what, reply?.errorCode, memberEpoch > 0 ? LOST_MEMBERSHIP : []);
    if (LOST_MEMBERSHIP.includes(error)) this.#memberEpoch = 0;
    if (error !== 'NONE') return;
    this.#memberEpoch = reply!.memberEpoch;
    this.#heartbeatAtMs = link.nowMs();
    this.#topicId ??= reply!.assignment?.topicPartitions[0]?.topicId;
  }

  /** Chooses what to say of some of the session's locks, and returns the request's topics and their confirmation. */
  #decide(link: Link, session: Session, mayRenew: boolean) {
    const { dice } = link;
    const types = [
      ACCEPT,
      ACCEPT,
      RELEASE,
      RELEASE,
      RELEASE,
      REJECT,
      ...(mayRenew ? [RENEW, RENEW, RENEW] : []),
    ];
    const chosen = session.locks
      .filter(() => this.isDraining || !dice.oneIn(5))
      .sort((a, b) => a.offset - b.offset)
      .map((lock) => ({ lock, type: lock.isGap ? GAP : this.isDraining ? ACCEPT : dice.pick(types) }));
    for (const { lock, type } of chosen) this.#ledger.onAcknowledging(lock, type);
    const given = new Set(chosen.flatMap(({ lock, type }) => (type === RENEW ? [] : lock)));
    session.locks = session.locks.filter((lock) => !given.has(lock));

    const acknowledgementBatches = [];
    for (const { lock, type } of chosen) {
      const last = acknowledgementBatches.at(-1);
      if (last?.lastOffset === lock.offset - 1 && dice.oneIn(2)) {
        last.lastOffset++;
        last.acknowledgeTypes.push(type);
      } else {
        acknowledgementBatches.push({
          firstOffset: lock.offset,
          lastOffset: lock.offset,
          acknowledgeTypes: [type],
        });
      }
    }
    const sending = this.#ledger.send(link, this.#memberId, session.connection);
    const words = chosen.map(({ lock, type }) => `${lock.offset}:${type}`).join(' ');
    const confirm = (errorCode: number | undefined): void => {
      if (chosen.length === 0) return;
      // After a change of leader, the broker may not know that it ever gave these records out.
      const refusals = ['INVALID_RECORD_STATE', 'INVALID_REQUEST'];
      const error = outcomeOf(link, `${sending.memberId}: acknowledge ${words}`, errorCode, refusals);
      for (const { lock, type } of chosen) {
        if (error === 'NONE') this.#ledger.onAcknowledged(link, lock, type, sending);
        else if (refusals.includes(error)) this.#ledger.onRefused(lock, type);
      }
    };
    const topics = [{ topicId: this.#topicId, partitions: [{ partitionIndex: 0, acknowledgementBatches }] }];
    return { request: { groupId: SHARE_GROUP, memberId: sending.memberId, topics }, sending, confirm };
  }

  async #acknowledge(
    link: Link,
    session: Session,
    shareSessionEpoch: number,
    isRenewAck: boolean,
  ): Promise<void> {
    const { request, confirm } = this.#decide(link, session, isRenewAck);
    const isFinal = shareSessionEpoch === FINAL_EPOCH;
    if (isFinal) for (const lock of session.locks) this.#ledger.onAcknowledging(lock, RELEASE);
    const reply = await session.connection.call(ShareAcknowledge, 2, {
      ...request,
      shareSessionEpoch,
      isRenewAck,
    });
    confirm(reply?.errorCode || reply?.responses[0]?.partitions[0]?.errorCode);
    if (isFinal || reply?.errorCode) session.connection.close();
  }

  async #fetch(link: Link, session: Session): Promise<void> {
    const { dice } = link;
    const { request, sending, confirm } = this.#decide(link, session, false);
    this.#ledger.unansweredFetches++;
    const reply = await session.connection.call(ShareFetch, 2, {
      ...request,
      shareSessionEpoch: session.epoch++,
      maxWaitMs: dice.pick([0, 100]),
      minBytes: 1,
      maxBytes: dice.pick([200, 1 << 20]),
      maxRecords: this.isDraining ? 100 : dice.pick([1, 3, 10]),
      batchSize: dice.pick([1, 10]),
      shareAcquireMode: dice.below(2),
    });
    if (reply) this.#ledger.unansweredFetches--;
    const answer = reply?.responses[0]?.partitions[0];
    confirm(reply?.errorCode || answer?.acknowledgeErrorCode);
    const code = reply && (reply.errorCode || (answer?.errorCode ?? 0));
    const error = outcomeOf(link, `${sending.memberId}: share fetch`, code);
    if (error !== 'NONE') session.connection.close();
    else if (answer) this.#take(link, session, sending, answer);
  }

  #take(link: Link, session: Session, since: Sending, { records, acquiredRecords }: PartitionData): void {
    const values = new Map<number, string | undefined>();
    for (const batch of batchesIn(records ?? Buffer.alloc(0)))
      for (const { offset, value } of batch.records())
        values.set(offset, batch.isControl ? undefined : String(value));
    for (const { firstOffset, lastOffset, deliveryCount } of acquiredRecords) {
      link.trace?.(`${since.memberId}: gets ${firstOffset} to ${lastOffset}, in delivery ${deliveryCount}`);
      for (let offset = Number(firstOffset); offset <= lastOffset; offset++) {
        assert(values.has(offset), `${since.memberId} acquires ${QUEUE}@${offset}, and is not sent it`);
        const lock = { offset, deliveryCount, isGap: values.get(offset) === undefined, since };
        this.#ledger.onDelivered(link, lock, values.get(offset));
        session.locks = [...session.locks.filter((each) => each.offset !== offset), lock];
      }
    }
  }
}
