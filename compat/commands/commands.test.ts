/** `ottla topics`, `produce`, `consume` and `groups` print the same against Ottla as against Kafka. */
import { expect, onTestFinished, test } from 'vitest';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { disposed } from '../directory/disposed.ts';
import { started } from '../harness/broker.ts';
import { runCommand } from '../harness/command.ts';
import { fullTest } from '../harness/full.ts';
import { until } from '../harness/wait.ts';
import { withWire } from '../harness/wire.ts';
import { clusterOptions, launchKafka } from '../kafka/launch.ts';
import { kafkaWithZooKeeper } from '../kafka/with-zookeeper.ts';
import { launchOttla } from '../ottla/launch.ts';
import { startJvm } from '../tools/jvm.ts';
import {
  badSettings,
  classicGroups,
  CLI,
  consumerGroups,
  records,
  topics,
  transactions,
  transcriptOf,
} from './sessions.ts';

const settings = {
  'offsets.topic.num.partitions': '4',
  'transaction.state.log.num.partitions': '1',
  'group.initial.rebalance.delay.ms': '0',
};

async function expectSame(launching, sessions, options = {}) {
  const brokers = await Promise.all([launching, disposed(launchOttla({ settings, ...options }))]);
  const [onKafka, onOttla] = await Promise.all(brokers.map(({ address }) => transcriptOf(address, sessions)));
  expect(onOttla).toEqual(onKafka);

  const { host, port } = brokers[0].address;
  const activity = await runCommand(process.execPath, [CLI, 'activity', '-b', `${host}:${port}`]);
  expect(activity).toMatchObject({ exitCode: 1, stderr: expect.stringMatching('is Apache Kafka') });
}

test('on Kafka 4.4.0', () =>
  expectSame(disposed(launchKafka({ settings })), [
    topics,
    badSettings,
    records,
    transactions,
    classicGroups,
    consumerGroups,
  ]));

test("produce ends lines where Kafka's console producer does", async () => {
  const { host, port } = (await disposed(launchOttla({ settings }))).address;
  const server = ['--bootstrap-server', `${host}:${port}`];
  const ottla = (args, input) => runCommand(process.execPath, [CLI, ...args, ...server], input);
  const jvm = startJvm();
  onTestFinished(() => jvm.close());
  const input = 'a\rb\r\r\nc\n\rd\r\n\ne\r';
  await jvm.run('console-producer', ['--topic', 'theirs', ...server], input);
  await ottla(['produce', 'ours'], input);
  for (const topic of ['theirs', 'ours'])
    expect((await ottla(['consume', topic])).stdout, topic).toBe('a\nb\n\nc\n\nd\n\ne\n');
});

fullTest('on Kafka 2.8.2, beside ottla --strict', () =>
  expectSame(
    disposed(kafkaWithZooKeeper({ settings }).then(started)),
    [topics, records, transactions, classicGroups],
    {
      strict: true,
    },
  ),
);

fullTest('on two brokers, which share the partitions and the groups', async () => {
  const nodes = await clusterOptions('Y29tcGF0LWNsdXN0ZXItMQ', 2, settings);
  const [, second] = await Promise.all(nodes.map((options) => disposed(launchKafka(options))));
  const listBrokers = () => withWire(second.address, (wire) => wire.call(Metadata, 12, { topics: [] }));
  await until('both brokers', listBrokers, ({ brokers }) => brokers.length === 2);
  await expectSame(second, [records, classicGroups]);
});
