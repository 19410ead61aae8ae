import assert from 'node:assert/strict';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ConfigResourceTypes, type Message } from 'kafkajs';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import type { Broker } from '../../harness/broker.ts';
import { prepareTarget } from '../../harness/target.ts';
import { withWire } from '../../harness/wire.ts';
import { LOG4J_2, mavenJars } from '../../kafka/jars.ts';
import { writeProperties } from '../../kafka/node-files.ts';
import {
  bootstrap,
  createTopics,
  produce,
  type ReadRecord,
  readTopic,
  withAdmin,
} from '../support/clients.ts';
import type { Application } from '../support/stage.ts';

/** This is the newest release of connect-mirror that was available from Maven. */
const VERSION = '4.3.2';
const [TOPIC, MIRRORED] = ['orders', 'source.orders'];
const GROUP = 'billing';
const PARTITIONS = [0, 1, 2];
const PER_PARTITION = 400;
/**
 * This many records are deleted from the start of each source partition, so that offsets differ between the two
 * clusters.
 */
const DELETED = 100;
const DAY_MS = 86_400_000;

const SETTINGS = {
  clusters: 'source,target',
  'source->target.enabled': 'true',
  'source->target.topics': TOPIC,
  'source->target.sync.group.offsets.enabled': 'true',
  // Heartbeats would start a second worker, for the opposite direction.
  'emit.heartbeats.enabled': 'false',
  'offset.lag.max': '0',
  // The last offset pairs of a burst are written only at a flush.
  'target.offset.flush.interval.ms': '500',
  'target.plugin.discovery': 'service_load',
  ...Object.fromEntries(
    ['refresh.topics', 'refresh.groups', 'sync.topic.configs', 'sync.group.offsets', 'emit.checkpoints'].map(
      (job) => [`${job}.interval.seconds`, '1'],
    ),
  ),
  'replication.factor': '1',
  ...Object.fromEntries(
    [
      'checkpoints.topic',
      'heartbeats.topic',
      'offset-syncs.topic',
      'config.storage',
      'offset.storage',
      'status.storage',
    ].map((topic) => [`${topic}.replication.factor`, '1']),
  ),
};

function jars(): string {
  return mavenJars(`connect-mirror-${VERSION}`, [['org.apache.kafka', 'connect-mirror', VERSION], LOG4J_2]);
}

/** Builds a partition's records. Some have no key, some have no value, and each repeats a header name. */
function orders(partition: number): Message[] {
  return Array.from({ length: PER_PARTITION }, (_, index) => ({
    partition,
    key: index % 7 === 0 ? null : `order-${index}`,
    value: index % 11 === 0 ? null : `${index} items for ${partition}`,
    timestamp: `${Date.now() - 1000 * index}`,
    headers: { trace: `trace-${index}`, via: ['web', 'queue'] },
  }));
}

type Copied = Omit<ReadRecord, 'offset'>;

async function contents(broker: Broker, topic: string): Promise<Copied[]> {
  const records = await readTopic(broker, topic);
  return records.map(({ partition, ts, key, payload, headers }) => ({
    partition,
    ts,
    key,
    payload,
    headers,
  }));
}

async function partitionCount(broker: Broker, name: string): Promise<number> {
  const request = { topics: [{ name }], allowAutoTopicCreation: false };
  const { topics } = await withWire(broker.address, (wire) => wire.call(Metadata, 4, request));
  return topics[0]!.partitions.length;
}

async function configOf(broker: Broker, name: string, configName: string): Promise<string | undefined> {
  const resources = [{ type: ConfigResourceTypes.TOPIC, name, configNames: [configName] }];
  const reply = await withAdmin(broker, (admin) =>
    admin.describeConfigs({ resources, includeSynonyms: false }),
  );
  return reply.resources[0]?.configEntries[0]?.configValue;
}

async function groupOffsets(broker: Broker, topic: string): Promise<number[]> {
  const topics = await withAdmin(broker, (admin) => admin.fetchOffsets({ groupId: GROUP }));
  return topics
    .filter((one) => one.topic === topic)
    .flatMap(({ partitions }) => partitions.map(({ offset }) => Number(offset)));
}

