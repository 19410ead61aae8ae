/**
 * Remembers which client wrote which offsets, as a ring of runs. A run is a range of consecutive offsets that one
 * client wrote to one partition in one leader epoch.
 *
 * An offset alone does not identify a record, because a log can be truncated and a topic can be deleted and created
 * again. A topic id, a partition, an offset and a leader epoch together do (KIP-101). So a lookup takes the id and the
 * epoch from the log as it is now, and nothing has to tell this class about truncations and deletions.
 */
import type { Topic } from '../metadata/image.ts';
import type { Partition } from '../replica/partition.ts';
import type { Client } from './client.ts';
import type { RecordWriter } from './types.ts';

const MAX_RUNS = 4096;
const MAX_CLIENT_BYTES = 400 * 1024;

class Run {
  topicId = '';
  partition = 0;
  leaderEpoch = 0;
  firstOffset = 0;
  endOffset = 0;
  time = 0;
  lastTime = 0;
  /** It is undefined once the run has been dropped. */
  client: Client | undefined;
}

export type WriteRun = Readonly<Run & { client: Client }>;

export class Writers {
  #runs: Run[] = [];
  #oldest = 0;
  #length = 0;
  /** Each partition's newest run. The ring may have reused the object for another partition since. */
  readonly #newestRuns = new WeakMap<Partition, Run>();
  /** How many runs refer to each client. */
  readonly #runCounts = new Map<Client, number>();
  #clientBytes = 0;

  add(client: Client, { id }: Topic, partition: Partition, from: number, to: number, nowMs: number): void {
    const { index, leaderEpoch } = partition;
    let run = this.#newestRuns.get(partition);
    const isContinued =
      run?.client === client &&
      run.endOffset === from &&
      run.leaderEpoch === leaderEpoch &&
      run.partition === index &&
      run.topicId === id;
    if (!run || !isContinued) {
      run = this.#takeRun(client);
      run.topicId = id;
      run.partition = index;
      run.leaderEpoch = leaderEpoch;
      run.firstOffset = from;
      run.time = nowMs;
      this.#newestRuns.set(partition, run);
    }
    run.endOffset = to;
    run.lastTime = nowMs;
  }

  /** Returns the writer of the record that the partition's log now has at the offset, if that writer is known. */
  find({ id }: Topic, { index, log }: Partition, offset: number): RecordWriter | undefined {
    if (offset < log.startOffset || offset >= log.endOffset) return undefined;
    const leaderEpoch = log.epochs.epochAt(offset);
    for (let at = this.#length - 1; at >= 0; at--) {
      const run = this.#runs[(this.#oldest + at) % MAX_RUNS]!;
      if (offset < run.firstOffset || offset >= run.endOffset || run.partition !== index) continue;
      if (run.topicId !== id || run.leaderEpoch !== leaderEpoch) continue;
      const { source, clientId, connectionId, principal, software, softwareVersion, address } = run.client!;
      // A truncation may have removed the run's end.
      const epochEnd = log.epochs.endOf(leaderEpoch, log.endOffset)?.endOffset ?? log.endOffset;
      return {
        source,
        clientId,
        connectionId,
        principal,
        software,
        softwareVersion,
        address,
        firstOffset: Math.max(run.firstOffset, log.startOffset),
        lastOffset: Math.min(run.endOffset, epochEnd) - 1,
        time: run.time,
        lastTime: run.lastTime,
      };
    }
    return undefined;
  }

  /** Returns the runs, newest first. They are valid until the next write. */
  runs(): WriteRun[] {
    const newest = this.#oldest + this.#length - 1;
    return Array.from(
      { length: this.#length },
      (_, age) => this.#runs[(newest - age) % MAX_RUNS] as WriteRun,
    );
  }

  clear(): void {
    while (this.#length > 0) this.#dropOldest();
    this.#runs = [];
    this.#oldest = 0;
  }

  #takeRun(client: Client): Run {
    const runCount = this.#runCounts.get(client) ?? 0;
    if (runCount === 0) this.#clientBytes += client.bytes;
    this.#runCounts.set(client, runCount + 1);
    while (this.#length === MAX_RUNS || this.#clientBytes > MAX_CLIENT_BYTES) this.#dropOldest();
    const run = (this.#runs[(this.#oldest + this.#length++) % MAX_RUNS] ??= new Run());
    run.client = client;
    return run;
  }

  #dropOldest(): void {
    const run = this.#runs[this.#oldest]!;
    const client = run.client!;
    const runCount = this.#runCounts.get(client)! - 1;
    if (runCount > 0) this.#runCounts.set(client, runCount);
    else if (this.#runCounts.delete(client)) this.#clientBytes -= client.bytes;
    run.client = undefined;
    this.#oldest = (this.#oldest + 1) % MAX_RUNS;
    this.#length--;
  }
}
