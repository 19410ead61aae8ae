/**
 * Measures how long a developer waits when an app with a default kafkajs consumer is killed and restarted, or stopped.
 */
import { type ChildProcess, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import type { BrokerProcess } from '../../compat/harness/broker-process.ts';
import { within } from '../../compat/harness/wait.ts';
import { KAFKA, OTTLA, serverOf, start } from '../brokers.ts';
import { Child } from '../child.ts';
import { interleave } from '../rounds.ts';
import type { Scope } from '../scope.ts';
import type { Section } from '../section.ts';
import { createTopic, produceOne } from '../topics.ts';

const APP = new URL('restart-consumer.js', import.meta.url);
const PATIENCE_MS = 90_000;
/** This is long enough for the consumer to commit, and then to wait in a fetch that finds nothing. */
const IDLE_MS = 250;

type App = Child<ChildProcess>;

interface Report {
  readonly value?: string;
  readonly disconnectMs?: number;
}

interface Restart {
  readonly nextRecordMs: number;
  readonly disconnectMs: number;
}

function reportFrom(app: App, what: string, isAwaited: (report: Report) => boolean): Promise<Report> {
  const report = new Promise<Report>((resolve, reject) => {
    app.process.on('message', (message: Report) => isAwaited(message) && resolve(message));
    void app.closed.then(() => reject(new Error(`The consumer ended:\n${app.output.slice(-4000)}`)));
  });
  return within(PATIENCE_MS, what, report);
}

async function killAndRestart(scope: Scope, broker: BrokerProcess): Promise<Restart> {
  const name = randomUUID();
  const startAndRead = async (value: string): Promise<App> => {
    const app = await scope.own(
      () => new Child(fork(APP, [serverOf(broker), name], { execArgv: [], silent: true })),
    );
    await reportFrom(app, `The wait for the record "${value}"`, (report) => report.value === value);
    return app;
  };

  await createTopic(broker.address, name);
  await produceOne(broker.address, name, 'before');
  const killed = await startAndRead('before');
  await pause(IDLE_MS);
  await killed.dispose();
  await produceOne(broker.address, name, 'after');

  const restartedMs = performance.now();
  const app = await startAndRead('after');
  const nextRecordMs = performance.now() - restartedMs;

  await pause(IDLE_MS);
  app.process.send('disconnect');
  const { disconnectMs } = await reportFrom(app, 'disconnect()', (report) => 'disconnectMs' in report);
  return { nextRecordMs, disconnectMs: disconnectMs! };
}

export const restart: Section = {
  name: 'restart',
  defaultRounds: 5,
  needsKafka: true,

  async measure(run) {
    const [ottla, kafka] = [await start(run.scope, OTTLA), await start(run.scope, KAFKA)];
    // Kafka's figures are the client's session timeout and fetch wait, which more rounds would only repeat.
    const results = await interleave([ottla, { ...kafka, maxRounds: 1 }], run, ({ broker }) =>
      run.scope.nested((scope) => killAndRestart(scope, broker)),
    );
    return [
      {
        label: 'killed consumer: restart to next record',
        unit: 'ms',
        ...results((result) => result.nextRecordMs),
        target: { of: 'subject', is: 'at most', bound: 1500 },
      },
      {
        label: 'idle consumer: disconnect()',
        unit: 'ms',
        ...results((result) => result.disconnectMs),
        target: { of: 'subject', is: 'at most', bound: 500 },
      },
    ];
  },
};
