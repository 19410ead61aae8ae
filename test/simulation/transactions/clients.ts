import assert from 'node:assert/strict';
import { errorNameOf } from '../../../src/protocol/errors.ts';
import { CreateTopics } from '../../../src/protocol/messages/create-topics.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import type { BrokerProcess } from '../broker-process.ts';
import type { Model } from '../model.ts';
import { transactionalTopicSettings } from '../settings.ts';
import { auditTransactions } from './audit.ts';
import { COMPACTED, PLAIN, TOPICS, TransactionsModel } from './model.ts';
import { LONG_TIMEOUT_MS, Producer, type ProducerContext } from './producer.ts';

/**
 * The transactional producers of one seed. They have their own topics, but share `__consumer_offsets` with the other
 * clients.
 */
export class TransactionalClients {
  readonly model: TransactionsModel;
  readonly #others: Model;
  readonly #dice: Dice;
  readonly #producers: Producer[];
  readonly #ids: string[];

  constructor(others: Model, isSynced: boolean, dice: Dice, trace: ProducerContext['trace']) {
    this.model = new TransactionsModel(isSynced);
    this.#others = others;
    this.#dice = dice;
    const context = { model: this.model, dice, unique: () => others.unique(), trace };
    this.#producers = ([1, 2, dice.pick([1, 2] as const)] as const).map(
      (version, index) => new Producer(`app${index}-v${version}`, version, context),
    );
    this.#ids = this.#producers.map(({ transactionalId }) => transactionalId);
  }

  async round(broker: BrokerProcess): Promise<void> {
    const missing = TOPICS.filter((name) => !this.model.createdTopics.has(name));
    await Promise.all(
      missing.length > 0
        ? missing.map((name) => this.#create(broker, name))
        : this.#producers.map(async (producer) => {
            for (let count = this.#dice.between(0, 3); count > 0; count--)
              await producer.act(broker, this.#hasGroups);
          }),
    );
  }

  cutPower(): void {
    this.model.cutPower(this.#ids);
  }

  /** Returns how many transactions are open. */
  async audit(broker: BrokerProcess): Promise<number> {
    if (this.model.createdTopics.size < TOPICS.length) return 0;
    return auditTransactions(broker, this.model, this.#ids, this.#hasGroups);
  }

  /** Checks that every transaction times out and ends once the producers are gone. */
  async abandon(broker: BrokerProcess): Promise<void> {
    await broker.pass(LONG_TIMEOUT_MS + 1000);
    assert.equal(await this.audit(broker), 0, 'a transaction outlives its timeout');
  }

  get #hasGroups(): boolean {
    return this.#others.topics.get(OFFSETS_TOPIC)?.isInDoubt === false;
  }

  async #create(broker: BrokerProcess, name: string): Promise<void> {
    const settings = transactionalTopicSettings(name !== PLAIN, this.#dice);
    const configs = Object.entries(settings).map(([key, value]) => ({ name: key, value }));
    const topics = [{ name, numPartitions: name === COMPACTED ? 1 : 2, replicationFactor: 1, configs }];
    const answer = (await broker.call(CreateTopics, 7, { topics }))?.topics[0];
    const error = answer && errorNameOf(answer.errorCode);
    if (error === 'NONE' || (error === 'TOPIC_ALREADY_EXISTS' && !broker.mayRefuse))
      this.model.createdTopics.add(name);
    else assert(broker.mayRefuse, `create ${name} was refused with ${error}`);
  }
}
