/**
 * For seeds in which Kafka's protocol allows records to be lost. The only guarantee left is that the replicas agree in
 * the end.
 */
import assert from 'node:assert/strict';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import type { Client } from './client.ts';
import type { Place } from './cluster.ts';
import { Watch } from './watch.ts';

/** Sends each batch once, to whichever broker believes that it leads. */
export class CarelessProducer {
  readonly #client: Client;
  readonly #places: readonly Place[];
  #count = 0;

  constructor(client: Client, places: readonly Place[]) {
    this.#client = client;
    this.#places = places;
  }

  async act(): Promise<void> {
    const { cluster, name } = this.#client;
    const { dice, clock } = cluster.world;
    const place = dice.pick(this.#places);
    const leaders = cluster.machines.filter(({ id }) => cluster.replicaOn(id, place)?.isLeader);
    if (leaders.length === 0) return;
    const records = Array.from({ length: dice.between(1, 3) }, () => ({
      key: Buffer.from(`k${dice.between(0, 5)}`),
      value: Buffer.from(`${name}#${++this.#count}`),
    }));
    const { bytes } = buildBatch(records, { timestamp: clock.nowMs() });
    await this.#client.produce(dice.pick(leaders).id, place, bytes, { acks: dice.pick([1, 1, -1]) });
  }
}

export class FinalWatch extends Watch {
  override audit(): void {
    const { cluster, ledger } = this;
    const logs = cluster.stateOf(ledger).replicas.map((id) => cluster.replicaOn(id, ledger)!.log);
    const fromOffset = Math.max(...logs.map(({ startOffset }) => startOffset));
    const known = new Map<number, string>();
    for (const log of logs) {
      let count = 0;
      for (const batch of log.batches(fromOffset)) {
        for (const { offset, value } of batch.records()) {
          if (offset < fromOffset) continue;
          const record = `${String(value)} in epoch ${batch.leaderEpoch}`;
          assert((known.get(offset) ?? record) === record, `the replicas differ at ${ledger.name}@${offset}`);
          known.set(offset, record);
          count++;
        }
      }
      // As in Kafka, a replica may have compacted a record away in favour of a later one, which an unclean election
      // then removed.
      assert(
        log.config.compact || count === log.endOffset - fromOffset,
        `a replica of ${ledger.name} has a hole`,
      );
    }
  }

  protected override get endOffset(): number {
    return this.cluster.replicaOn(this.cluster.stateOf(this.ledger).leader, this.ledger)?.log.endOffset ?? -1;
  }

  protected override lookAt(): void {}
}
