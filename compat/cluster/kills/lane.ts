/**
 * One client's share of the work, in two programs. The first writes 0, 1, 2 and so on to `input` with an idempotent
 * producer, and reads them in a plain group. The second copies them to `output` in transactions.
 */
import { setTimeout as pause } from 'node:timers/promises';
import type { Installed } from '../../clients/install.ts';
import { ClientError, Program } from '../../clients/program.ts';
import type { Message, Settings } from '../../clients/protocol/operations.ts';
import type { Address } from '../../harness/wire.ts';

const BATCH = 5;
export const ABORTED = 'aborted';

export interface Kind {
  readonly name: string;
  readonly installed: Installed;
  readonly groupProtocol: Settings['groupProtocol'];
  /** The client id of the transactional producer, which Java derives from the transactional id. */
  readonly clientId: string;
  /** Whether the client can commit offsets in a transaction. If it cannot, the second program keeps its own count. */
  readonly sendsOffsets: boolean;
  /** Whether the client expects the app to restart it after a lost connection. Any other client must never fail. */
  readonly givesUp: boolean;
}

/** All records of one send have the same key, and so go to the same partition. */
const messagesOf = (values: readonly (string | number)[], key: number): Message[] =>
  values.map((value) => ({ key: `${key}`, value: `${value}`, headers: {} }));

const numbers = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, i) => from + i);

export class Lane {
  readonly kind: Kind;
  readonly input: string;
  readonly output: string;
  readonly group: string;
  /** The transactional id, which is also the id of the group whose offsets the transactions commit. */
  readonly transactionalId: string;
  /** The number of records that the broker has acknowledged. */
  written = 0;
  /** The values that the consumer has read, in the order of delivery. */
  readonly read: number[] = [];
  /** One more than the last value of an acknowledged transaction. */
  copied = 0;
  readonly #launch: () => Program;
  readonly #programs: [Program, Program];
  #isWriting = true;
  #hasWrittenAll = false;
  #isEnded = false;

  constructor(kind: Kind, addresses: readonly Address[]) {
    this.kind = kind;
    this.input = `${kind.name}-in`;
    this.output = `${kind.name}-out`;
    this.group = `${kind.name}-readers`;
    this.transactionalId = `${kind.name}-copier`;
    this.#launch = () => new Program(kind.installed, ...addresses);
    this.#programs = [this.#launch(), this.#launch()];
  }

  get progress(): number[] {
    return [this.written, Number(this.read.at(-1) ?? -1) + 1, this.copied];
  }

  async open(): Promise<void> {
    await Promise.all(this.#programs.map((program, place) => program.open(this.#settings[place])));
  }

  /** Resolves after `finish` has been called and everything that was written has been read and copied. */
  async work(): Promise<void> {
    await Promise.all([this.#writeAndRead(), this.#copy()]);
  }

  finish(): void {
    this.#isWriting = false;
  }

  async end(): Promise<void> {
    this.#isEnded = true;
    await Promise.all(this.#programs.map((program) => program.end()));
  }

  get #settings(): [Partial<Settings>, Partial<Settings>] {
    const { group, transactionalId, kind } = this;
    const reading = { topic: this.input, groupProtocol: kind.groupProtocol };
    return [
      { idempotent: true, group, ...reading },
      { transactionalId, ...(kind.sendsOffsets && { group: transactionalId, ...reading }) },
    ];
  }

  async #writeAndRead(): Promise<void> {
    const topic = this.input;
    while (!this.#isEnded && (this.#isWriting || this.progress[1]! < this.written)) {
      // A send that fails may or may not be stored, so that is a failure for any client.
      if (this.#isWriting) {
        await this.#programs[0].call('send', {
          topic,
          messages: messagesOf(numbers(this.written, this.written + BATCH), 0),
        });
        this.written += BATCH;
      }
      await this.#orRestart(0, async (program) => {
        const received = await program.call('poll');
        for (const { value } of received) this.read.push(Number(value));
        if (received.length > 0) await program.call('commit');
      });
    }
    this.#hasWrittenAll = true;
  }

  async #copy(): Promise<void> {
    const { output: topic, kind } = this;
    for (let round = 0; !this.#isEnded && !(this.#hasWrittenAll && this.copied === this.written); round++) {
      await this.#orRestart(1, async (program) => {
        if (kind.sendsOffsets && round % 4 === 0) {
          await program.call('begin');
          await program.call('send', { topic, messages: messagesOf([ABORTED], round) });
          await program.call('end', { commit: false });
        }
        const values = kind.sendsOffsets
          ? (await program.call('poll')).map(({ value }) => Number(value))
          : await this.#uncopied();
        if (values.length === 0) return;
        await program.call('begin');
        for (const [half, part] of [values.slice(0, 1), values.slice(1)].entries())
          if (part.length > 0)
            await program.call('send', { topic, messages: messagesOf(part, round + half) });
        await program.call('end', { commit: true });
        this.copied = values.at(-1)! + 1;
      });
    }
  }

  async #uncopied(): Promise<number[]> {
    if (this.copied === this.written) await pause(20);
    return numbers(this.copied, this.written);
  }

  /**
   * Runs the step, and restarts the client after a failure. The restart is a new process, because kafkajs can spin for
   * ever if it is disconnected just as it learns that a broker came or went.
   */
  async #orRestart(place: 0 | 1, step: (program: Program) => Promise<void>): Promise<void> {
    for (let attempt = step; !this.#isEnded;) {
      try {
        return await attempt(this.#programs[place]);
      } catch (error) {
        if (!this.kind.givesUp || !(error instanceof ClientError)) throw error;
        await this.#programs[place].end();
        if (!this.#isEnded) this.#programs[place] = this.#launch();
        attempt = (program) => program.open(this.#settings[place]);
      }
    }
  }
}
