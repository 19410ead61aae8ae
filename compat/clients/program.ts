import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { within } from '../harness/wait.ts';
import type { Address } from '../harness/wire.ts';
import { type Installed, ROOT } from './install.ts';
import type { Operations, Settings } from './protocol/operations.ts';

const PATIENCE_MS = 60_000;
const LOG_TAIL_CHARS = 2000;

const DEFAULTS: Settings = {
  codec: 'none',
  idempotent: false,
  transactionalId: '',
  group: '',
  topic: '',
  groupProtocol: 'classic',
  readCommitted: false,
};

type AnyOperations<Ops> = Record<keyof Ops, (request: never) => unknown>;

/** An error that the client reported. Its program is still running. */
export class ClientError extends Error {}

/** A running program of a client, which takes one call at a time. */
export class Program<Ops extends AnyOperations<Ops> = Operations> {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #replies: AsyncIterator<string, undefined>;
  readonly #ended: Promise<unknown>;
  #logTail = '';
  #isOpen = false;

  constructor({ command, args, env }: Installed, ...addresses: readonly Address[]) {
    const brokers = addresses.map(({ host, port }) => `${host}:${port}`).join(',');
    this.#child = spawn(command, [...args, brokers], {
      cwd: ROOT,
      env: { ...process.env, ...env },
    });
    this.#replies = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
    this.#ended = new Promise((resolve) => this.#child.on('close', resolve));
    const log = (said: unknown): void => {
      this.#logTail = (this.#logTail + String(said)).slice(-LOG_TAIL_CHARS);
    };
    this.#child.on('error', log).stderr.on('data', log);
    this.#child.stdin.on('error', log);
  }

  async call<Op extends keyof Ops & string>(
    op: Op,
    ...[request]: Parameters<Ops[Op]>
  ): Promise<ReturnType<Ops[Op]>> {
    this.#child.stdin.write(`${JSON.stringify({ op, ...(request as object | undefined) })}\n`);
    const { value: line } = await within(PATIENCE_MS, op, this.#replies.next());
    if (line === undefined) {
      await this.#ended;
      throw new Error(`The program ended during ${op}:\n${this.#logTail}`);
    }
    const { result, error } = JSON.parse(line) as { result: ReturnType<Ops[Op]>; error?: string };
    if (error !== undefined) throw new ClientError(`${op}: ${error}`);
    return result;
  }

  async open(this: Program, settings: Partial<Settings> = {}): Promise<void> {
    await this.call('open', { ...DEFAULTS, idempotent: 'transactionalId' in settings, ...settings });
    this.#isOpen = true;
  }

  /** Closes the producer and the consumer, if they are open. */
  async close(this: Program): Promise<void> {
    if (this.#isOpen) await this.call('close');
    this.#isOpen = false;
  }

  /** Ends the program with SIGTERM, which lets it end the processes that it started. */
  async end(): Promise<void> {
    this.#child.kill();
    await this.#ended;
  }
}
