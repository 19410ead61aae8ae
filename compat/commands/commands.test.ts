/** `ottla topics`, `produce`, `consume` and `groups` print the same against Ottla as against Kafka. */
import { expect, test } from 'vitest';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { disposed } from '../directory/disposed.ts';
import { freePorts, started } from '../harness/broker.ts';
import { until } from '../harness/wait.ts';
import { withWire } from '../harness/wire.ts';
import { kafkaFromJars } from '../kafka/from-jars.ts';
import { launchKafka } from '../kafka/launch.ts';
import { kafkaWithZooKeeper } from '../kafka/with-zookeeper.ts';
import { launchOttla } from '../ottla/launch.ts';
import { classicGroups, consumerGroups, records, topics, transactions, transcriptOf } from './sessions.ts';

const settings = {
  'offsets.topic.num.partitions': '4',
  'transaction.state.log.num.partitions': '1',
  'group.initial.rebalance.delay.ms': '0',
};

async function expectSame(launching, sessions, options = {}) {
  const brokers = await Promise.all([launching, disposed(launchOttla({ settings, ...options }))]);
  const [onKafka, onOttla] = await Promise.all(brokers.map(({ address }) => transcriptOf(address, sessions)));
  expect(onOttla).toEqual(onKafka);
}

test('on Kafka 4.4.0', () =>
  expectSame(disposed(launchKafka({ settings })), [
    topics,
    records,
    transactions,
    classicGroups,
    consumerGroups,
  ]));

test('on Kafka 2.8.2, beside ottla --strict', () =>
  expectSame(
    disposed(kafkaWithZooKeeper({ settings }).then(started)),
    [topics, records, transactions, classicGroups],
    {
      strict: true,
    },
  ));

test('on two brokers, which share the partitions and the groups', async () => {
  const [controllerPort] = await freePorts(1);
  const cluster = { id: 'Y29tcGF0LWNsdXN0ZXItMQ', controllerPort };
  const launch = (id) =>
    disposed(kafkaFromJars({ cluster, settings: { ...settings, 'node.id': id } }).then(started));
  const [, second] = await Promise.all([launch('1'), launch('2')]);
  const listBrokers = () => withWire(second.address, (wire) => wire.call(Metadata, 12, { topics: [] }));
  await until('both brokers', listBrokers, ({ brokers }) => brokers.length === 2);
  await expectSame(second, [records, classicGroups]);
});
