import { isUtf8 } from 'node:buffer';
import type { View } from '../cluster/view.ts';
import { badOption } from '../config/shapes.ts';
import { escapeControls } from '../host/wording.ts';
import type { Topic } from '../metadata/image.ts';
import { type Encoding, shown, type ShownRecord } from './contents.ts';
import { readCommitted } from '../admin/local/records.ts';
import { missingTopicClause } from '../admin/local/topics.ts';
import type { Horizon } from './records.ts';
import { firstFew } from './waits.ts';

const LONGEST_SAMPLE = 120;

interface Progress {
  /** Another leader may lack some of the records, so it is read from the start. */
  readonly leaderEpoch: number;
  readonly matches: ShownRecord[];
  nextOffset: number;
  rejectedCount: number;
}

/** A topic's records that pass a test. Each record is read and tested once per leader, however often this is asked. */
export class MatchingRecords {
  readonly #topicName: string;
  readonly #encoding: Encoding;
  readonly #where: (record: ShownRecord) => unknown;
  readonly #horizon: Horizon;
  /** The topic's id and the horizon's version, for which the rest holds. */
  #basis = '';
  /** By partition. */
  #progress: Progress[] = [];
  #lastRejected: ShownRecord | undefined;

  constructor(
    topicName: string,
    encoding: Encoding,
    horizon: Horizon,
    where: (record: ShownRecord) => unknown = () => true,
  ) {
    this.#topicName = topicName;
    this.#encoding = encoding;
    this.#horizon = horizon;
    this.#where = where;
  }

  /** By partition and offset. Undefined while there are fewer. */
  atLeast(count: number, view: View): ShownRecord[] | undefined {
    const topic = view.image.topic(this.#topicName);
    if (!topic) return undefined;
    this.#readOn(topic, view);
    return this.#matchCount >= count ? this.#progress.flatMap(({ matches }) => matches) : undefined;
  }

  /** Clauses for a message. */
  *shortfalls(count: number, view: View): Generator<string> {
    const topic = view.image.topic(this.#topicName);
    if (!topic) return yield missingTopicClause(this.#topicName, view);
    const last = this.#lastRejected;
    const rejectedCount = this.#progress.reduce((sum, each) => sum + each.rejectedCount, 0);
    const others = last
      ? `, and ${rejectedCount} that \`where\` rejected, the last with the value ${sampleOf(last)}`
      : '';
    yield `topic ${topic.name} has ${this.#matchCount} of ${count} awaited record${count === 1 ? '' : 's'}${others}`;
    yield* firstFew(view.outages(topic).map(({ reason }) => reason));
    const partitions = view.partitionsOf(topic);
    const thin = partitions.find(({ lacksReplicas }) => lacksReplicas);
    if (thin)
      yield `${topic.name}-${thin.index} has fewer replicas in sync than min.insync.replicas, so it commits nothing`;
    const held = partitions.find(({ lastStableOffset, highWatermark }) => lastStableOffset < highWatermark);
    if (held)
      yield `an open transaction holds back ${topic.name}-${held.index} from offset ${held.lastStableOffset}`;
    if (partitions.some(({ log }) => log.segments.all.some(({ aborted }) => aborted.length > 0)))
      yield 'it has aborted records, which do not count';
    if (partitions.some((partition) => this.#horizon.of(topic, partition) > partition.log.startOffset))
      yield 'clear() hid its earlier records';
  }

  get #matchCount(): number {
    return this.#progress.reduce((sum, { matches }) => sum + matches.length, 0);
  }

  #readOn(topic: Topic, view: View): void {
    const basis = `${topic.id} ${this.#horizon.version}`;
    if (basis !== this.#basis) [this.#basis, this.#progress, this.#lastRejected] = [basis, [], undefined];
    for (const partition of view.partitionsOf(topic)) {
      const { index, lastStableOffset, leaderEpoch } = partition;
      let progress = this.#progress[index];
      if (progress?.leaderEpoch !== leaderEpoch) {
        const nextOffset = this.#horizon.of(topic, partition);
        progress = this.#progress[index] = { leaderEpoch, matches: [], nextOffset, rejectedCount: 0 };
      }
      for (const stored of readCommitted(partition, progress.nextOffset)) {
        const record = shown(topic.name, index, stored, this.#encoding);
        if (this.#passes(record)) {
          progress.matches.push(record);
        } else {
          progress.rejectedCount++;
          this.#lastRejected = record;
        }
      }
      progress.nextOffset = Math.max(progress.nextOffset, lastStableOffset);
    }
  }

  #passes(record: ShownRecord): boolean {
    const verdict = this.#where(record) as Partial<Promise<unknown>> | null | undefined;
    if (typeof verdict?.then !== 'function') return Boolean(verdict);
    void verdict.catch?.(() => {});
    throw badOption('The where option returned a promise, which every record would pass; leave out async.');
  }
}

function sampleOf({ value }: ShownRecord): string {
  const isBinary = Buffer.isBuffer(value) && !isUtf8(value);
  const text = isBinary ? `0x${value.toString('hex', 0, LONGEST_SAMPLE)}` : String(value);
  return escapeControls(text.length > LONGEST_SAMPLE ? `${text.slice(0, LONGEST_SAMPLE)}...` : text);
}