async function fill(source: Broker): Promise<void> {
  const configEntries = [{ name: 'retention.ms', value: `${3 * DAY_MS}` }];
  await createTopics(source, [{ topic: TOPIC, numPartitions: PARTITIONS.length, configEntries }]);
  await produce(source, TOPIC, PARTITIONS.flatMap(orders));
  await withAdmin(source, async (admin) => {
    // kafkajs deletes records only from a topic that it has looked up.
    await admin.fetchTopicOffsets(TOPIC);
    const partitions = PARTITIONS.map((partition) => ({ partition, offset: `${DELETED}` }));
    await admin.deleteTopicRecords({ topic: TOPIC, partitions });
  });
}

/**
 * Commits the end offsets, as a group that has read everything would. kafkajs would join the group to do this, which
 * takes seconds.
 */
async function commitEnds({ address }: Broker): Promise<void> {
  await prepareTarget('kafka', address, GROUP);
  const committedOffset = BigInt(PER_PARTITION);
  const partitions = PARTITIONS.map((partitionIndex) => ({ partitionIndex, committedOffset }));
  const request = { groupId: GROUP, topics: [{ name: TOPIC, partitions }] };
  const { topics } = await withWire(address, (wire) => wire.call(OffsetCommit, 7, request));
  assert.deepEqual(
    topics[0]?.partitions,
    PARTITIONS.map((partitionIndex) => ({ partitionIndex, errorCode: 0 })),
  );
}

export const mirrorMaker: Application = {
  promise: 'MirrorMaker 2 copies records, settings and group offsets from Kafka, and follows changes',
  install: jars,

  async run(stage) {
    const [source, target] = await Promise.all([stage.broker('kafka'), stage.broker()]);
    await fill(source);
    await commitEnds(source);
    const settings = writeProperties(join(stage.directory, 'mirror.properties'), {
      ...SETTINGS,
      'source.bootstrap.servers': bootstrap(source),
      'target.bootstrap.servers': bootstrap(target),
    });
    const mirror = stage.java(jars(), 'org.apache.kafka.connect.mirror.MirrorMaker', [settings]);
    const awaitValue = <T>(what: string, ask: () => Promise<T>, expected: T): Promise<T> =>
      mirror.until(what, ask, (answer) => isDeepStrictEqual(answer, expected));

    const originals = await contents(source, TOPIC);
    assert.equal(originals.length, PARTITIONS.length * (PER_PARTITION - DELETED));
    await awaitValue('the topic', () => partitionCount(target, MIRRORED), PARTITIONS.length);
    const copies = await mirror.until(
      'the records',
      () => contents(target, MIRRORED),
      ({ length }) => length >= originals.length,
    );
    assert.deepEqual(copies, originals);
    assert.equal(await configOf(target, MIRRORED, 'retention.ms'), `${3 * DAY_MS}`);
    const translated = PARTITIONS.map(() => PER_PARTITION - DELETED);
    await awaitValue('translated offsets', () => groupOffsets(target, MIRRORED), translated);

    const added = PARTITIONS.length;
    await withAdmin(source, async (admin) => {
      const configEntries = [{ name: 'retention.ms', value: `${5 * DAY_MS}` }];
      const resources = [{ type: ConfigResourceTypes.TOPIC, name: TOPIC, configEntries }];
      await admin.alterConfigs({ resources, validateOnly: false });
      await admin.createPartitions({ topicPartitions: [{ topic: TOPIC, count: added + 1 }] });
    });
    await awaitValue(
      'the changed setting',
      () => configOf(target, MIRRORED, 'retention.ms'),
      `${5 * DAY_MS}`,
    );
    await awaitValue('the added partition', () => partitionCount(target, MIRRORED), added + 1);
    await produce(source, TOPIC, orders(added));
    // MirrorMaker restarts its task for the new partition, and may then repeat records of the others.
    const ofAdded = async (broker: Broker, topic: string): Promise<Copied[]> =>
      (await contents(broker, topic)).filter(({ partition }) => partition === added);
    const later = await ofAdded(source, TOPIC);
    assert.equal(later.length, PER_PARTITION);
    await awaitValue('the added partition’s records', () => ofAdded(target, MIRRORED), later);
  },
};
