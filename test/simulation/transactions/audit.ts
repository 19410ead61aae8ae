/** Reads as a `read_committed` consumer, and compares what it receives with the model of the transactions. */
import assert from 'node:assert/strict';
import { errorNameOf } from '../../../src/protocol/errors.ts';
import {
  DescribeTransactions,
  type TransactionState,
} from '../../../src/protocol/messages/describe-transactions.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { ListOffsets } from '../../../src/protocol/messages/list-offsets.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { batchesIn } from '../../../src/protocol/records/batch.ts';
import { readMarker } from '../../../src/protocol/records/control.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import type { BrokerProcess } from '../broker-process.ts';
import { COMPACTED, PARTITIONS, type Place, PLAIN, type TransactionsModel } from './model.ts';

const EARLIEST = -2;
const MARKER_ROUNDS = 10;

interface Shown {
  readonly startOffset: number;
  readonly stableOffset: number;
  /** The producer whose open transaction holds the last stable offset back, if its first batch is still there. */
  readonly holder: bigint | 'unknown' | undefined;
  /** The records that the consumer received, by their ids. */
  readonly records: Map<string, { offset: number; key: string }>;
}

/** Returns how many transactions are open. */
export async function auditTransactions(
  broker: BrokerProcess,
  model: TransactionsModel,
  transactionalIds: string[],
  hasGroups: boolean,
): Promise<number> {
  const open = await openOnceMarked(broker, transactionalIds);
  for (const place of PARTITIONS) {
    const shown = await broker.until(read(broker, place));
    const holders = open.filter(({ topics }) =>
      topics.some(({ topic, partitions }) => topic === place.topic && partitions.includes(place.index)),
    );
    assert(
      shown.holder === undefined ||
        holders.some(({ producerId }) => [producerId, 'unknown'].includes(shown.holder!)),
      `${place.topic}-${place.index} hangs at ${shown.stableOffset}`,
    );
    checkRecords(model, place, shown);
  }
  for (const id of hasGroups ? transactionalIds : []) {
    const offset = await broker.until(stableOffsetOf(broker, id));
    const topics = open.find(({ transactionalId }) => transactionalId === id)?.topics ?? [];
    if (offset !== undefined) checkOffset(model, id, offset);
    else
      assert(
        topics.some(({ topic }) => topic === OFFSETS_TOPIC),
        `the offset of ${id} hangs`,
      );
  }
  for (const transaction of model.all) {
    const isIdle = !open.some(({ transactionalId }) => transactionalId === transaction.transactionalId);
    if (isIdle && transaction.hasFate && transaction.durability === 'none') transaction.durability = 'ended';
  }
  return open.length;
}

async function openOnceMarked(
  broker: BrokerProcess,
  transactionalIds: string[],
): Promise<TransactionState[]> {
  for (let round = 0; ; round++) {
    const { transactionStates } = (await broker.until(
      broker.call(DescribeTransactions, 0, { transactionalIds }),
    ))!;
    for (const { errorCode } of transactionStates)
      assert.match(errorNameOf(errorCode), /^NONE$|ID_NOT_FOUND$/);
    if (!transactionStates.some(({ transactionState }) => transactionState.startsWith('Prepare')))
      return transactionStates.filter(({ transactionState }) => transactionState === 'Ongoing');
    assert(round < MARKER_ROUNDS, 'a transaction hangs before its markers');
    await broker.pass(round === 0 ? 0 : 100);
  }
}

function checkRecords(
  model: TransactionsModel,
  place: Place,
  { startOffset, stableOffset, records }: Shown,
): void {
  const name = `${place.topic}-${place.index}`;
  const latest = new Map([...records.values()].map(({ key, offset }) => [key, offset]));
  const unexplained = new Set(records.keys());
  for (const transaction of model.all) {
    for (const { id, key, offset, place: where } of transaction.writes) {
      if (where !== place) continue;
      if (unexplained.delete(id)) {
        transaction.settle('committed', name);
        // In version 2 each transaction has its own epoch, so no other commit can include it. Only a gap in a compacted
        // log can lose its marker.
        if (transaction.version === 2 && place.topic === PLAIN)
          assert(transaction.wasCommitSent, `${transaction.name} was never committed, but is in ${name}`);
      } else if (offset !== undefined && offset >= startOffset && offset < stableOffset) {
        const isReplaced = place.topic === COMPACTED && (latest.get(key) ?? -1) > offset;
        if (!isReplaced) transaction.settle('aborted', name);
      }
    }
  }
  assert(unexplained.size === 0, `${name} has records that nobody sent there`);
}

