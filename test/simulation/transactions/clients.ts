import assert from 'node:assert/strict';
import { errorNameOf } from '../../../src/protocol/errors.ts';
import { CreateTopics } from '../../../src/protocol/messages/create-topics.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import type { Life } from '../life.ts';
import type { Model } from '../model.ts';
import { transactionalTopicSettings } from '../settings.ts';
import { auditTransactions } from './audit.ts';
import { COMPACTED, PLAIN, TOPICS, TransactionsModel } from './model.ts';
import { LONG_TIMEOUT_MS, Producer, type Surroundings } from './producer.ts';

/** The transactional producers of one seed, on topics of their own. They share `__consumer_offsets` with the others. */
export class TransactionalClients {
  readonly model: TransactionsModel;
  readonly #others: Model;
  readonly #dice: Dice;
  readonly #producers: Producer[];
  readonly #ids: string[];

  constructor(others: Model, isSynced: boolean, dice: Dice, trace: Surroundings['trace']) {
    this.model = new TransactionsModel(isSynced);
    this.#others = others;
    this.#dice = dice;
    const around = { model: this.model, dice, unique: () => others.unique(), trace };
    this.#producers = ([1, 2, dice.pick([1, 2] as const)] as const).map(
      (version, index) => new Producer(`app${index}-v${version}`, version, around),
    );
    this.#ids = this.#producers.map(({ transactionalId }) => transactionalId);
  }

  async round(life: Life): Promise<void> {
    const missing = TOPICS.filter((name) => !this.model.createdTopics.has(name));
    await Promise.all(
      missing.length > 0
        ? missing.map((name) => this.#create(life, name))
        : this.#producers.map(async (producer) => {
            for (let count = this.#dice.between(0, 3); count > 0; count--)
              await producer.act(life, this.#hasGroups);
          }),
    );
  }

  cutPower(): void {
    this.model.cutPower(this.#ids);
  }

  /** Returns how many transactions are open. */
  async audit(life: Life): Promise<number> {
    if (this.model.createdTopics.size < TOPICS.length) return 0;
    return auditTransactions(life, this.model, this.#ids, this.#hasGroups);
  }

  /** With the producers gone, every transaction must end by itself. */
  async abandon(life: Life): Promise<void> {
    await life.pass(LONG_TIMEOUT_MS + 1000);
    assert.equal(await this.audit(life), 0, 'a transaction outlives its timeout');
  }

  get #hasGroups(): boolean {
    return this.#others.topics.get(OFFSETS_TOPIC)?.isInDoubt === false;
  }

  async #create(life: Life, name: string): Promise<void> {
    const settings = transactionalTopicSettings(name !== PLAIN, this.#dice);
    const configs = Object.entries(settings).map(([key, value]) => ({ name: key, value }));
    const topics = [{ name, numPartitions: name === COMPACTED ? 1 : 2, replicationFactor: 1, configs }];
    const answer = (await life.call(CreateTopics, 7, { topics }))?.topics[0];
    const error = answer && errorNameOf(answer.errorCode);
    if (error === 'NONE' || (error === 'TOPIC_ALREADY_EXISTS' && !life.isTroubled))
      this.model.createdTopics.add(name);
    else assert(life.isTroubled, `create ${name} was refused with ${error}`);
  }
}
