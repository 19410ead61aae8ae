import { afterAll, beforeAll, describe, test } from 'vitest';
import { awaitAnswer, type Broker, LOOPBACK } from '../harness/broker.ts';
import { prepareKafka } from '../kafka/launch.ts';
import { QUICK_JVM_FLAGS } from '../kafka/node-files.ts';
import { ottlaFromDist } from '../ottla/launch.ts';
import { CASES } from './sasl/cases.ts';
import { Stage } from './sasl/stage.ts';

const LAUNCHERS = {
  Kafka: ({ settings, jwksUrl }: Stage) =>
    prepareKafka({
      settings,
      jvmFlags: [...QUICK_JVM_FLAGS, `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${jwksUrl}`],
    }),
  Ottla: ({ settings }: Stage) => ottlaFromDist({ settings }),
};

describe.each(Object.entries(LAUNCHERS))('%s', (_, launch) => {
  let stage: Stage;
  let broker: Broker | undefined;

  beforeAll(async () => {
    stage = await Stage.create();
    broker = await launch(stage);
    await broker.spawn();
    await awaitAnswer({ host: LOOPBACK, port: stage.plainPort }, () => {
      if (!broker?.isRunning) throw new Error(`The broker ended:\n${broker?.log().slice(-4000)}`);
    });
    await stage.addScramUsers();
  });
  afterAll(async () => {
    stage.close();
    await broker?.dispose();
  });

  for (const [name, run] of Object.entries(CASES)) test(name, () => run(stage));
});
