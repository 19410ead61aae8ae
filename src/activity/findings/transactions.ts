/**
 * The finding about an open transaction that blocks readers. Every transaction holds the last stable offset back while it
 * is in progress, so one counts only if its producer has left or has stopped writing. The finding ends with the transaction.
 */
import { quote } from '../../host/wording.ts';
import type { TransactionMetadata } from '../../coordinator/transaction/metadata.ts';
import type { View } from '../../cluster/view.ts';
import type { Partition } from '../../replica/partition.ts';
import { partitionName } from '../../storage/names.ts';
import type { Finding } from '../types.ts';
import { createFinding, type Sources } from './finding.ts';
import { topicReaders } from './readers.ts';

/** A producer that has written nothing for this long is no longer busy with its transaction. */
const IDLE_MS = 5000;
const MAX_SCANNED_BYTES = 16 * 1024 * 1024;
const BATCH_COST_BYTES = 2048;

function* ongoingTransactions(view: View): Generator<[string, TransactionMetadata]> {
  for (const { transactions } of view.nodes)
    for (const { machine } of transactions.runtime.loadedRunners())
      for (const entry of machine.byId) if (entry[1].state === 'Ongoing') yield entry;
}

/** Whether the log has a record from this offset on that only the last stable offset keeps from readers. */
function hasWaitingRecord({ log }: Partition, fromOffset: number, budget: { bytes: number }): boolean {
  if (fromOffset >= log.endOffset || budget.bytes <= 0) return false;
  const openSince = new Map(
    log.producers.toEntries().map((each) => [each.producerId, each.transactionStart]),
  );
  for (const batch of log.batches(fromOffset)) {
    const start = batch.isTransactional ? (openSince.get(batch.producerId) ?? -1) : -1;
    if (!batch.isControl && (start < 0 || batch.baseOffset < start)) return true;
    budget.bytes -= batch.sizeBytes + BATCH_COST_BYTES;
    if (budget.bytes <= 0) break;
  }
  return false;
}

export function* openTransactions(evidence: Sources): Generator<Finding> {
  const { activity, view, nowMs, firstOffset } = evidence;
  const budget = { bytes: MAX_SCANNED_BYTES };
  let readers;
  for (const [transactionalId, transaction] of ongoingTransactions(view)) {
    const { producerId, timeoutMs, startedMs, updatedMs, partitions } = transaction;
    const writer = activity.clues.produces.transactionWriter(producerId);
    const time = Math.max(updatedMs, writer?.lastWriteAt ?? 0);
    const idleMs = nowMs - time;
    const hasLeft = writer !== undefined && writer.peer.isClosed && !writer.peer.isClosedByBroker;
    if (!hasLeft && idleMs < IDLE_MS) continue;

    const blocked = [];
    for (const [name, indexes] of partitions) {
      const topic = view.image.topic(name);
      const isRead = (readers ??= topicReaders(evidence)).has(name);
      for (const index of indexes) {
        const partition = topic && view.partition(topic, index);
        const entry = partition?.log.producers.toEntries().find((each) => each.producerId === producerId);
        if (!topic || !partition || !entry || entry.transactionStart < 0) continue;
        const start = entry.transactionStart;
        const visibleFrom = Math.max(start, firstOffset(topic, partition));
        const isAwaited = isRead && start === visibleFrom && (hasLeft || idleMs > timeoutMs / 2);
        if (isAwaited || hasWaitingRecord(partition, visibleFrom, budget))
          blocked.push({ topic: name, index, start });
      }
    }
    if (!blocked[0]) continue;

    const clientId = writer?.client.clientId ?? null;
    const producer = clientId ? `Its producer, client ${quote(clientId)},` : 'Its producer';
    const state = hasLeft ? 'has disconnected' : `has written nothing for ${Math.round(idleMs / 1000)} s`;
    const leftSeconds = Math.max(0, Math.ceil((startedMs + timeoutMs - nowMs) / 1000));
    yield createFinding({
      code: 'open-transaction',
      evidence: `The transaction of ${quote(transactionalId)} is open, so read_committed consumers cannot read ${partitionName(blocked[0])} from offset ${blocked[0].start} on. ${producer} ${state}, and the transaction times out in ${leftSeconds} s.`,
      fix: 'Commit or abort on every path of the code. A new producer with the same transactional id aborts the transaction at once.',
      topics: [...new Set(blocked.map(({ topic }) => topic))],
      clientId,
      time,
    });
  }
}
