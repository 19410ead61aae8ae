/** The clients that run for the whole soak. Each returns the number of records that it wrote. */
import assert from 'node:assert/strict';
import { type Address, withWire } from '../../harness/wire.ts';
import { checkEntries, entriesFrom, type Ledger } from '../ledger.ts';
import { commit, idempotentBatch, labelOf, newProducerId, read, readAll, send } from '../requests.ts';
import type { Pace } from './pace.ts';

const PERIOD_MS = 100;
const BATCH_RECORDS = 12;
const STEPS_PER_FULL_READ = 50;

/** Writes a batch at a time, with a Fetch waiting for it. A compacted log is also read whole now and then. */
export function keepWriting(address: Address, pace: Pace, ledger: Ledger): Promise<number> {
  return withWire(address, (writer) =>
    withWire(address, async (reader) => {
      const producerId = await newProducerId(writer);
      let end = 0;
      await pace.every(PERIOD_MS, `The client of ${labelOf(ledger)}`, async (count) => {
        const entries = entriesFrom(ledger, end, BATCH_RECORDS);
        const [fetched, offset] = await Promise.all([
          read(reader, ledger, end, 30_000),
          send(writer, ledger, idempotentBatch(entries, producerId, end)),
        ]);
        assert.equal(offset, end);
        // The waiting Fetch may time out before a slow write, and is then sent again.
        const got = fetched.next > end ? fetched : await read(reader, ledger, end);
        assert.deepEqual(got.entries, entries);
        end += BATCH_RECORDS;
        await commit(reader, { groupId: 'residents' }, ledger, end);
        if (ledger.isCompacted && count % STEPS_PER_FULL_READ === 0)
          checkEntries(ledger, await readAll(reader, ledger), 0, end);
      });
      return end;
    }),
  );
}