function checkOffset(model: TransactionsModel, id: string, offset: number): void {
  const own = model.all.filter(({ transactionalId, staged }) => transactionalId === id && staged);
  const source = own.find(({ staged }) => staged!.offset === offset);
  assert(source || offset === -1, `${id} is at ${offset}, which it did not commit`);
  source?.settle('committed', 'its offset');
  for (const transaction of own) {
    const { offset: staged, isAcknowledged } = transaction.staged!;
    if (isAcknowledged && staged > offset) transaction.settle('aborted', 'its offset');
  }
}

/** Returns the group's committed offset, or undefined while a transaction has a pending commit for it. */
async function stableOffsetOf(broker: BrokerProcess, groupId: string): Promise<number | undefined> {
  const topics = [{ name: PLAIN, partitionIndexes: [0] }];
  const reply = await broker.call(OffsetFetch, 7, { groupId, topics, requireStable: true });
  assert.equal(errorNameOf(reply!.errorCode), 'NONE');
  const { errorCode, committedOffset } = reply!.topics[0]!.partitions[0]!;
  if (errorNameOf(errorCode) === 'UNSTABLE_OFFSET_COMMIT') return undefined;
  assert.equal(errorNameOf(errorCode), 'NONE');
  return Number(committedOffset);
}

async function read(broker: BrokerProcess, { topic, index }: Place): Promise<Shown> {
  const fetch = async (fetchOffset: number, isolationLevel: number) => {
    const partitions = [{ partition: index, fetchOffset, partitionMaxBytes: 1 << 20 }];
    const reply = await broker.call(Fetch, 12, { isolationLevel, topics: [{ topic, partitions }] });
    const answer = reply!.responses[0]!.partitions[0]!;
    assert(answer.errorCode === 0, `${topic}-${index} cannot be read: ${errorNameOf(answer.errorCode)}`);
    return answer;
  };
  const topics = [{ name: topic, partitions: [{ partitionIndex: index, timestamp: EARLIEST }] }];
  const listed = await broker.call(ListOffsets, 7, { replicaId: -1, topics });
  const startOffset = Number(listed!.topics[0]!.partitions[0]!.offset);
  const records: Shown['records'] = new Map();
  for (let offset = startOffset; ;) {
    const [from, answer] = [offset, await fetch(offset, 1)];
    // Like Java's consumer, skip a producer's batches from an aborted transaction's first offset up to its next abort
    // marker.
    const aborts = answer.abortedTransactions!.toSorted((a, b) => Number(a.firstOffset - b.firstOffset));
    const skipped = new Set<bigint>();
    for (const batch of batchesIn(answer.records!)) {
      offset = batch.lastOffset + 1;
      while (aborts[0] && aborts[0].firstOffset < offset) skipped.add(aborts.shift()!.producerId);
      if (batch.isControl && readMarker(batch)?.isCommit === false) skipped.delete(batch.producerId);
      if (batch.isControl || skipped.has(batch.producerId)) continue;
      for (const { key, value } of batch.records()) {
        assert(!records.has(String(value)), `${topic}-${index} has record ${String(value)} twice`);
        records.set(String(value), { offset: batch.baseOffset, key: String(key) });
      }
    }
    if (offset > from) continue;
    const stableOffset = Number(answer.lastStableOffset);
    // No transaction is open, so a record that is missing now will never appear.
    if (stableOffset === Number(answer.highWatermark))
      return { startOffset, stableOffset: Infinity, holder: undefined, records };
    const [first] = stableOffset > startOffset ? batchesIn((await fetch(stableOffset, 0)).records!) : [];
    return { startOffset, stableOffset, holder: first?.producerId ?? 'unknown', records };
  }
}
