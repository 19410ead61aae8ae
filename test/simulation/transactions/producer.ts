/** A transactional producer that outlives brokers. As real ones do, it repeats a request until it has a clear answer. */
import assert from 'node:assert/strict';
import { errorNameOf } from '../../../src/protocol/errors.ts';
import { AddOffsetsToTxn } from '../../../src/protocol/messages/add-offsets-to-txn.ts';
import { AddPartitionsToTxn } from '../../../src/protocol/messages/add-partitions-to-txn.ts';
import { EndTxn } from '../../../src/protocol/messages/end-txn.ts';
import { InitProducerId } from '../../../src/protocol/messages/init-producer-id.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { TxnOffsetCommit } from '../../../src/protocol/messages/txn-offset-commit.ts';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import type { ProducerEpoch } from '../../../src/protocol/records/control.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import type { Life } from '../life.ts';
import {
  PARTITIONS,
  type Place,
  PLAIN,
  type TransactionModel,
  type TransactionsModel,
  type Write,
} from './model.ts';

export const LONG_TIMEOUT_MS = 20_000;
const SHORT_TIMEOUT_MS = 600;

const DISK_ERRORS = [
  'KAFKA_STORAGE_ERROR',
  'NOT_LEADER_OR_FOLLOWER',
  'NOT_ENOUGH_REPLICAS',
  'NOT_COORDINATOR',
  'COORDINATOR_NOT_AVAILABLE',
  'COORDINATOR_LOAD_IN_PROGRESS',
];
const TIMED_OUT = ['PRODUCER_FENCED', 'INVALID_PRODUCER_EPOCH', 'INVALID_TXN_STATE'];
const OUT_OF_STEP = [...TIMED_OUT, 'INVALID_PRODUCER_ID_MAPPING', 'OUT_OF_ORDER_SEQUENCE_NUMBER'];

interface Request {
  readonly what: string;
  /** Gives the error code, or undefined if the connection closed. */
  send(life: Life): Promise<number | undefined>;
  refused?(): void;
}

export interface Surroundings {
  readonly model: TransactionsModel;
  readonly dice: Dice;
  readonly unique: () => number;
  readonly trace: ((line: string) => void) | undefined;
}

export class Producer {
  readonly transactionalId: string;
  readonly #version: 1 | 2;
  readonly #around: Surroundings;
  readonly #sequences = new Map<Place, number>();
  #identity: ProducerEpoch = { producerId: -1n, producerEpoch: -1 };
  #timeoutMs = 0;
  #open: { readonly transaction: TransactionModel; readonly sinceMs: number } | undefined;
  #queue: Request[];

  constructor(transactionalId: string, version: 1 | 2, around: Surroundings) {
    this.transactionalId = transactionalId;
    this.#version = version;
    this.#around = around;
    this.#queue = [this.#init()];
  }

