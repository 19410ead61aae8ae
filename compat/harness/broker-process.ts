import { type ChildProcess, spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import { awaitAnswer, type Broker } from './broker.ts';
import { localEnv } from './command.ts';
import type { Address } from './wire.ts';

export interface ProcessPlan {
  readonly command: string;
  readonly args: readonly string[];
  readonly address: Address;
  readonly dataDir: string;
  /** A directory that `dispose` removes. */
  readonly scratchDir: string;
  /** The exit code of a clean stop after SIGTERM. */
  readonly cleanExitCode: number;
}

/** A broker that is a child of this process. */
export class BrokerProcess implements Broker {
  readonly address: Address;
  readonly dataDir: string;
  readonly #plan: ProcessPlan;
  #child: ChildProcess | undefined;
  #exited: Promise<unknown> = Promise.resolve();
  #log = '';

  constructor(plan: ProcessPlan) {
    this.#plan = plan;
    this.address = plan.address;
    this.dataDir = plan.dataDir;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  get isRunning(): boolean {
    return this.#child !== undefined;
  }

  /** Starts the process without waiting for it to answer, for a caller that times the first response. */
  spawn(): void {
    // Ottla reads KAFKA_* variables and Kafka from jars does not, so they are removed to keep the two equal.
    const env = Object.fromEntries(Object.entries(localEnv()).filter(([name]) => !name.startsWith('KAFKA_')));
    const child = spawn(this.#plan.command, this.#plan.args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
    const killChild = (): boolean => child.kill('SIGKILL');
    process.once('exit', killChild);
    this.#child = child;
    this.#log = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => (this.#log += text));
    }
    child.on('error', (error) => (this.#log += `${error.message}\n`));
    this.#exited = new Promise((resolve) => child.on('close', resolve)).finally(() => {
      process.off('exit', killChild);
      this.#child = undefined;
    });
  }

  async start(): Promise<void> {
    this.spawn();
    await awaitAnswer(this.address, () => {
      if (!this.#child) throw new Error(`The broker ended before it answered:\n${this.#log.slice(-4000)}`);
    });
  }

  async stop(): Promise<void> {
    this.#child?.kill('SIGTERM');
    const code = await this.#exited;
    if (code !== this.#plan.cleanExitCode) {
      throw new Error(`The broker stopped with code ${String(code)}:\n${this.#log.slice(-4000)}`);
    }
  }

  async kill(): Promise<void> {
    this.#child?.kill('SIGKILL');
    await this.#exited;
  }

  log(): string {
    return this.#log;
  }

  async dispose(): Promise<void> {
    await this.kill();
    rmSync(this.#plan.scratchDir, { recursive: true, force: true });
  }
}
