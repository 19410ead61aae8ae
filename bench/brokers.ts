import type { BrokerProcess } from '../compat/harness/broker-process.ts';
import { kafkaFromJars } from '../compat/kafka/from-jars.ts';
import { BENCHMARK_JVM_FLAGS } from '../compat/kafka/node-files.ts';
import { ottlaFromDist } from '../compat/ottla/launch.ts';
import type { Side } from './rounds.ts';
import type { Scope } from './scope.ts';

export interface Contender extends Side {
  /** On a new directory, and not started. */
  readonly prepare: () => Promise<BrokerProcess>;
}

export interface Running extends Side {
  readonly broker: BrokerProcess;
}

export const OTTLA: Contender = { name: 'Ottla', prepare: () => ottlaFromDist() };

export const KAFKA: Contender = {
  name: 'Kafka',
  prepare: () =>
    kafkaFromJars({
      jvmFlags: BENCHMARK_JVM_FLAGS,
      // The default wait of 3 s is a setting, and says nothing of Kafka's speed.
      settings: { 'group.initial.rebalance.delay.ms': '0' },
    }),
};

export async function start(scope: Scope, { name, prepare }: Contender): Promise<Running> {
  const broker = await scope.own(prepare);
  await broker.start();
  return { name, broker };
}

export async function startBoth(scope: Scope): Promise<[ottla: Running, kafka: Running]> {
  return [await start(scope, OTTLA), await start(scope, KAFKA)];
}

export function serverOf({ address }: BrokerProcess): string {
  return `${address.host}:${address.port}`;
}
