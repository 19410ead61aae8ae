import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { assertNoFindings } from '../../clients/findings.ts';
import type { Broker } from '../../harness/broker.ts';
import { pipeLines } from '../../harness/command.ts';
import { launchKafka } from '../../kafka/launch.ts';
import { QUICK_JVM_FLAGS, writeLogConfig } from '../../kafka/node-files.ts';
import { launchOttla } from '../../ottla/launch.ts';
import { Program } from './program.ts';

const KINDS = ['kafka', 'strict', 'dev'] as const;
export type Kind = (typeof KINDS)[number];

/** These settings only make Kafka start sooner. Ottla runs with its defaults. */
const KAFKA_SETTINGS = {
  'offsets.topic.num.partitions': '3',
  'transaction.state.log.num.partitions': '3',
};

export function parseKinds(text: string): Kind[] {
  const kinds = text.split(',') as Kind[];
  if (kinds.every((kind) => KINDS.includes(kind))) return kinds;
  throw new Error(`OTTLA_APPS_ON is "${text}". Choose among ${KINDS.join(', ')}.`);
}

export interface Application {
  /** What the application shows, which becomes the test's name. */
  readonly promise: string;
  /**
   * Fetches what the application needs, unless that is cached. This blocks, so it is called before any application
   * runs.
   */
  install(): void;
  run(stage: Stage): Promise<void>;
}

/** Owns the brokers, programs and files of one application's run. */
export class Stage {
  readonly kind: Kind;
  readonly directory = mkdtempSync(join(tmpdir(), 'ottla-app-'));
  readonly #cleanups: (() => Promise<unknown>)[] = [];
  readonly #ottlas: Broker[] = [];

  constructor(kind: Kind) {
    this.kind = kind;
  }

  async broker(kind = this.kind): Promise<Broker> {
    const broker = await (kind === 'kafka'
      ? launchKafka({ settings: KAFKA_SETTINGS })
      : launchOttla({ strict: kind === 'strict' }));
    this.defer(() => broker.dispose());
    if (kind !== 'kafka') this.#ottlas.push(broker);
    return broker;
  }

  /** Rejects if Ottla has seen a mistake in the application since its last start. */
  async assertNoFindings(): Promise<void> {
    for (const broker of this.#ottlas) await assertNoFindings(broker);
  }

  start(command: string, args: readonly string[]): Program {
    const program = new Program(command, args);
    this.defer(() => program.kill());
    return program;
  }

  /** Compiles Java sources into the directory where the `java` method looks for classes. */
  async compile(jars: string, sources: readonly string[]): Promise<void> {
    const flags = QUICK_JVM_FLAGS.map((flag) => `-J${flag}`);
    const paths = ['-cp', join(jars, '*'), '-d', this.directory];
    await pipeLines('javac', [...flags, '-proc:none', ...paths, ...sources]);
  }

  java(jars: string, mainClass: string, args: readonly string[]): Program {
    const classPath = [this.directory, join(jars, '*')].join(delimiter);
    // A killed JVM leaves behind the native libraries that it unpacked, so they go into this run's directory.
    const flags = [
      ...QUICK_JVM_FLAGS,
      `-Djava.io.tmpdir=${this.directory}`,
      ...writeLogConfig(this.directory),
    ];
    return this.start('java', [...flags, '-cp', classPath, mainClass, ...args]);
  }

  defer(cleanup: () => Promise<unknown>): void {
    this.#cleanups.unshift(cleanup);
  }

  async dispose(): Promise<void> {
    for (const cleanup of this.#cleanups) await cleanup();
    rmSync(this.directory, { recursive: true, force: true });
  }
}
