import { type Broker, started } from '../harness/broker.ts';
import { kafkaFromJars } from './from-jars.ts';
import type { KafkaOptions } from './node-files.ts';

/** Starts real Kafka. */
export async function launchKafka(options: KafkaOptions = {}): Promise<Broker> {
  return started(await kafkaFromJars(options));
}
