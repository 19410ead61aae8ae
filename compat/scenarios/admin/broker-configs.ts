import { CreateTopics } from '../../../src/protocol/messages/create-topics.ts';
import { DescribeConfigs } from '../../../src/protocol/messages/describe-configs.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { only, pinCases } from '../support/requests.ts';
import {
  amend,
  appendTo,
  awaitSettings,
  type Edit,
  remove,
  replace,
  type Resource,
  resource,
  set,
  Source,
  subtract,
  Type,
} from './configs.ts';

/** Only the first scenario changes anything, so that the others can share its brokers. */
const OWN = { settings: { 'log.segment.bytes': '3000000' }, ownBroker: "it alters the broker's settings" };
const CLUSTER = resource(Type.broker, '');
const CHECK = { validateOnly: true };

export default [
  scenario(
    "a broker's value outranks the cluster's, which outranks the file's, also as a topic's default",
    async (t) => {
      const broker = resource(Type.broker, t.target.nodeId);
      const topic = resource(Type.topic, (await t.createTopic()).name);
      const expectBytes = async (value: string, source: number): Promise<void> => {
        await awaitSettings(t, broker, { 'log.segment.bytes': [value, source] });
        await awaitSettings(t, topic, { 'segment.bytes': [value, source] });
      };
      const describeCluster = async (): Promise<string[]> => {
        const request = { resources: [{ ...CLUSTER, configurationKeys: null }], includeSynonyms: true };
        return only((await t.call(DescribeConfigs, 4, request)).results)
          .configs.map(({ name }) => name)
          .sort();
      };
      assert.deepEqual(await describeCluster(), ['min.insync.replicas']);

      const defaults = [
        set('log.segment.bytes', '04000000'),
        set('log.retention.ms', '5000000'),
        appendTo('log.cleanup.policy', 'compact'),
      ];
      assert.equal(await amend(t, CLUSTER, defaults), 0);
      await expectBytes('4000000', Source.cluster);
      await awaitSettings(t, topic, {
        'retention.ms': ['5000000', Source.cluster],
        'cleanup.policy': ['delete,compact', Source.cluster],
      });
      assert.equal((await describeCluster()).length, 4);

      const own = [
        set('log.segment.bytes', '5000000'),
        set('plugin.token', 'secret'),
        set('leader.replication.throttled.rate', '99'),
      ];
      assert.equal(await replace(t, broker, own), 0);
      await expectBytes('5000000', Source.broker);
      await awaitSettings(t, broker, {
        'plugin.token': [null, Source.broker],
        'leader.replication.throttled.rate': ['99', Source.broker],
      });
      const later = { name: t.name('later'), numPartitions: 1, replicationFactor: 1 };
      const { configs } = only((await t.call(CreateTopics, 7, { topics: [later] })).topics);
      assert.equal(configs?.find(({ name }) => name === 'segment.bytes')?.value, '5000000');

      assert.equal(
        await amend(t, broker, [set('log.segment.bytes', '6000000'), set('num.partitions', '2')]),
        42,
      );
      assert.equal(await replace(t, broker, [set('producer.id.expiration.ms', '5000')]), 0);
      await expectBytes('4000000', Source.cluster);
      await awaitSettings(t, broker, { 'producer.id.expiration.ms': ['5000', Source.broker] });

      assert.equal(await replace(t, CLUSTER, [set('min.insync.replicas', '1')]), 0);
      await expectBytes('3000000', Source.file);
      assert.deepEqual(await describeCluster(), ['min.insync.replicas']);
    },
    OWN,
  ),

  scenario(
    'a static setting or a bad value gives 42',
    async (t) => {
      const cases: Record<string, [Edit[], number]> = {
        'a dynamic setting': [[set('log.cleaner.backoff.ms', '100')], 0],
        'a name of a plugin': [[set('plugin.colour', 'red')], 0],
        'a static setting': [[set('auto.create.topics.enable', 'false')], 42],
        'another unit of a dynamic one': [[set('log.retention.hours', '1')], 42],
        'the advertised listeners': [[set('advertised.listeners', 'PLAINTEXT://localhost:1')], 42],
        'a key store without its listener': [[set('ssl.keystore.password', 'secret')], 42],
        'not a number': [[set('log.retention.ms', 'soon')], 42],
        'a segment below 1 MiB': [[set('log.segment.bytes', '1048575')], 42],
        'no retention': [[set('log.retention.ms', '0')], 42],
        'no time to roll': [[set('log.roll.ms', '0')], 42],
        'twice the threads': [[set('num.io.threads', '16')], 0],
        'more than twice the threads': [[set('num.io.threads', '17')], 42],
        'no cleaner': [[set('log.cleaner.threads', '0')], 42],
        'no connection from anywhere': [[set('max.connections.per.ip', '0')], 42],
        'a limit for an address': [[set('max.connections.per.ip.overrides', '127.0.0.1:500')], 0],
        'an address without a limit': [[set('max.connections.per.ip.overrides', '127.0.0.1')], 42],
        'an interval above its bound': [[set('group.consumer.assignment.interval.ms', '15001')], 42],
        'a repeated key': [[set('log.retention.ms', '5'), set('log.retention.ms', '6')], 42],
        'a null value': [[set('log.retention.ms', null)], 42],
      };
      const broker = resource(Type.broker, t.target.nodeId);
      await pinCases(cases, (edits) => amend(t, broker, edits, CHECK));
      await pinCases(cases, (edits) => amend(t, CLUSTER, edits, CHECK));
      await pinCases(cases, (edits) => replace(t, broker, edits, CHECK));
    },
    OWN,
  ),

  scenario(
    'the name must be this broker or empty, and min.insync.replicas stays with the cluster',
    async (t) => {
      const broker = resource(Type.broker, t.target.nodeId);
      const backoff = set('log.cleaner.backoff.ms', '100');
      await pinCases<[Resource, Edit], number>(
        {
          'another broker': [[resource(Type.broker, 987), backoff], 42],
          'not a number': [[resource(Type.broker, 'first'), backoff], 42],
          'a topic without a name': [[resource(Type.topic, ''), set('segment.ms', '5')], 42],
          'a group without a name': [[resource(Type.group, ''), remove('consumer.session.timeout.ms')], 42],
          'metrics without a name': [[resource(Type.clientMetrics, ''), set('interval.ms', '500')], 42],
          'listeners for the cluster': [[CLUSTER, set('listeners', 'PLAINTEXT://:1')], 42],
          'delete a static setting': [[broker, remove('num.partitions')], 0],
          'append to a number': [[broker, appendTo('log.retention.ms', '1')], 40],
          'subtract from an unknown key': [[broker, subtract('no.such.key', 'a')], 40],
          'an unknown operation': [[broker, { ...backoff, configOperation: 9 }], 42],
          'replicas for the cluster': [[CLUSTER, set('min.insync.replicas', '1')], 0],
          'replicas for the broker': [[broker, set('min.insync.replicas', '1')], 40],
          'no replicas for the cluster': [[CLUSTER, remove('min.insync.replicas')], 40],
        },
        ([target, edit]) => amend(t, target, [edit], CHECK),
      );
      assert.equal(await replace(t, CLUSTER, [backoff], CHECK), 40);
    },
    OWN,
  ),

  scenario(
    'a change that Ottla could not honour is refused',
    async (t) => {
      const broker = resource(Type.broker, t.target.nodeId);
      const edit = set('listener.name.plaintext.max.connections', '5');
      t.pinEach(await amend(t, broker, [edit], CHECK), { kafka: 0, ottla: 42 });
    },
    OWN,
  ),

  scenario(
    'a logger that does not exist gives 40, and any other mistake about loggers 42',
    async (t) => {
      const loggers = resource(Type.logger, t.target.nodeId);
      await pinCases<[Resource, Edit[]], number>(
        {
          nothing: [[loggers, []], 0],
          'set an unknown logger': [[loggers, [set('no.such.logger', 'DEBUG')]], 40],
          'delete an unknown logger': [[loggers, [remove('no.such.logger')]], 40],
          append: [[loggers, [appendTo('root', 'DEBUG')]], 42],
          'another broker': [[resource(Type.logger, 987), []], 42],
          'no broker': [[resource(Type.logger, ''), []], 42],
        },
        ([target, edits]) => amend(t, target, edits, CHECK),
      );
      assert.equal(await replace(t, loggers, [], CHECK), 42);
      const resources = [loggers, resource(Type.logger, 987), resource(Type.logger, '')].map((target) => ({
        ...target,
        configurationKeys: ['no.such.logger'],
      }));
      const { results } = await t.call(DescribeConfigs, 4, { resources });
      assert.deepEqual(
        results.map(({ errorCode }) => errorCode),
        [0, 42, 42],
      );
    },
    OWN,
  ),
];
