import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import type { Context, Topic } from '../harness/context.ts';
import { batch } from '../scenarios/support/batches.ts';
import { createLog, produceRequest } from '../scenarios/support/requests.ts';
import { formatted } from './groups.ts';
import { NOTHING, type Shell, type StepOptions, WAITS } from './shell.ts';

const TRANSACTION_KEY = 1;
const HOUR_MS = 3_600_000;

/**
 * Writes one record in a transaction, and leaves the transaction open. From Produce v12, the write adds the partition
 * to the transaction.
 */
async function begin(
  t: Context,
  topic: Topic,
  transactionalId: string,
  version: number,
  timestamp: number,
): Promise<void> {
  const find = { key: transactionalId, keyType: TRANSACTION_KEY };
  await t.main.callUntil(FindCoordinator, 3, find, ({ errorCode }) => errorCode === 0);
  const init = { transactionalId, transactionTimeoutMs: 600_000 };
  const { producerId, producerEpoch } = await t.main.callUntil(
    InitProducerId,
    5,
    init,
    ({ errorCode }) => errorCode === 0,
  );
  const records = batch(['open'], {
    producerId,
    producerEpoch,
    baseSequence: 0,
    isTransactional: true,
    timestamp,
  });
  await t.main.callUntil(
    Produce,
    version,
    produceRequest(topic, records, { transactionalId }),
    ({ responses }) => responses[0]?.partitionResponses[0]?.errorCode === 0,
  );
}

/** Where the tools print a producer's id, and how long its transaction has been open. */
const PRODUCER_ID = /(?<=^checkout 1 |^1 checkout |^stuck 0 |roducerId":)\d+|^\d+(?=( -?\d+){3} <time>)/g;
const DURATION = /(?<=<time> )\d+(?= paid-0$)|(?<=^stuck .*<time> )\d+/;
const MASKED: StepOptions = {
  view: (lines) =>
    lines.map((line) => line.replace(PRODUCER_ID, '<producer>').replace(DURATION, '<duration>')),
};

export async function transactions(sh: Shell): Promise<void> {
  await begin(sh.t, await createLog(sh.t, 'paid'), 'checkout', 12, Date.now());
  await sh.run('transactions list', /^checkout 1 \d+ Ongoing$/m, MASKED);
  await sh.run(
    'transactions describe --transactional-id checkout',
    /Ongoing 600000 <time> \d+ paid-0/,
    MASKED,
  );
  await sh.run('transactions describe-producers --topic paid --partition 0', /0 <time> 0$/, MASKED);
  await sh.run('transactions find-hanging --broker-id 1', /^Topic Partition .*$/);
  await sh.run(
    formatted('__transaction_state', 'TransactionLogMessageFormatter', 2),
    /"transactionalId":"checkout"[^]*"topic":"paid"/,
    MASKED,
  );
  await sh.run('transactions forceTerminateTransaction --transactionalId checkout', NOTHING);
  await sh.run('transactions describe-producers --topic paid --partition 0', /<time> None$/, {
    ...WAITS,
    ...MASKED,
  });
  await sh.run('transactions list', /^checkout 1 \d+ Empty$/m, { ...WAITS, ...MASKED });
}

/** Without verification, a write that its coordinator never heard of hangs. */
export async function hangingTransaction(sh: Shell): Promise<void> {
  await sh.run(
    'configs --alter --broker 1 --add-config transaction.partition.verification.enable=false',
    /^Completed/,
  );
  await begin(sh.t, await createLog(sh.t, 'stuck'), 'forgotten', 9, Date.now() - HOUR_MS);
  await sh.run('transactions find-hanging --broker-id 1', /^stuck 0 \d+ 0 -1 0 <time> 6\d$/m, MASKED);
  await sh.run('transactions abort --topic stuck --partition 0 --start-offset 0', NOTHING);
  await sh.run('transactions find-hanging --topic stuck', /^Topic Partition .*$/);
  await sh.run('get-offsets --topic stuck', /^stuck:0:2$/);
}
