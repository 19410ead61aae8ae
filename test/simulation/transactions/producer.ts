/**
 * A transactional producer that keeps running through broker restarts. Like a real one, it retries until it has a clear
 * response.
 */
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
import type { BrokerProcess } from '../broker-process.ts';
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
  /** Resolves to the error code, or to undefined if the connection closed. */
  send(broker: BrokerProcess): Promise<number | undefined>;
  refused?(): void;
}

export interface ProducerContext {
  readonly model: TransactionsModel;
  readonly dice: Dice;
  readonly unique: () => number;
  readonly trace: ((line: string) => void) | undefined;
}

export class Producer {
  readonly transactionalId: string;
  readonly #version: 1 | 2;
  readonly #context: ProducerContext;
  readonly #sequences = new Map<Place, number>();
  #identity: ProducerEpoch = { producerId: -1n, producerEpoch: -1 };
  #timeoutMs = 0;
  #open: { readonly transaction: TransactionModel; readonly sinceMs: number } | undefined;
  #queue: Request[];

  constructor(transactionalId: string, version: 1 | 2, context: ProducerContext) {
    this.transactionalId = transactionalId;
    this.#version = version;
    this.#context = context;
    this.#queue = [this.#init()];
  }

  /** Sends the requests of one action, up to the first that must be repeated. */
  async act(broker: BrokerProcess, hasGroups: boolean): Promise<void> {
    const { dice, model, trace } = this.#context;
    if (dice.oneIn(30)) this.#queue = [this.#init()];
    if (this.#queue.length === 0) this.#queue = this.#plan(broker, hasGroups);
    for (let request; (request = this.#queue[0]);) {
      const errorCode = await request.send(broker);
      const error = errorCode === undefined ? 'no reply' : errorNameOf(errorCode);
      const what = `${request.what} of ${this.transactionalId}`;
      trace?.(`${what} (${this.#identity.producerId}, epoch ${this.#identity.producerEpoch}): ${error}`);
      if (error === 'NONE') {
        this.#queue.shift();
        continue;
      }
      if (error === 'no reply' || error === 'CONCURRENT_TRANSACTIONS') return;
      if (broker.mayRefuse && DISK_ERRORS.includes(error)) return;
      const isLate = this.#open && broker.clock.nowMs() - this.#open.sinceMs > this.#timeoutMs;
      const excuses = model.outOfSyncIds.has(this.transactionalId) ? OUT_OF_STEP : isLate ? TIMED_OUT : [];
      assert(request.refused && excuses.includes(error), `${what} was refused with ${error}`);
      request.refused();
      this.#queue = [this.#init()];
    }
  }

  #plan(broker: BrokerProcess, hasGroups: boolean): Request[] {
    const { dice, model, unique } = this.#context;
    const [id, nowMs] = [this.transactionalId, broker.clock.nowMs()];
    if (this.#open && dice.oneIn(3)) return [this.#end(this.#open.transaction, !dice.oneIn(3))];
    if (!this.#open && model.outOfSyncIds.has(id) && dice.oneIn(2)) return [this.#init()];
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

  /** Initializes a new instance of the producer, and then checks that the old instance is fenced and cannot commit. */
  #init(): Request {
    const { dice, model } = this.#context;
    const send = async (broker: BrokerProcess): Promise<number | undefined> => {
      const [old, { transactionalId }] = [this.#fields, this];
      const transactionTimeoutMs = dice.oneIn(4) ? SHORT_TIMEOUT_MS : LONG_TIMEOUT_MS;
      const reply = await broker.call(InitProducerId, 4, { transactionalId, transactionTimeoutMs });
      if (reply?.errorCode !== 0) return reply?.errorCode;
      const [left, wasOutOfSync] = [this.#open?.transaction, model.outOfSyncIds.delete(transactionalId)];
      [this.#open, this.#timeoutMs] = [undefined, transactionTimeoutMs];
      this.#become(reply);
      if (left && !left.wasCommitSent) left.settle('aborted', 'a takeover');
      if (left && !wasOutOfSync) {
        const late = await broker.call(EndTxn, this.#version === 1 ? 3 : 5, { ...old, committed: true });
        assert(late?.errorCode !== 0, `${left.name} was committed by a fenced producer`);
      }
      return 0;
    };
    return { what: 'init', send };
  }

  #write(transaction: TransactionModel, place: Place, timestamp: number): Request[] {
    const { dice, unique } = this.#context;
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
    const add = async (broker: BrokerProcess): Promise<number | undefined> => {
      const reply = await broker.call(AddPartitionsToTxn, 3, {
        v3AndBelowTransactionalId: transactionalId,
        v3AndBelowProducerId: producerId,
        v3AndBelowProducerEpoch: producerEpoch,
        v3AndBelowTopics: [{ name, partitions: [index] }],
      });
      return reply?.resultsByTopicV3AndBelow[0]!.resultsByPartition[0]!.partitionErrorCode;
    };
    const produce = async (broker: BrokerProcess): Promise<number | undefined> => {
      const topicData = [{ name, partitionData: [{ index, records: bytes }] }];
      const reply = await broker.call(Produce, this.#version === 1 ? 9 : 12, {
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
    const staged = (transaction.staged = {
      offset: this.#context.unique(),
      isAcknowledged: false as boolean,
    });
    const fields = { ...this.#fields, groupId: this.transactionalId };
    const topics = [{ name: PLAIN, partitions: [{ partitionIndex: 0, committedOffset: staged.offset }] }];
    const commit = async (broker: BrokerProcess): Promise<number | undefined> => {
      const reply = await broker.call(TxnOffsetCommit, this.#version === 1 ? 3 : 5, { ...fields, topics });
      const errorCode = reply?.topics[0]!.partitions[0]!.errorCode;
      staged.isAcknowledged = errorCode === 0;
      return errorCode;
    };
    return [
      {
        what: 'add offsets',
        send: async (broker) => (await broker.call(AddOffsetsToTxn, 3, fields))?.errorCode,
      },
      { what: `stage ${staged.offset} in ${transaction.name}`, send: commit },
    ];
  }

  #end(transaction: TransactionModel, committed: boolean): Request {
    const send = async (broker: BrokerProcess): Promise<number | undefined> => {
      transaction.wasCommitSent = committed;
      const reply = await broker.call(EndTxn, this.#version === 1 ? 3 : 5, { ...this.#fields, committed });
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
