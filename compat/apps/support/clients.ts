/** Feeds an application and reads its results, with clients other than the application's own. */
import { type Admin, type ITopicConfig, Kafka, logLevel, type Message, Partitioners } from 'kafkajs';
import type { Broker } from '../../harness/broker.ts';
import { pipeLines } from '../../harness/command.ts';
import { until } from '../../harness/wait.ts';

export interface ReadRecord {
  readonly partition: number;
  readonly offset: number;
  readonly ts: number;
  readonly key: string | null;
  readonly payload: string | null;
  /** The header names and values, alternating. */
  readonly headers?: string[];
}

export function bootstrap({ address }: Broker): string {
  return `${address.host}:${address.port}`;
}

function client(broker: Broker): Kafka {
  const retry = { retries: 10 };
  return new Kafka({
    brokers: [bootstrap(broker)],
    logLevel: logLevel.NOTHING,
    connectionTimeout: 30_000,
    retry,
  });
}

export async function withAdmin<T>(broker: Broker, work: (admin: Admin) => Promise<T>): Promise<T> {
  const admin = client(broker).admin();
  await admin.connect();
  try {
    return await work(admin);
  } finally {
    await admin.disconnect();
  }
}

export async function createTopics(broker: Broker, topics: ITopicConfig[]): Promise<void> {
  // kafkajs's own wait for leaders fails on the error that Kafka returns for a topic that it has just created.
  await withAdmin(broker, (admin) => admin.createTopics({ topics, waitForLeaders: false, timeout: 60_000 }));
}

export async function produce(broker: Broker, topic: string, messages: Message[]): Promise<void> {
  // When one new partition refuses, kafkajs repeats the whole request, which doubles the others' records.
  await withAdmin(broker, (admin) => {
    const ends = (): Promise<unknown> => admin.fetchTopicOffsets(topic).catch((error: unknown) => error);
    return until(`every partition of ${topic}`, ends, Array.isArray);
  });
  const producer = client(broker).producer({
    createPartitioner: Partitioners.DefaultPartitioner,
    retry: { retries: 0 },
  });
  await producer.connect();
  try {
    await producer.send({ topic, messages });
  } finally {
    await producer.disconnect();
  }
}

/** Returns the topic's records, ordered by partition and then by offset. */
export async function readTopic(
  broker: Broker,
  topic: string,
  isolation: 'read_committed' | 'read_uncommitted' = 'read_committed',
): Promise<ReadRecord[]> {
  const settings = ['-X', `isolation.level=${isolation}`, '-X', 'fetch.wait.max.ms=50'];
  const lines = await pipeLines('kcat', [
    '-C',
    '-b',
    bootstrap(broker),
    '-t',
    topic,
    '-eqJ',
    '-m',
    '60',
    ...settings,
  ]);
  const records = lines.map((line) => JSON.parse(line) as ReadRecord);
  return records.sort((a, b) => a.partition - b.partition || a.offset - b.offset);
}
