import assert from 'node:assert/strict';
import { errorNameOf } from '../../../src/protocol/errors.ts';
import { CreateTopics } from '../../../src/protocol/messages/create-topics.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import type { BrokerProcess } from '../broker-process.ts';
import type { Model } from '../model.ts';
import { GroupClients } from './clients.ts';
import type { Link } from './link.ts';
import { DEAD_LETTER_TOPIC_SETTINGS, DEAD_LETTERS, QUEUE } from './settings.ts';

const TOPICS = { [QUEUE]: {}, [DEAD_LETTERS]: DEAD_LETTER_TOPIC_SETTINGS };

/** Runs the share group and the Streams group of one seed on the lone broker. */
export class LoneGroups {
  readonly #clients: GroupClients;
  readonly #model: Model;
  readonly #parts: Pick<Link, 'dice' | 'trace' | 'count'>;
  readonly #missingTopics = new Set(Object.keys(TOPICS));
  #isConfigured = false;
  #current: { broker: BrokerProcess; link: Link } | undefined;
  #epoch = 0;

  constructor(model: Model, dice: Dice, trace: Link['trace'], count: Link['count']) {
    this.#clients = new GroupClients(dice.oneIn(2));
    this.#model = model;
    this.#parts = { dice, trace, count };
  }

  async round(broker: BrokerProcess): Promise<void> {
    const link = this.#linkTo(broker);
    for (const name of this.#missingTopics) await this.#create(broker, name);
    this.#isConfigured ||= await this.#clients.configure(link);
    if (!this.#isReady) return;
    await Promise.all(
      this.#clients.actors.map(async (actor) => {
        for (let count = link.dice.between(0, 2); count > 0; count--) await actor.act(link);
      }),
    );
  }

  async drain(broker: BrokerProcess): Promise<void> {
    if (!this.#isReady) return;
    const pause = (ms: number): Promise<void> => new Promise((resolve) => broker.clock.after(ms, resolve));
    await broker.until(this.#clients.drain(this.#linkTo(broker), pause), Infinity);
  }

  get #isReady(): boolean {
    const hasOffsetsTopic = this.#model.topics.get(OFFSETS_TOPIC)?.isInDoubt === false;
    return hasOffsetsTopic && this.#isConfigured && this.#missingTopics.size === 0;
  }

  #linkTo(broker: BrokerProcess): Link {
    if (this.#current?.broker === broker) return this.#current.link;
    const epoch = ++this.#epoch;
    const link: Link = {
      ...this.#parts,
      nowMs: () => broker.clock.nowMs(),
      latestEpoch: () => epoch,
      connect: () => Object.assign(broker.connect(), { leaderEpoch: epoch }),
    };
    this.#current = { broker, link };
    return link;
  }

  async #create(broker: BrokerProcess, name: string): Promise<void> {
    const configs = Object.entries({ 'internal.segment.bytes': '1500', ...TOPICS[name] }).map(
      ([key, value]) => ({ name: key, value }),
    );
    const topics = [{ name, numPartitions: 1, replicationFactor: 1, configs }];
    const answer = (await broker.call(CreateTopics, 7, { topics }))?.topics[0];
    const error = answer && errorNameOf(answer.errorCode);
    if (error === 'NONE' || (error === 'TOPIC_ALREADY_EXISTS' && !broker.mayRefuse))
      this.#missingTopics.delete(name);
    else assert(broker.mayRefuse, `create ${name} was refused with ${error}`);
  }
}
