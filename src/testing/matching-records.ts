import { isUtf8 } from 'node:buffer';
import type { View } from '../cluster/view.ts';
import { badOption } from '../config/argument-checks.ts';
import { escapeControls } from '../host/wording.ts';
import type { Topic } from '../metadata/image.ts';
import { type Encoding, decodeRecord, type DecodedRecord } from './user-records.ts';
import { readCommitted } from '../admin/local/records.ts';
import { missingTopicClause } from '../admin/local/topics.ts';
import type { OffsetBaseline } from './offset-baseline.ts';
import { firstFew } from './waits.ts';

const MAX_SAMPLE_LENGTH = 120;

interface PartitionScan {
  /**
   * The leader epoch in which the partition was scanned. A new leader may lack some records, so the scan starts again
   * when the epoch changes.
   */
  readonly leaderEpoch: number;
  readonly matches: DecodedRecord[];
  nextOffset: number;
  rejectedCount: number;
}

/**
 * Collects the records of a topic that pass a `where` function. Each record is read and tested only once per
 * leader epoch, however often the result is requested.
 */
export class MatchingRecords {
  readonly #topicName: string;
  readonly #encoding: Encoding;
  readonly #where: (record: DecodedRecord) => unknown;
  readonly #baseline: OffsetBaseline;
  /**
   * The topic id and the `OffsetBaseline.version` for which `#scans` is valid. If either changes, the scans are
   * discarded.
   */
  #scanKey = '';
  /** The scan of each partition, by partition index. */
  #scans: PartitionScan[] = [];
  #lastRejected: DecodedRecord | undefined;

  constructor(
    topicName: string,
    encoding: Encoding,
    baseline: OffsetBaseline,
    where: (record: DecodedRecord) => unknown = () => true,
  ) {
    this.#topicName = topicName;
    this.#encoding = encoding;
    this.#baseline = baseline;
    this.#where = where;
  }

  /** Returns all matches, sorted by partition and offset, or undefined while there are fewer than `count`. */
  matchesIfAtLeast(count: number, view: View): DecodedRecord[] | undefined {
    const topic = view.image.topic(this.#topicName);
    if (!topic) return undefined;
    this.#scanNewRecords(topic, view);
    return this.#matchCount >= count ? this.#scans.flatMap(({ matches }) => matches) : undefined;
  }

  /** Yields the reasons why there are fewer than `count` matches, as clauses for an error message. */
  *unmetConditions(count: number, view: View): Generator<string> {
    const topic = view.image.topic(this.#topicName);
    if (!topic) return yield missingTopicClause(this.#topicName, view);
    const last = this.#lastRejected;
    const rejectedCount = this.#scans.reduce((sum, each) => sum + each.rejectedCount, 0);
    const others = last
      ? `, and ${rejectedCount} that \`where\` rejected, the last with the value ${formatSample(last)}`
      : '';
    yield `topic ${topic.name} has ${this.#matchCount} of ${count} awaited record${count === 1 ? '' : 's'}${others}`;
    yield* firstFew(view.outages(topic).map(({ reason }) => reason));
    const partitions = view.leaderReplicas(topic);
    const underMinIsr = partitions.find(({ isUnderMinIsr }) => isUnderMinIsr);
    if (underMinIsr)
      yield `${topic.name}-${underMinIsr.index} has fewer in-sync replicas than min.insync.replicas, so its high watermark does not advance`;
    const withOpenTransaction = partitions.find(
      ({ lastStableOffset, highWatermark }) => lastStableOffset < highWatermark,
    );
    if (withOpenTransaction)
      yield `an open transaction holds back ${topic.name}-${withOpenTransaction.index} from offset ${withOpenTransaction.lastStableOffset}`;
    if (partitions.some(({ log }) => log.segments.all.some(({ aborted }) => aborted.length > 0)))
      yield 'it has aborted records, which do not count';
    if (
      partitions.some((partition) => this.#baseline.startOffset(topic, partition) > partition.log.startOffset)
    )
      yield 'clear() hid its earlier records';
  }

  get #matchCount(): number {
    return this.#scans.reduce((sum, { matches }) => sum + matches.length, 0);
  }

  #scanNewRecords(topic: Topic, view: View): void {
    const scanKey = `${topic.id} ${this.#baseline.version}`;
    if (scanKey !== this.#scanKey)
      [this.#scanKey, this.#scans, this.#lastRejected] = [scanKey, [], undefined];
    for (const partition of view.leaderReplicas(topic)) {
      const { index, lastStableOffset, leaderEpoch } = partition;
      let scan = this.#scans[index];
      if (scan?.leaderEpoch !== leaderEpoch) {
        const nextOffset = this.#baseline.startOffset(topic, partition);
        scan = this.#scans[index] = { leaderEpoch, matches: [], nextOffset, rejectedCount: 0 };
      }
      for (const stored of readCommitted(partition, scan.nextOffset)) {
        const record = decodeRecord(topic.name, index, stored, this.#encoding);
        if (this.#passes(record)) {
          scan.matches.push(record);
        } else {
          scan.rejectedCount++;
          this.#lastRejected = record;
        }
      }
      scan.nextOffset = Math.max(scan.nextOffset, lastStableOffset);
    }
  }

  #passes(record: DecodedRecord): boolean {
    const verdict = this.#where(record) as Partial<Promise<unknown>> | null | undefined;
    if (typeof verdict?.then !== 'function') return Boolean(verdict);
    void verdict.catch?.(() => {});
    throw badOption('The where option returned a promise, which every record would pass; leave out async.');
  }
}

function formatSample({ value }: DecodedRecord): string {
  const isBinary = Buffer.isBuffer(value) && !isUtf8(value);
  const text = isBinary ? `0x${value.toString('hex', 0, MAX_SAMPLE_LENGTH)}` : String(value);
  return escapeControls(text.length > MAX_SAMPLE_LENGTH ? `${text.slice(0, MAX_SAMPLE_LENGTH)}...` : text);
}
