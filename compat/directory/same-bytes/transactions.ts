/**
 * Generates interleaved transactions of both versions from a seed. Markers carry the broker's time, so that time is
 * masked.
 */
import { batchesIn } from '../../../src/protocol/records/batch.ts';
import { At } from '../../../src/protocol/records/layout.ts';
import type { Context } from '../../harness/context.ts';
import { Dice } from '../../harness/dice.ts';
import { createLog } from '../../scenarios/support/requests.ts';
import { Transactor } from '../transactor.ts';

export const TRANSACTIONS = 'transactions';

const STEPS = 60;
/**
 * The records are dated later than any marker, so that no time index depends on the broker's clock. Kafka allows
 * timestamps up to an hour ahead.
 */
const START_MS = Date.now() + 55 * 60_000;
const SNAPSHOT = { crcAt: 2, headerBytes: 10, entryBytes: 46, timeAt: 26 };

export class TransactionWriter {
  readonly #dice: Dice;
  readonly #transactors: Transactor[] = [];
  #timestamp = START_MS;

  constructor(seed: number) {
    this.#dice = new Dice(seed);
  }

  /** Each call leaves transactions open. */
  async write(t: Context): Promise<void> {
    const [dice, transactors] = [this.#dice, this.#transactors];
    const configs = { 'segment.index.bytes': '48', 'index.interval.bytes': '1000' };
    const isFirst = transactors.length === 0;
    const topic = await (isFirst ? createLog(t, TRANSACTIONS, { configs }) : t.awaitTopic(TRANSACTIONS));
    for (const version of isFirst ? ([1, 1, 2, 2] as const) : [])
      transactors.push(await Transactor.start(t, `writer${transactors.length}`, version));
    for (const each of transactors) await each.state(t);
    for (let left = STEPS; left > 0; left--) {
      const one = dice.pick(transactors);
      if (one.isOpen && left > 1 && dice.oneIn(2)) await one.end(t, dice.oneIn(2));
      else
        await one.send(t, topic, [{ value: dice.bytes(dice.between(1, 900)), timestamp: ++this.#timestamp }]);
    }
  }
}

/** Zeroes the markers' times, wherever they stand, and the CRCs over them. */
export function withoutMarkerTimes(files: Map<string, Buffer>): Map<string, Buffer> {
  for (const [name, bytes] of files) {
    if (name.endsWith('.log')) {
      for (const batch of [...batchesIn(bytes)].filter(({ isControl }) => isControl))
        batch.bytes.fill(0, At.crc, At.attributes).fill(0, At.baseTimestamp, At.producerId);
    } else if (name.endsWith('.snapshot')) {
      bytes.writeInt32BE(0, SNAPSHOT.crcAt);
      for (let at = SNAPSHOT.headerBytes + SNAPSHOT.timeAt; at < bytes.length; at += SNAPSHOT.entryBytes)
        if (bytes.readBigInt64BE(at) < START_MS) bytes.writeBigInt64BE(0n, at);
    }
  }
  return files;
}
