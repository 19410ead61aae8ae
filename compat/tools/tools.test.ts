/** Kafka's own tools print the same against Ottla as against Kafka. The tests share their brokers, and run in order. */
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Broker } from '../harness/broker.ts';
import { withContext } from '../harness/by-hand.ts';
import { launchKafka } from '../kafka/launch.ts';
import { launchOttla } from '../ottla/launch.ts';
import { quotas, users } from './accounts.ts';
import { consoles, consumerGroups, liveGroup } from './groups.ts';
import { type Jvm, startJvm } from './jvm.ts';
import { Shell } from './shell.ts';
import { streamsGroups } from './streams-groups.ts';
import { cluster, configs, records, topics } from './topics.ts';
import { hangingTransaction, transactions } from './transactions.ts';

const settings = {
  'offsets.topic.num.partitions': '1',
  'transaction.state.log.num.partitions': '1',
  'group.initial.rebalance.delay.ms': '0',
};

const SESSIONS = {
  'kafka-topics creates, lists, alters, describes and deletes': topics,
  'kafka-configs alters and describes each kind of resource': configs,
  'kafka-configs adds, describes and removes SCRAM users': users,
  'kafka-configs sets quotas, which apply in their order of precedence': quotas,
  'kafka-get-offsets, kafka-delete-records and kafka-log-dirs': records,
  'the console producer and consumer, also on __consumer_offsets': consoles,
  'kafka-consumer-groups on a classic group': consumerGroups('classic'),
  'kafka-consumer-groups on a group of the consumer protocol': consumerGroups('consumer'),
  'kafka-consumer-groups on a group with a member': liveGroup,
  'kafka-streams-groups on a live group, and on an empty one': streamsGroups,
  'kafka-transactions shows and ends an open transaction': transactions,
  'kafka-transactions finds and aborts a hanging one': hangingTransaction,
  'kafka-features and kafka-metadata-quorum': cluster,
};

let jvm: Jvm;
const brokers: Broker[] = [];

beforeAll(async () => {
  jvm = startJvm();
  brokers.push(await launchKafka({ settings }));
  brokers.push(await launchOttla({ settings }));
});

afterAll(async () => {
  jvm.close();
  for (const broker of brokers) await broker.dispose();
});

test.each(Object.entries(SESSIONS))('%s', async (_, session) => {
  const transcripts = [];
  for (const { address } of brokers) {
    const shell = await withContext(address, async (t) => {
      const started = new Shell(jvm, t);
      await session(started);
      return started;
    });
    transcripts.push(shell.transcript);
  }
  const [onKafka, onOttla] = transcripts;
  expect(onOttla).toEqual(onKafka);
});
