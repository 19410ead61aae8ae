import { onTestFinished } from 'vitest';
import { PacedView } from '../../src/admin/local/paced-view.ts';
import { RecordCounter } from '../../src/admin/local/record-counter.ts';
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { startWithKit } from '../../src/testing/kit.ts';

/** Starts a broker with the topic `t`, whose logs a test writes directly. One counter serves all reads. */
export async function brokerWithLogs(topic = {}) {
  const { kit, underTest } = await startWithKit(readLibraryOptions({ topics: { t: topic } }));
  onTestFinished(() => kit.close());
  const counter = new RecordCounter();
  const use = (work) => underTest.use((_, view) => work(view));
  const partition = (index = 0) => underTest.view.partition(underTest.view.image.topic('t'), index);
  return {
    kit,
    counter,
    partition,
    read: async (signal, access = use) => ({ counter, paced: await PacedView.open(access, signal) }),
    use,
    append: (records, options = {}, index = 0) =>
      partition(index).append(buildBatch(records, { timestamp: Date.now(), ...options }), 'coordinator'),
    endTransaction: (producerId, isCommit) =>
      partition().appendMarker({
        producerId,
        isCommit,
        producerEpoch: 0,
        coordinatorEpoch: 0,
        transactionVersion: 0,
      }),
  };
}

export const inTransaction = (producerId) => ({ producerId, producerEpoch: 0, isTransactional: true });

export const numbered = (count, first = 0) =>
  Array.from({ length: count }, (_, index) => ({ key: null, value: Buffer.from(`v${first + index}`) }));
