import { messageOf } from '../../src/host/errors.ts';
import { type Broker, started } from '../harness/broker.ts';
import { requireEngine } from './engine.ts';
import { kafkaFromContainer } from './from-container.ts';
import { kafkaFromJars } from './from-jars.ts';
import type { KafkaOptions } from './node-files.ts';

const VARIABLE = 'OTTLA_KAFKA_LAUNCHER';
const LAUNCHERS = { jars: kafkaFromJars, testcontainers: kafkaFromContainer };

/**
 * A launcher that the user forces must work, or this fails. Otherwise the container is chosen if an engine answers, and
 * the jars if none does.
 */
export async function chooseLauncher(
  forced: string | undefined,
  checkEngine: () => Promise<void>,
): Promise<keyof typeof LAUNCHERS> {
  if (forced === 'jars') return 'jars';
  if (forced && forced !== 'testcontainers') {
    throw new Error(`${VARIABLE} is "${forced}". Set it to jars or testcontainers, or unset it.`);
  }
  try {
    await checkEngine();
    return 'testcontainers';
  } catch (cause) {
    if (!forced) return 'jars';
    throw new Error(`${VARIABLE} asks for Testcontainers, which cannot run: ${messageOf(cause)}`, { cause });
  }
}

/** Starts real Kafka. */
export async function launchKafka(options: KafkaOptions = {}): Promise<Broker> {
  const launcher = await chooseLauncher(process.env[VARIABLE], requireEngine);
  return started(await LAUNCHERS[launcher](options));
}
