/** A raw transactional producer, on a connection of its own. */
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { AddOffsetsToTxn } from '../../../src/protocol/messages/add-offsets-to-txn.ts';
import { AddPartitionsToTxn } from '../../../src/protocol/messages/add-partitions-to-txn.ts';
import {
  DescribeTransactions,
  type TransactionState,
} from '../../../src/protocol/messages/describe-transactions.ts';
import { EndTxn } from '../../../src/protocol/messages/end-txn.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import {
  InitProducerId,
  type InitProducerIdRequest,
} from '../../../src/protocol/messages/init-producer-id.ts';
import { Produce, type ProduceResponse } from '../../../src/protocol/messages/produce.ts';
import {
  TxnOffsetCommit,
  type TxnOffsetCommitRequest,
  type TxnOffsetCommitResponse,
} from '../../../src/protocol/messages/txn-offset-commit.ts';
import type { ProducerEpoch } from '../../../src/protocol/records/control.ts';
import { assert } from '../../harness/assert.ts';
import type { Connection } from '../../harness/connection.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { type Scenario, scenario, type ScenarioOptions } from '../../harness/scenario.ts';
import { until } from '../../harness/wait.ts';
import { batch } from '../support/batches.ts';
import { only, produceRequest } from '../support/requests.ts';

export const UNRECORDED = { unrecorded: true };
export const READ_COMMITTED = { isolationLevel: 1 };

const TRANSACTION_KEY_TYPE = 1;
const NOT_READY = [14, 15, 16];

/** The newest version of each request, by transaction version. */
const VERSIONS = {
  1: { produce: 11, commitOffsets: 4, end: 4 },
  2: { produce: 12, commitOffsets: 5, end: 5 },
};

/**
 * Kafka verifies the writes of many producers in one call, and chooses all their error codes for the version of the
 * first. So a request is sent again for as long as it gets the code that is meant for other versions.
 */
export function isOwnWording(errorCode: number, supportsAbortableError: boolean): boolean {
  return errorCode !== (supportsAbortableError ? 48 : 120);
}

/** A scenario that starts once every partition of `__transaction_state` is loaded. */
export function transactional(name: string, run: Scenario['run'], options: ScenarioOptions = {}): Scenario {
  const prepared = async (t: Context): Promise<void> => {
    const request = { key: t.name(''), keyType: TRANSACTION_KEY_TYPE };
    await t.main.callUntil(FindCoordinator, 3, request, ({ errorCode }) => errorCode === 0, UNRECORDED);
    const transactionalIds = Array.from({ length: 50 }, (_, index) =>
      t.name(String.fromCharCode(0x41 + index)),
    );
    await until(
      'the transaction coordinator to load',
      () => t.call(DescribeTransactions, 0, { transactionalIds }, UNRECORDED),
      (reply) => !reply.transactionStates.some(({ errorCode }) => NOT_READY.includes(errorCode)),
    );
    await run(t);
  };
  return scenario(name, prepared, { disposable: 'no request removes a transactional id', ...options });
}

export interface SendOptions extends Partial<ProducerEpoch> {
  readonly partition?: number;
  readonly version?: number;
  readonly baseSequence?: number;
}

export class Producer {
  readonly transactionalId: string;
  readonly connection: Connection;
  producerId = -1n;
  producerEpoch = -1;
  readonly #t: Context;
  readonly #versions: (typeof VERSIONS)[1];
  readonly #sequences = new Map<string, number>();

  /** Producers that share `id` take over from each other. */
  constructor(t: Context, transactionVersion: 1 | 2, label = 'producer', id = label) {
    this.#t = t;
    this.#versions = VERSIONS[transactionVersion];
    this.transactionalId = t.name(id);
    this.connection = t.connect(label);
  }

  static async started(...args: ConstructorParameters<typeof Producer>): Promise<Producer> {
    const producer = new Producer(...args);
    assert.equal(await producer.init(), 0);
    return producer;
  }

  get identity(): ProducerEpoch & { transactionalId: string } {
    const { transactionalId, producerId, producerEpoch } = this;
    return { transactionalId, producerId, producerEpoch };
  }

  async init(fields: Init<InitProducerIdRequest> = {}, version = 5): Promise<number> {
    const request = { transactionalId: this.transactionalId, transactionTimeoutMs: 600_000, ...fields };
    const reply = await this.connection.call(InitProducerId, version, request);
    if (reply.errorCode === 0) this.#become(reply);
    return reply.errorCode;
  }

