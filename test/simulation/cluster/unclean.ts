/** For seeds in which Kafka's rules allow any loss. All that is left to promise is that the replicas agree in the end. */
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
    const contents = logs.map((log) => {
      // Each replica compacts by itself, so there only each key's last record is alike.
      const kept = new Map<string | number, string>();
      for (const batch of log.batches(fromOffset)) {
        for (const { offset, key, value } of batch.records())
          kept.set(
            log.config.compact ? String(key) : offset,
            `${String(value)}@${offset} in epoch ${batch.leaderEpoch}`,
          );
      }
      return [...kept.values()].sort().join();
    });
    assert(new Set(contents).size === 1, `the replicas of ${ledger.name} differ:\n${contents.join('\n')}`);
  }

  protected override get endOffset(): number {
    return this.cluster.replicaOn(this.cluster.stateOf(this.ledger).leader, this.ledger)?.log.endOffset ?? -1;
  }

  protected override lookAt(): void {}
}
