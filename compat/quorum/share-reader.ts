/** Takes and acknowledges the records of a topic's first partition for a share group, and keeps count of the outcomes. */
import { ShareAcknowledge } from '../../src/protocol/messages/share-acknowledge.ts';
import { ShareFetch } from '../../src/protocol/messages/share-fetch.ts';
import { type Address, withWire } from '../harness/wire.ts';

const [ACCEPT, RELEASE] = [1, 2];
const CLOSING_EPOCH = -1;

export class ShareReader {
  readonly delivered = new Set<number>();
  /** The offsets whose acceptance a broker has confirmed. */
  readonly accepted = new Set<number>();
  /** The offsets that were delivered again after such a confirmation. */
  readonly cameBack: number[] = [];
  readonly #groupId: string;
  readonly #topicId: string;
  #sessionCount = 0;

  constructor(groupId: string, topicId: string) {
    this.#groupId = groupId;
    this.#topicId = topicId;
  }

  /**
   * Takes up to `maxRecords` records in a session of their own, and accepts them. Each fifth is released at its first
   * delivery, so that the stored state has gaps.
   */
  take(leader: Address, maxRecords: number): Promise<void> {
    const [member, topicId] = [
      { groupId: this.#groupId, memberId: `m${this.#sessionCount++}` },
      this.#topicId,
    ];
    return withWire(leader, async (wire) => {
      const limits = { maxWaitMs: 100, minBytes: 1, maxBytes: 100_000, maxRecords, batchSize: maxRecords };
      const wanted = {
        ...limits,
        shareAcquireMode: 1,
        topics: [{ topicId, partitions: [{ partitionIndex: 0 }] }],
      };
      const { responses } = await wire.call(ShareFetch, 2, { ...member, ...wanted, shareSessionEpoch: 0 });
      const offsets = (responses[0]?.partitions[0]?.acquiredRecords ?? []).flatMap(
        ({ firstOffset, lastOffset }) =>
          Array.from(
            { length: Number(lastOffset - firstOffset) + 1 },
            (_, index) => Number(firstOffset) + index,
          ),
      );
      if (offsets.length === 0) return;
      this.cameBack.push(...offsets.filter((offset) => this.accepted.has(offset)));
      const accepting = offsets.filter((offset) => offset % 5 !== 0 || this.delivered.has(offset));
      for (const offset of offsets) this.delivered.add(offset);
      const acknowledgementBatches = offsets.map((offset) => ({
        firstOffset: offset,
        lastOffset: offset,
        acknowledgeTypes: [accepting.includes(offset) ? ACCEPT : RELEASE],
      }));
      const topics = [{ topicId, partitions: [{ partitionIndex: 0, acknowledgementBatches }] }];
      const reply = await wire.call(ShareAcknowledge, 2, {
        ...member,
        topics,
        shareSessionEpoch: CLOSING_EPOCH,
      });
      if (reply.responses[0]?.partitions[0]?.errorCode === 0)
        for (const offset of accepting) this.accepted.add(offset);
    });
  }
}
