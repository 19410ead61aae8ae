/**
 * The finding about a retry that was stored twice. The broker drops an idempotent producer's retry, so this concerns only
 * batches without a producer id.
 *
 * Equal records alone prove nothing, because an app may send them on purpose. So the producer must also have had a reason to
 * think that the first copy had failed. The comparison is by record and ignores partitions and timestamps, because kafkajs
 * partitions and stamps its records again for each try.
 */
import { count, quote } from '../../host/wording.ts';
import { partitionName } from '../../storage/names.ts';
import type { Finding } from '../types.ts';
import { createFinding, type Sources, type RecentBatch, type RecentTopic, writerName } from './finding.ts';
import { SLOW_REPLY_MS, type UnansweredBatch } from './produce-notes.ts';

/** A record that reaches the broker within this time of its timestamp was stamped by its producer's clock. */
const MAX_SEND_DELAY_MS = 30_000;

interface Copy {
  readonly batch: RecentBatch;
  readonly offset: number;
  readonly timestamp: number;
  readonly unanswered: UnansweredBatch | undefined;
}

/** Returns the copies of each record that one client id has written more than once, in the order of their writing. */
function repeatedRecords({ topic, batches }: RecentTopic, { activity }: Sources): Copy[][] {
  const byContent = new Map<string, Copy[]>();
  for (const batch of batches) {
    const { hasProducerId, writer, partition, baseOffset, records } = batch;
    if (hasProducerId || writer.source !== 'client') continue;
    const unanswered = activity.clues.produces.unanswered(topic.id, partition, baseOffset);
    for (const { fingerprint, offset, timestamp } of records) {
      const content = `${fingerprint} ${writer.clientId}`;
      const copies = byContent.get(content) ?? [];
      if (copies.push({ batch, offset, timestamp, unanswered }) === 1) byContent.set(content, copies);
    }
  }
  const connectionOf = ({ batch }: Copy): number => batch.writer.connectionId ?? 0;
  return [...byContent.values()]
    .filter((copies) => copies.length > 1)
    .map((copies) => copies.sort((a, b) => a.timestamp - b.timestamp || connectionOf(a) - connectionOf(b)));
}

/** Returns why the producer sent `retry`, or undefined if nothing shows that it is a retry of `first`. */
function retryCause(
  first: Copy,
  retry: Copy,
  closedAt: (connectionId: number | null) => number,
): string | undefined {
  const [{ writer }, { writer: retrier }] = [first.batch, retry.batch];
  const isSameConnection = writer.connectionId === retrier.connectionId;
  const { reply, durationMs = 0 } = first.unanswered ?? {};
  if (first.batch === retry.batch) return undefined;
  if (reply === 'lost') return isSameConnection ? undefined : 'its connection closed before the reply';
  if (reply === 'failed') return 'the reply had an error for this batch or for another in its request';

  // kafkajs keeps its connection after a timeout, and stamps the retry while the first try still waits for its reply.
  const pauseMs = retry.timestamp - first.timestamp;
  if (reply === 'slow' && isSameConnection && pauseMs >= SLOW_REPLY_MS && pauseMs < durationMs)
    return `the reply took ${Math.round(durationMs)} ms`;

  // The broker does not notice a reply that the network loses. But most clients keep a record's timestamp for its retry.
  const isStampedAtSend =
    first.timestamp > writer.time - MAX_SEND_DELAY_MS && first.timestamp <= writer.lastTime;
  const isAfterReconnect = !isSameConnection && closedAt(writer.connectionId) <= retrier.time;
  return pauseMs === 0 && isStampedAtSend && isAfterReconnect ? 'it lost its connection' : undefined;
}

export function* duplicatedRetries(topics: readonly RecentTopic[], sources: Sources): Generator<Finding> {
  const closes = new Map<number | null, number | null>(
    sources.activity.connections().map(({ id, closedAt }) => [id, closedAt]),
  );
  const closedAt = (connectionId: number | null): number => closes.get(connectionId) ?? Infinity;
  for (const recent of topics) {
    const byClient = new Map<string | null, { first: Copy; retry: Copy; cause: string; total: number }>();
    for (const copies of repeatedRecords(recent, sources)) {
      const [first, retry] = copies as [Copy, Copy];
      const cause = retryCause(first, retry, closedAt);
      const mayHaveFailed = ({ unanswered, timestamp }: Copy): boolean =>
        unanswered !== undefined || timestamp - first.timestamp < (first.unanswered?.durationMs ?? 0);
      // If a later copy follows one that was acknowledged, the app repeats this record by itself.
      if (!cause || !copies.slice(1, -1).every(mayHaveFailed)) continue;
      const { clientId } = first.batch.writer;
      const found = byClient.get(clientId) ?? { first, retry, cause, total: 0 };
      found.total++;
      byClient.set(clientId, found);
    }
    const { name } = recent.topic;
    const place = ({ batch, offset }: Copy): string =>
      `offset ${offset} of ${partitionName({ topic: name, index: batch.partition })}`;
    for (const [clientId, { first, retry, cause, total }] of byClient)
      yield createFinding({
        code: 'retry-stored-twice',
        evidence: `Topic ${quote(name)} has ${count(total, 'record')} more than once, because ${writerName(first.batch.writer)} is not idempotent, and sent a batch again after ${cause}. The record at ${place(first)} is also at ${place(retry)}.`,
        fix: 'Make the producer idempotent: set enable.idempotence=true, or idempotent: true in kafkajs.',
        topics: [name],
        clientId,
        time: retry.batch.writer.lastTime,
      });
  }
}