  /** Aborts the transaction that another producer of this id has open. */
  async takeOver(): Promise<void> {
    assert.equal(await this.init(), 51);
    await this.settled();
    assert.equal(await this.init(), 0);
  }

  async add({ name }: Pick<Topic, 'name'>, partitions = [0], version = 3): Promise<number[]> {
    const { resultsByTopicV3AndBelow } = await this.connection.call(AddPartitionsToTxn, version, {
      v3AndBelowTransactionalId: this.transactionalId,
      v3AndBelowProducerId: this.producerId,
      v3AndBelowProducerEpoch: this.producerEpoch,
      v3AndBelowTopics: [{ name, partitions }],
    });
    return resultsByTopicV3AndBelow
      .flatMap(({ resultsByPartition }) => resultsByPartition)
      .sort((a, b) => a.partitionIndex - b.partitionIndex)
      .map(({ partitionErrorCode }) => partitionErrorCode);
  }

  /** One Produce request, with the partition's next sequence. */
  async send(topic: Topic, values: string[], options: SendOptions = {}): Promise<number> {
    const { partition = 0, version = this.#versions.produce } = options;
    const key = `${partition} ${topic.id}`;
    const baseSequence = options.baseSequence ?? this.#sequences.get(key) ?? 0;
    // A broker may forget a producer whose last batch is dated over a day ago.
    const fields = {
      ...this.identity,
      baseSequence,
      isTransactional: true,
      timestamp: Date.now(),
      ...options,
    };
    const request = produceRequest(topic, batch(values, fields), { ...this.identity, partition });
    const codeIn = ({ responses }: ProduceResponse): number =>
      only(only(responses).partitionResponses).errorCode;
    const isDone = (reply: ProduceResponse): boolean => isOwnWording(codeIn(reply), version >= 11);
    const errorCode = codeIn(await this.connection.callUntil(Produce, version, request, isDone));
    if (errorCode === 0) this.#sequences.set(key, baseSequence + values.length);
    return errorCode;
  }

  /** Writes as a client of this transaction version does, and asserts that it succeeds. */
  async write(topic: Topic, values: string[], partition = 0): Promise<void> {
    if (this.#versions === VERSIONS[1]) assert.deepEqual(await this.add(topic, [partition]), [0]);
    assert.equal(await this.send(topic, values, { partition }), 0);
  }

  async addOffsets(groupId: string, version = 4): Promise<number> {
    return (await this.connection.call(AddOffsetsToTxn, version, { ...this.identity, groupId })).errorCode;
  }

  async commitOffset(
    groupId: string,
    { name, id }: Topic,
    committedOffset: number,
    fields: Init<TxnOffsetCommitRequest> = {},
    version = this.#versions.commitOffsets,
  ): Promise<number> {
    const topics = [{ name, topicId: id, partitions: [{ partitionIndex: 0, committedOffset }] }];
    const request = { ...this.identity, groupId, topics, ...fields };
    const codeIn = (reply: TxnOffsetCommitResponse): number => only(only(reply.topics).partitions).errorCode;
    const isDone = (reply: TxnOffsetCommitResponse): boolean => isOwnWording(codeIn(reply), version >= 4);
    return codeIn(await this.connection.callUntil(TxnOffsetCommit, version, request, isDone));
  }

  /** One EndTxn request. After a success it waits for the markers, which Kafka writes after its reply. */
  async end(
    committed: boolean,
    version = this.#versions.end,
    fields: Partial<ProducerEpoch> = {},
  ): Promise<number> {
    const reply = await this.connection.call(EndTxn, version, { ...this.identity, committed, ...fields });
    if (reply.errorCode !== 0) return reply.errorCode;
    if (version >= 5) this.#become(reply);
    await this.settled();
    return 0;
  }

  async describe(options = {}): Promise<TransactionState> {
    const request = { transactionalIds: [this.transactionalId] };
    return only((await this.#t.call(DescribeTransactions, 0, request, options)).transactionStates);
  }

  /** Waits until the transaction's markers are written. The calls are not recorded. */
  async settled(): Promise<void> {
    const isSettled = ({ transactionState }: TransactionState): boolean =>
      !transactionState.startsWith('Prepare');
    await until('the markers', () => this.describe(UNRECORDED), isSettled);
  }

  #become({ producerId, producerEpoch }: ProducerEpoch): void {
    if (producerId !== this.producerId || producerEpoch !== this.producerEpoch) this.#sequences.clear();
    this.producerId = producerId;
    this.producerEpoch = producerEpoch;
  }
}