  /** Sends the requests of one action, up to the first that must be repeated. */
  async act(life: Life, hasGroups: boolean): Promise<void> {
    const { dice, model, trace } = this.#around;
    if (dice.oneIn(30)) this.#queue = [this.#init()];
    if (this.#queue.length === 0) this.#queue = this.#plan(life, hasGroups);
    for (let request; (request = this.#queue[0]);) {
      const errorCode = await request.send(life);
      const error = errorCode === undefined ? 'no reply' : errorNameOf(errorCode);
      const what = `${request.what} of ${this.transactionalId}`;
      trace?.(`${what} (${this.#identity.producerId}, epoch ${this.#identity.producerEpoch}): ${error}`);
      if (error === 'NONE') {
        this.#queue.shift();
        continue;
      }
      if (error === 'no reply' || error === 'CONCURRENT_TRANSACTIONS') return;
      if (life.isTroubled && DISK_ERRORS.includes(error)) return;
      const isLate = this.#open && life.clock.nowMs() - this.#open.sinceMs > this.#timeoutMs;
      const excuses = model.shakenIds.has(this.transactionalId) ? OUT_OF_STEP : isLate ? TIMED_OUT : [];
      assert(request.refused && excuses.includes(error), `${what} was refused with ${error}`);
      request.refused();
      this.#queue = [this.#init()];
    }
  }

  #plan(life: Life, hasGroups: boolean): Request[] {
    const { dice, model, unique } = this.#around;
    const [id, nowMs] = [this.transactionalId, life.clock.nowMs()];
    if (this.#open && dice.oneIn(3)) return [this.#end(this.#open.transaction, !dice.oneIn(3))];
    if (!this.#open && model.shakenIds.has(id) && dice.oneIn(2)) return [this.#init()];
    this.#open ??= { transaction: model.begin(`transaction ${unique()}`, id, this.#version), sinceMs: nowMs };
    const { transaction } = this.#open;
    const requests =
      hasGroups && !transaction.staged && dice.oneIn(3)
        ? this.#stage(transaction)
        : this.#write(transaction, dice.pick(PARTITIONS), nowMs);
    // In version 2 the write itself adds its partition.
    return requests.slice(this.#version - 1).map((request) => ({ ...request, refused() {} }));
  }

  get #fields(): ProducerEpoch & { transactionalId: string } {
    return { transactionalId: this.transactionalId, ...this.#identity };
  }

  #become({ producerId, producerEpoch }: ProducerEpoch): void {
    this.#identity = { producerId, producerEpoch };
    this.#sequences.clear();
  }

  /** As a new instance of the app, after which the old one tries to commit. */
  #init(): Request {
    const { dice, model } = this.#around;
    const send = async (life: Life): Promise<number | undefined> => {
      const [old, { transactionalId }] = [this.#fields, this];
      const transactionTimeoutMs = dice.oneIn(4) ? SHORT_TIMEOUT_MS : LONG_TIMEOUT_MS;
      const reply = await life.call(InitProducerId, 4, { transactionalId, transactionTimeoutMs });
      if (reply?.errorCode !== 0) return reply?.errorCode;
      const [left, wasShaken] = [this.#open?.transaction, model.shakenIds.delete(transactionalId)];
      [this.#open, this.#timeoutMs] = [undefined, transactionTimeoutMs];
      this.#become(reply);
      if (left && !left.wasCommitSent) left.settle('aborted', 'a takeover');
      if (left && !wasShaken) {
        const late = await life.call(EndTxn, this.#version === 1 ? 3 : 5, { ...old, committed: true });
        assert(late?.errorCode !== 0, `${left.name} was committed by a fenced producer`);
      }
      return 0;
    };
    return { what: 'init', send };
  }

  #write(transaction: TransactionModel, place: Place, timestamp: number): Request[] {
    const { dice, unique } = this.#around;
    const { transactionalId, producerId, producerEpoch } = this.#fields;
    const { topic: name, index } = place;
    const write: Write = { id: String(unique()), key: `k${dice.between(0, dice.oneIn(4) ? 20 : 3)}`, place };
    transaction.writes.push(write);
    const baseSequence = this.#sequences.get(place) ?? 0;
    this.#sequences.set(place, baseSequence + 1);
    const { bytes } = buildBatch([{ key: Buffer.from(write.key), value: Buffer.from(write.id) }], {
      ...this.#identity,
      timestamp,
      baseSequence,
      isTransactional: true,
    });
    const add = async (life: Life): Promise<number | undefined> => {
      const reply = await life.call(AddPartitionsToTxn, 3, {
        v3AndBelowTransactionalId: transactionalId,
        v3AndBelowProducerId: producerId,
        v3AndBelowProducerEpoch: producerEpoch,
        v3AndBelowTopics: [{ name, partitions: [index] }],
      });
      return reply?.resultsByTopicV3AndBelow[0]!.resultsByPartition[0]!.partitionErrorCode;
    };
    const produce = async (life: Life): Promise<number | undefined> => {
      const topicData = [{ name, partitionData: [{ index, records: bytes }] }];
      const reply = await life.call(Produce, this.#version === 1 ? 9 : 12, {
        transactionalId,
        acks: -1,
        topicData,
      });
      const answer = reply?.responses[0]!.partitionResponses[0];
      if (answer?.errorCode === 0) write.offset = Number(answer.baseOffset);
      return answer?.errorCode;
    };
    return [
      { what: `add ${name}-${index}`, send: add },
      { what: `produce ${write.id} to ${name}-${index} in ${transaction.name}`, send: produce },
    ];
  }

  #stage(transaction: TransactionModel): Request[] {
    const staged = (transaction.staged = { offset: this.#around.unique(), isAcknowledged: false as boolean });
    const fields = { ...this.#fields, groupId: this.transactionalId };
    const topics = [{ name: PLAIN, partitions: [{ partitionIndex: 0, committedOffset: staged.offset }] }];
    const commit = async (life: Life): Promise<number | undefined> => {
      const reply = await life.call(TxnOffsetCommit, this.#version === 1 ? 3 : 5, { ...fields, topics });
      const errorCode = reply?.topics[0]!.partitions[0]!.errorCode;
      staged.isAcknowledged = errorCode === 0;
      return errorCode;
    };
    return [
      { what: 'add offsets', send: async (life) => (await life.call(AddOffsetsToTxn, 3, fields))?.errorCode },
      { what: `stage ${staged.offset} in ${transaction.name}`, send: commit },
    ];
  }

  #end(transaction: TransactionModel, committed: boolean): Request {
    const send = async (life: Life): Promise<number | undefined> => {
      transaction.wasCommitSent = committed;
      const reply = await life.call(EndTxn, this.#version === 1 ? 3 : 5, { ...this.#fields, committed });
      if (reply?.errorCode !== 0) return reply?.errorCode;
      transaction.settle(committed ? 'committed' : 'aborted', 'the reply to its end');
      this.#open = undefined;
      if (this.#version === 2) this.#become(reply);
      return 0;
    };
    const refused = (): void => transaction.settle('aborted', 'the refusal of its end');
    return { what: `${committed ? 'commit' : 'abort'} ${transaction.name}`, send, refused };
  }
}
