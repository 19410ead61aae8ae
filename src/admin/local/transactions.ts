/**
 * Lists the open transactions. The coordinator knows a transaction's id and timeout, and each partition knows where the
 * transaction began in its log. A hanging transaction (KIP-664) is known only to its partitions.
 */
import type { View } from '../../cluster/view.ts';
import { isInProgress, type TransactionState } from '../../coordinator/transaction/metadata.ts';
import { TRANSACTIONS_TOPIC } from '../../protocol/topic-name.ts';
import { compareNames } from '../names.ts';
import { listingProblem } from './group-details.ts';
import { describeGroup } from './groups.ts';
import { type Int64, showInt64 } from './shown-record.ts';

export interface HeldPartition {
  readonly topic: string;
  readonly partition: number;
  /** `read_committed` consumers cannot pass this offset. It is null if no write of the transaction is seen there. */
  firstOffset: number | null;
  /** The offsets from `firstOffset` up to the high watermark, whoever wrote them. */
  heldOffsets: number | null;
  /** The groups that have a commit or an assignment in the partition, if the transaction holds it back. */
  groups: string[];
}

export interface OpenTransaction {
  readonly producerId: Int64;
  /** This and the next three fields are null if no coordinator here knows the transaction. */
  readonly transactionalId: string | null;
  readonly state: TransactionState | null;
  readonly startedAt: number | null;
  readonly timeoutMs: number | null;
  readonly partitions: HeldPartition[];
}

const UNKNOWN_TO_COORDINATOR = { transactionalId: null, state: null, startedAt: null, timeoutMs: null };

function coordinatedTransactions(view: View): Map<bigint, OpenTransaction> {
  const byProducer = new Map<bigint, OpenTransaction>();
  for (const { machine } of view.nodes.flatMap(({ transactions }) => transactions.runtime.loadedRunners())) {
    for (const [transactionalId, transaction] of machine.byId) {
      if (!isInProgress(transaction)) continue;
      const { producerId, state, startedMs: startedAt, timeoutMs } = transaction;
      const partitions = [...transaction.partitions].flatMap(([topic, indexes]) =>
        Array.from(indexes, (partition) => ({
          topic,
          partition,
          firstOffset: null,
          heldOffsets: null,
          groups: [],
        })),
      );
      byProducer.set(producerId, {
        producerId: showInt64(producerId),
        transactionalId,
        state,
        startedAt,
        timeoutMs,
        partitions,
      });
    }
  }
  return byProducer;
}

/** Returns the groups that have a commit or an assignment in each partition, by `topic partition`. */
function groupsByPartition(view: View): Map<string, Set<string>> {
  const groups = new Map<string, Set<string>>();
  for (const group of view.groupIds().sort(compareNames)) {
    const committed = [...(view.stateMachineFor(group)?.offsets.forGroup(group) ?? [])].flatMap(
      ([topic, commits]) => Array.from(commits.keys(), (index) => ({ topic, index })),
    );
    const assigned = describeGroup(group, view)?.members.flatMap(({ partitions }) => partitions) ?? [];
    for (const { topic, index } of [...committed, ...assigned])
      groups.set(`${topic} ${index}`, (groups.get(`${topic} ${index}`) ?? new Set<string>()).add(group));
  }
  return groups;
}

/** The oldest transaction is first. */
export function listOpenTransactions(view: View): {
  transactions: OpenTransaction[];
  problem: string | null;
} {
  const byProducer = coordinatedTransactions(view);
  let readers: Map<string, Set<string>> | undefined;
  for (const topic of view.image.topics()) {
    for (const { index, log, highWatermark, isLeader } of view.leaderReplicas(topic)) {
      for (const [producerId, offset] of isLeader ? log.producers.openTransactions : []) {
        const transaction = byProducer.get(producerId) ?? {
          producerId: showInt64(producerId),
          ...UNKNOWN_TO_COORDINATOR,
          partitions: [],
        };
        byProducer.set(producerId, transaction);
        const firstOffset = Math.max(offset, log.startOffset);
        const groups = [...((readers ??= groupsByPartition(view)).get(`${topic.name} ${index}`) ?? [])];
        const held = { firstOffset, heldOffsets: Math.max(0, highWatermark - firstOffset), groups };
        const listed = transaction.partitions.find(
          (each) => each.topic === topic.name && each.partition === index,
        );
        if (listed) Object.assign(listed, held);
        else transaction.partitions.push({ topic: topic.name, partition: index, ...held });
      }
    }
  }
  const transactions = [...byProducer.values()].sort((a, b) => (a.startedAt ?? 0) - (b.startedAt ?? 0));
  for (const { partitions } of transactions)
    partitions.sort((a, b) => compareNames(a.topic, b.topic) || a.partition - b.partition);
  return { transactions, problem: listingProblem(view, TRANSACTIONS_TOPIC, 'transactions') };
}
