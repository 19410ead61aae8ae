import { EndTxn } from '../../../src/protocol/messages/end-txn.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../../../src/protocol/messages/init-producer-id.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { type BatchOptions, buildBatch } from '../../../src/protocol/records/builder.ts';
import { TRANSACTIONS_TOPIC } from '../../../src/protocol/topic-name.ts';
import { callOnce, type Link } from './link.ts';
import { QUEUE } from './settings.ts';
import type { ShareLedger } from './share-ledger.ts';

const TRANSACTIONAL_ID = 'queue-writer';

/** Fills the share group's topic, partly in transactions. It retries nothing: other clients check the write path. */
export class QueueWriter {
  readonly #ledger: ShareLedger;
  #count = 0;

  constructor(ledger: ShareLedger) {
    this.#ledger = ledger;
  }

  async act(link: Link): Promise<void> {
    const values = Array.from({ length: link.dice.between(1, 3) }, () => `job ${this.#count++}`);
    if (link.dice.oneIn(3)) return this.#transact(link, values);
    const baseOffset = await this.#produce(link, values, {});
    if (baseOffset !== undefined) this.#note(values, baseOffset, true);
  }

  async #transact(link: Link, values: string[]): Promise<void> {
    const [ledger, transactionalId] = [this.#ledger, TRANSACTIONAL_ID];
    const request = { transactionalId, transactionTimeoutMs: 1000 };
    const producer = await callOnce(link, TRANSACTIONS_TOPIC, InitProducerId, 4, request);
    if (producer?.errorCode !== 0) {
      await callOnce(link, QUEUE, FindCoordinator, 1, { key: transactionalId, keyType: 1 });
      return;
    }
    const { producerId, producerEpoch } = producer;
    for (const value of values) ledger.uncommitted.add(value);
    const options = { producerId, producerEpoch, baseSequence: 0, isTransactional: true };
    const baseOffset = await this.#produce(link, values, options);
    if (baseOffset === undefined) return;
    this.#note(values, baseOffset, !ledger.isReadCommitted);

    const committed = link.dice.oneIn(2);
    if (committed) for (const value of values) ledger.uncommitted.delete(value);
    const ending = { transactionalId, producerId, producerEpoch, committed };
    const reply = await callOnce(link, TRANSACTIONS_TOPIC, EndTxn, 5, ending);
    link.trace?.(`${committed ? 'commit' : 'abort'} ${QUEUE}@${baseOffset}: ${reply?.errorCode}`);
    if (committed && reply?.errorCode === 0) this.#note(values, baseOffset, true);
  }

  #note(values: string[], baseOffset: number, isDue: boolean): void {
    values.forEach((value, index) => this.#ledger.onWritten(baseOffset + index, value, isDue));
  }

  async #produce(link: Link, values: string[], options: Partial<BatchOptions>): Promise<number | undefined> {
    const records = values.map((value) => ({ key: null, value: Buffer.from(value) }));
    const { bytes } = buildBatch(records, { timestamp: link.nowMs(), ...options });
    const reply = await callOnce(link, QUEUE, Produce, 12, {
      transactionalId: options.isTransactional ? TRANSACTIONAL_ID : null,
      acks: -1,
      timeoutMs: 500,
      topicData: [{ name: QUEUE, partitionData: [{ index: 0, records: bytes }] }],
    });
    const answer = reply?.responses[0]!.partitionResponses[0];
    link.trace?.(`produce ${values.join()} to ${QUEUE} at ${answer?.baseOffset}: ${answer?.errorCode}`);
    return answer?.errorCode === 0 ? Number(answer.baseOffset) : undefined;
  }
}
