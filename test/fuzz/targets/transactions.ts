/** What requests about transactions and fetch sessions must name to get past their first checks. */
import { InitProducerId } from '../../../src/protocol/messages/init-producer-id.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { NOW_MS, soundBatch } from '../batches.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import type { Subject } from '../subject.ts';

export const TRANSACTIONAL_ID = 'x';

/** One transactional producer and one fetch session, as replies have told of them. */
export class Standing {
  producerId = -1n;
  producerEpoch = -1;
  sessionId = 0;
  sessionEpoch = 0;

  /** Also after a timeout or a stray request has raised the epoch unseen. */
  async renew(subject: Subject): Promise<void> {
    await subject.call(FindCoordinator, 1, { key: TRANSACTIONAL_ID, keyType: 1 });
    const request = { transactionalId: TRANSACTIONAL_ID, transactionTimeoutMs: 10_000 };
    // The first may only abort what is open.
    for (let count = 0; count < 2; count++) this.learn(await subject.call(InitProducerId, 4, request));
  }

  learn(response): void {
    if (response?.errorCode !== 0) return;
    // An idempotent producer's id comes with epoch 0, which this one has left behind.
    if (response.producerEpoch > 0)
      [this.producerId, this.producerEpoch] = [response.producerId, response.producerEpoch];
    if (!response.sessionId) return;
    this.sessionEpoch = response.sessionId === this.sessionId ? this.sessionEpoch + 1 : 1;
    this.sessionId = response.sessionId;
  }

  batch(dice: Dice): Buffer {
    const { producerId, producerEpoch } = this;
    const baseSequence = dice.oneIn(2) ? 0 : dice.below(3);
    return soundBatch(
      dice,
      { producerId, producerEpoch, baseSequence, isTransactional: true, timestamp: NOW_MS },
      1,
    );
  }

  /** By field name, for one request. */
  rules(dice: Dice): [RegExp, () => unknown][] {
    const isInSession = dice.oneIn(2);
    return [
      [/^(v3AndBelowTransactionalId|transactionalIds)$/, () => (dice.oneIn(12) ? 'y' : TRANSACTIONAL_ID)],
      [/[pP]roducerId$/, () => this.producerId],
      [
        /[pP]roducerEpoch$/,
        () => Math.min(this.producerEpoch + (dice.oneIn(10) ? dice.pick([-1, 1]) : 0), 32767),
      ],
      [/^(committed|transactionResult|requireStable)$/, () => dice.oneIn(2)],
      [/^(coordinatorEpoch|transactionVersion)$/, () => dice.below(3)],
      [/^sessionId$/, () => (isInSession ? this.sessionId : 0)],
      [/^sessionEpoch$/, () => (isInSession ? this.sessionEpoch : dice.pick([0, 0, -1]))],
    ];
  }
}
