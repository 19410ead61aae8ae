/** Clients that read while the faults go on, and check each reply at once. */
import assert from 'node:assert/strict';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { ListOffsets } from '../../../src/protocol/messages/list-offsets.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { batchesIn } from '../../../src/protocol/records/batch.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import type { Client } from './client.ts';
import type { Place } from './cluster.ts';
import type { Ledger } from './ledger.ts';

const [LATEST, EARLIEST] = [-1, -2];

/**
 * Checks fetched records against the ledger, and returns the next offset. With `aborted`, it also checks what a
 * `read_committed` consumer would skip.
 */
export function checkShown(
  who: string,
  ledger: Ledger,
  fromOffset: number,
  records: Buffer,
  aborted: readonly { producerId: bigint; firstOffset: number | bigint }[] | null,
): number {
  const waiting = [...(aborted ?? [])];
  const skipped = new Set<bigint>();
  let offset = fromOffset;
  for (const batch of batchesIn(records)) {
    ledger.check(who, offset, batch);
    offset = batch.lastOffset + 1;
    while (waiting[0] && waiting[0].firstOffset < offset) skipped.add(waiting.shift()!.producerId);
    if (batch.isControl) skipped.delete(batch.producerId);
    if (!aborted || batch.isControl || !batch.isTransactional || batch.recordCount === 0) continue;
    const entry = ledger.entries[batch.baseOffset]!;
    const isSkipped = skipped.has(batch.producerId);
    const taken = isSkipped ? 'aborted' : 'committed';
    // A broker that has restarted also counts the markers above its high watermark. That is safe, because their
    // coordinator's decision is committed.
    if (entry.fate === 'open' && entry.offset < ledger.recoveredOffset) entry.foreseen ??= taken;
    const fate = entry.foreseen ?? entry.fate;
    if (fate !== taken)
      assert.fail(
        `${who} ${isSkipped ? 'skips' : 'reads'} ${ledger.name}@${batch.baseOffset}, which is ${fate}`,
      );
  }
  return offset;
}

export class Consumer {
  readonly #client: Client;
  readonly #ledgers: readonly Ledger[];
  readonly #isolationLevel: number;
  readonly #positions = new Map<Ledger, number>();

  constructor(client: Client, ledgers: readonly Ledger[], isCommittedOnly: boolean) {
    this.#client = client;
    this.#ledgers = ledgers;
    this.#isolationLevel = Number(isCommittedOnly);
  }

  async act(): Promise<void> {
    const { dice } = this.#client.cluster.world;
    const ledger = dice.pick(this.#ledgers);
    if (!dice.oneIn(5)) return this.#fetch(ledger);
    const latest = await this.#offsetFor(ledger, LATEST);
    const isSound =
      latest <= ledger.endOffset && (this.#isolationLevel || latest >= (this.#positions.get(ledger) ?? 0));
    assert(isSound, `${this.#client.name} is told that ${ledger.name} ends at ${latest}`);
  }

  async #fetch(ledger: Ledger): Promise<void> {
    const client = this.#client;
    const { dice, tally } = client.cluster.world;
    const fetchOffset = this.#positions.get(ledger) ?? 0;
    const answer = await client.retryAtLeader(
      `fetch ${ledger.name}@${fetchOffset}`,
      ledger,
      async ({ leader, leaderEpoch: currentLeaderEpoch }) => {
        const partitionMaxBytes = dice.pick([200, 1 << 20, 1 << 20]);
        const partitions = [{ partition: ledger.index, currentLeaderEpoch, fetchOffset, partitionMaxBytes }];
        const reply = await client.call(leader, Fetch, 12, {
          isolationLevel: this.#isolationLevel,
          minBytes: 1,
          maxWaitMs: 100,
          topics: [{ topic: ledger.topic, partitions }],
        });
        return reply?.responses[0]!.partitions[0];
      },
      () => (fetchOffset < ledger.deletedOffset ? ['OFFSET_OUT_OF_RANGE'] : []),
    );
    const aborted = this.#isolationLevel ? (answer.abortedTransactions ?? []) : null;
    if (answer.errorCode) return void this.#positions.set(ledger, await this.#offsetFor(ledger, EARLIEST));
    const nextOffset = checkShown(client.name, ledger, fetchOffset, answer.records!, aborted);
    tally.add('records shown to consumers', nextOffset - fetchOffset);
    this.#positions.set(ledger, nextOffset);
  }

  async #offsetFor(ledger: Ledger, timestamp: number): Promise<number> {
    const what = `list ${ledger.name} at ${timestamp}`;
    const { offset } = await this.#client.retryAtLeader(what, ledger, async ({ leader, leaderEpoch }) => {
      const partitions = [{ partitionIndex: ledger.index, currentLeaderEpoch: leaderEpoch, timestamp }];
      const reply = await this.#client.call(leader, ListOffsets, 7, {
        replicaId: -1,
        isolationLevel: this.#isolationLevel,
        topics: [{ name: ledger.topic, partitions }],
      });
      return reply?.topics[0]!.partitions[0];
    });
    return Number(offset);
  }
}

/**
 * Reads a group's committed offset. As in Kafka, a deposed coordinator answers with stale state, so only the current
 * one is asked.
 */
export async function committedOffset(
  client: Client,
  groupId: string,
  { topic, index }: Place,
): Promise<number> {
  const place = client.coordinatorOf(OFFSETS_TOPIC, groupId);
  const answer = await client.retryAtLeader(`read the offset of ${groupId}`, place, async ({ leader }) => {
    const { cluster } = client;
    if (cluster.replicaOn(leader, place)?.leaderEpoch !== cluster.stateOf(place).leaderEpoch)
      return undefined;
    const groups = [{ groupId, topics: [{ name: topic, partitionIndexes: [index] }] }];
    const group = (await client.call(leader, OffsetFetch, 8, { groups, requireStable: true }))?.groups[0];
    return group?.errorCode ? { ...group, committedOffset: -1n } : group?.topics[0]!.partitions[0];
  });
  return Number(answer.committedOffset);
}

/** Commits rising offsets for a group without members, and reads them back. */
export class Committer {
  readonly #client: Client;
  readonly #place: Place;
  #offset = -1;

  constructor(client: Client, place: Place) {
    this.#client = client;
    this.#place = place;
  }

  async act(): Promise<void> {
    const client = this.#client;
    const { dice, tally } = client.cluster.world;
    if (dice.oneIn(2)) return this.audit();
    const partitions = [{ partitionIndex: this.#place.index, committedOffset: ++this.#offset }];
    const request = { groupId: client.name, topics: [{ name: this.#place.topic, partitions }] };
    await client.retryAtLeader(
      `commit ${this.#offset}`,
      client.coordinatorOf(OFFSETS_TOPIC, client.name),
      async ({ leader }) => (await client.call(leader, OffsetCommit, 8, request))?.topics[0]!.partitions[0],
    );
    tally.add('offset commits');
  }

  async audit(): Promise<void> {
    const found = await committedOffset(this.#client, this.#client.name, this.#place);
    assert(found === this.#offset, `the commit of offset ${this.#offset} is lost: the group is at ${found}`);
  }
}
