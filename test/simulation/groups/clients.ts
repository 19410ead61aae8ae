import { ResourceType } from '../../../src/metadata/image.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import { batchesIn } from '../../../src/protocol/records/batch.ts';
import { callOnce, type Link } from './link.ts';
import { QueueWriter } from './queue-writer.ts';
import { DEAD_LETTERS, QUEUE, SHARE_GROUP } from './settings.ts';
import { type DeadLetter, ShareLedger } from './share-ledger.ts';
import { ShareMember } from './share-member.ts';
import { StreamsApp } from './streams-app.ts';

/** The groups must settle within this many rounds. A round is followed by a pause, in which locks and sessions age. */
const MAX_DRAIN_ROUNDS = 80;
const DRAIN_PAUSE_MS = 200;

/** One seed's share group and Streams group. Their members outlive the brokers. */
export class GroupClients {
  readonly #ledger: ShareLedger;
  readonly #members: ShareMember[];
  readonly #app = new StreamsApp();
  readonly #letters: DeadLetter[] = [];
  /** A client must not start an action before its last one has ended, unless the broker's process has died. */
  readonly actors: { act(link: Link): Promise<void> }[];

  constructor(isReadCommitted: boolean) {
    this.#ledger = new ShareLedger(isReadCommitted);
    this.#members = ['ann', 'bob', 'cy'].map((name) => new ShareMember(name, this.#ledger));
    this.actors = [new QueueWriter(this.#ledger), ...this.#members, ...this.#app.threads];
  }

  /** Sets the share group's settings, which must be done before any member acts. Returns whether it succeeded. */
  async configure(link: Link): Promise<boolean> {
    const configs = Object.entries({
      'errors.deadletterqueue.copy.record.enable': 'true',
      'errors.deadletterqueue.topic.name': DEAD_LETTERS,
      'share.auto.offset.reset': 'earliest',
      'share.isolation.level': this.#ledger.isReadCommitted ? 'read_committed' : 'read_uncommitted',
    }).map(([name, value]) => ({ name, value }));
    const resources = [{ resourceType: ResourceType.GROUP, resourceName: SHARE_GROUP, configs }];
    const reply = await callOnce(link, QUEUE, IncrementalAlterConfigs, 1, { resources });
    return reply?.responses[0]?.errorCode === 0;
  }

  /** Lets the members finish their work once the faults are over, and runs the final checks. */
  async drain(link: Link, pause: (ms: number) => Promise<void>): Promise<void> {
    for (const each of [...this.#members, this.#app]) each.isDraining = true;
    for (let round = 1; ; round++) {
      await Promise.all([...this.#members, ...this.#app.threads].map((each) => each.act(link)));
      await this.#readLetters(link);
      const problem = this.#ledger.unsettled(this.#letters) ?? (await this.#app.unsettled(link));
      if (problem === undefined) break;
      if (round === MAX_DRAIN_ROUNDS) throw new Error(problem);
      await pause(DRAIN_PAUSE_MS);
    }
    this.#ledger.checkLetters(link, this.#letters);
  }

  async #readLetters(link: Link): Promise<void> {
    const partitions = [{ partition: 0, fetchOffset: this.#letters.length, partitionMaxBytes: 1 << 20 }];
    const reply = await callOnce(link, DEAD_LETTERS, Fetch, 12, {
      topics: [{ topic: DEAD_LETTERS, partitions }],
    });
    for (const batch of batchesIn(reply?.responses[0]?.partitions[0]?.records ?? Buffer.alloc(0))) {
      for (const { headers, value } of batch.records()) {
        const header = (name: string): number =>
          Number(String(headers.find(({ key }) => String(key) === `__dlq.errors.${name}`)!.value));
        const letter = { offset: header('offset'), deliveryCount: header('delivery.count') };
        this.#letters.push({ ...letter, value: value?.toString() });
      }
    }
  }
}
