/** The image's tools print what Kafka's own print, and exit with the same code, against the same broker. */
import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type Broker, freeRange, LOOPBACK } from '../harness/broker.ts';
import type { CommandResult } from '../harness/command.ts';
import { fullSuite } from '../harness/full.ts';
import { until } from '../harness/wait.ts';
import { launchKafka } from '../kafka/launch.ts';
import { launchOttla, ottlaFromDist } from '../ottla/launch.ts';
import { ToolPair } from './pair.ts';

const settings = {
  'offsets.topic.num.partitions': '1',
  'group.initial.rebalance.delay.ms': '0',
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'super.users': 'User:ANONYMOUS',
};

/**
 * Each step is a command, what its output must show, and its input. `@` stands for the broker's address. `%` stands for a
 * prefix that differs between the two tools, so that each changes only its own topics.
 */
type Step = [command: string, shows: RegExp, input?: string];

const SESSIONS: Record<string, Step[]> = {
  'kafka-topics creates, lists, describes, alters and deletes': [
    ['topics @ --list --topic %.*', /^\n$/],
    ['topics @ --create --topic %a', /^Created topic %a\.\n$/],
    ['topics @ --create --topic %a', /already exists/],
    ['topics @ --create --if-not-exists --topic %a', /^$/],
    [
      'topics --create @ --topic=%b.c --partitions=3 --replication-factor 1 --config retention.ms=45000 --config cleanup.policy=compact,delete --config=max.message.bytes=5000 stray',
      /^WARNING.*\nCreated/,
    ],
    ['topics @ --list', /%a\n%b.c\n/],
    ['topics @ -list --exclude-internal --topic "%a,%b.*"', /^%a\n%b.c\n$/],
    ['topics @ --describe --topic %b.*', /PartitionCount: 3.*retention.ms=45000[^]*Partition: 2/],
    ['topics @ --describe --topic %b.c --topics-with-overrides', /^Topic: .*\n$/],
    ['topics @ --describe --topic %a --at-min-isr-partitions', /^\tTopic: .*\n$/],
    ['topics @ --describe --under-replicated-partitions --unavailable-partitions', /^$/],
    ['topics @ --describe --under-min-isr-partitions', /^$/],
    ['topics @ --alter --topic %a --partitions 2', /^$/],
    ['topics @ --describe --topic %a', /PartitionCount: 2/],
    ['topics @ --alter --topic %a --partitions 1', /^Error while/],
    ['topics @ --delete --topic %a|%b.c', /^$/],
    ['topics @ --list --topic %.*', /^\n$/],
    ['topics --version', /^4\.4\.0\n$/],
  ],
  'kafka-topics fails in the same words': [
    ...['--describe', '--delete', '--alter --partitions 2'].flatMap((action): Step[] => [
      [`topics @ ${action} --topic missing`, /does not exist as expected/],
      [`topics @ ${action} --topic missing --if-exists`, /^$/],
    ]),
    ...[
      '--replication-factor 3',
      '--replication-factor -1',
      '--partitions 0',
      '--partitions many',
      '--config retention.ms',
      '--config retention.ms=',
      '--config retention.ms=soon',
      '--config unknown=1',
      '--topic second',
    ].map((flags): Step => [`topics @ --create --topic bad ${flags}`, /^Error while/]),
    ['topics @ --create --topic bad!', /^Error while/],
    ['topics @ --list --topic (', /invalid regex/],
    ...[
      '@',
      '@ --list --describe',
      '@ --create',
      '@ --create --topic bad --if-exists',
      '@ --list --partitions 1',
      '@ --alter --topic bad',
      '@ --alter --topic bad --partitions 2 --config a=b',
      '@ --lis',
      '@ --list --topic',
      '@ --list --command-config /no/such/file',
      '--list',
      '--list --bootstrap-server localhost',
      '--list --zookeeper localhost:2181',
      '--help',
    ].map((flags): Step => [`topics ${flags}`, /^$/]),
  ],
  'kafka-configs alters topics, brokers and users, and describes topics': [
    ['topics @ --create --topic %set', /Created/],
    [
      'configs @ --alter --entity-type topics --entity-name %set --add-config retention.ms=5000,cleanup.policy=[compact,delete]',
      /^Completed/,
    ],
    ['configs @ --describe --topic %set', /cleanup.policy=compact,delete[^]*retention.ms=5000/],
    ['configs @ --alter --topic %set --delete-config retention.ms', /^Completed/],
    ['configs @ --describe --entity-type topics --entity-name %set --all', /retention.ms=604800000/],
    ['configs @ --describe --topic missing', /doesn't exist/],
    ['configs @ --alter --topic missing --add-config retention.ms=1', /^$/],
    ['configs @ --alter --topic %set --add-config unknown=1', /^$/],
    ['configs @ --alter --topic %set', /^$/],
    ['configs @ --alter --entity-type brokers --entity-default --add-config max.connections=900', /default/],
    ['configs @ --alter --broker 1 --add-config max.connections=800', /broker 1/],
    ['configs @ --alter --user %ann --add-config SCRAM-SHA-256=[iterations=8192,password=one]', /user %ann/],
    ['configs @ --alter --user %ann --add-config SCRAM-SHA-256=[iterations=1,password=one]', /^$/],
    ['configs @ --alter --user %ann --delete-config SCRAM-SHA-256', /user %ann/],
  ],
  'the console producer and consumer carry the same records': [
    ['topics @ --create --topic %seed', /Created/],
    ['console-producer @ --topic %seed', /^$/, 'one\r\n\ntwo'],
    [
      'console-producer @ --topic %seed --reader-property parse.key=true --reader-property key.separator=: --reader-property null.marker=NIL',
      /^$/,
      'k:v:w\ngone:NIL\n',
    ],
    ['console-producer @ --topic %seed --reader-property parse.key=true', /^$/, 'no separator\n'],
    ['console-consumer @ --topic %seed --from-beginning --max-messages 5', /^one\n\ntwo\nv:w\nnull\n$/],
    [
      `console-consumer @ --topic %seed --from-beginning --max-messages 4 ${['key', 'offset', 'partition', 'headers'].map((each) => `--formatter-property print.${each}=true`).join(' ')}`,
      /Offset:3\tNO_HEADERS\tk\tv:w\n$/,
    ],
    ['console-consumer @ --topic %seed --timeout-ms 500', /^$/],
    ['consumer-groups @ --list', /console-consumer-\d+/],
    ['console-consumer @ --topic %seed --group %g --from-beginning --max-messages 3', /^one\n\ntwo\n$/],
    ['console-consumer @ --topic %seed --group %g --from-beginning --max-messages 2', /^v:w\nnull\n$/],
    ['console-consumer @ --topic %seed --group %g --partition 0', /^$/],
  ],
  'kafka-acls adds and lists': [
    [
      'acls @ --add --allow-principal User:%a --operation Read --operation describeconfigs --topic %t',
      /READ/,
    ],
    ['acls @ --list --topic %t', /DESCRIBE_CONFIGS/],
    [
      'acls @ --add --allow-principal User:%a --operation Read --operation Write --topic %t',
      /already exists/,
    ],
    [
      'acls @ --add --allow-principal User:%p --producer --idempotent --topic %u --transactional-id %x --resource-pattern-type prefixed',
      /IDEMPOTENT_WRITE/,
    ],
    ['acls @ --add --allow-principal User:%c --producer --consumer --topic %v --group %g', /GROUP/],
    [
      'acls @ --add --allow-principal User:%c --allow-host 10.0.0.1 --deny-principal User:%d --cluster',
      /DENY/,
    ],
    ['acls @ --add --allow-principal User:%e --cluster --topic %e --resource-pattern-type prefixed', /TOPIC/],
    ['acls @ --list --principal User:%c --principal User:nobody', /10.0.0.1/],
    ['acls @ --list --topic %u2 --resource-pattern-type match', /PREFIXED/],
    ...[
      '--topic t',
      '--allow-principal User:a --operation Write --group g',
      '--allow-principal User:a --operation Read,Write --topic t',
      '--allow-principal User:a --consumer --topic t',
      '--deny-principal User:a --producer --topic t',
    ].map((flags): Step => [`acls @ --add ${flags}`, /^$/]),
  ],
  'kafka-broker-api-versions, kafka-cluster and kafka-metadata-quorum describe the broker': [
    ['broker-api-versions @', /\tProduce\(0\): 0 to 13 \[usable: 13\],/],
    ['cluster cluster-id @', /^Cluster ID: [\w-]{22}\n$/],
    ['metadata-quorum @ describe --status', /^LeaderId: +1$/m],
  ],
};

let tools: ToolPair;

beforeAll(() => (tools = new ToolPair()).link());
afterAll(() => tools.close());

const addressOf = ({ address }: Broker) => `${address.host}:${address.port}`;
const outcome = ({ exitCode, stdout }: CommandResult) => ({ exitCode, stdout });

fullSuite('against Kafka', () => compareSessions('Kafka', launchKafka));
describe('against Ottla', () => compareSessions('Ottla', launchOttla));

function compareSessions(name: string, launch: typeof launchKafka | typeof launchOttla): void {
  let broker: Broker;
  beforeAll(async () => void (broker = await launch({ settings })));
  afterAll(() => broker.dispose());

  async function run(side: 'kafkas' | 'ours', [command, shows, input]: Step) {
    const line = command.replace('@', `--bootstrap-server ${addressOf(broker)}`).replaceAll('%', `${side}-`);
    const attempt = async () => {
      const { exitCode, stdout, stderr } = await tools[side](line, input);
      if (exitCode !== 0) expect(stdout + stderr, line).not.toBe('');
      // Kafka's tool checks a topic's settings itself. Ours prints the broker's reason, which Ottla words differently.
      const hasOwnWords = name === 'Ottla' && /--config (unknown=1|retention.ms=soon)/.test(command);
      const masked = (hasOwnWords ? stdout.replace(/(?<= : ).+/, '<reason>') : stdout)
        .replace(/(kafkas|ours)-/g, '%')
        .replace(/(?<=TopicId: )[\w-]{22}/g, '<id>')
        // Kafka's controller appends a record to its log twice a second.
        .replace(/(?<=HighWatermark: +)\d+/, '<offset>');
      // Kafka's tool prints groups and ACLs in the order of a hash table.
      const isUnordered = /^(consumer-groups|acls)/.test(command);
      const lines = isUnordered ? masked.replaceAll('\n \t', '\n\t').split('\n').sort() : [masked];
      return { exitCode, stdout: lines.join('\n') };
    };
    // Kafka applies a change after its reply, so a command that only reads is repeated until it sees the change.
    const onlyReads = /-(list|describe)\b/.test(command);
    return until(line, attempt, ({ stdout }) => !onlyReads || shows.test(stdout));
  }

  test.each(Object.entries(SESSIONS))('%s', async (_name, steps) => {
    for (const step of steps) {
      const expected = await run('kafkas', step);
      expect.soft(expected.stdout, step[0]).toMatch(step[1]);
      const actual = await run('ours', step);
      // A list of all topics has grown by the second tool's own, so Kafka's tool is asked again.
      const isWholeList = step[0] === 'topics @ --list';
      expect.soft(actual, step[0]).toEqual(isWholeList ? await run('kafkas', step) : expected);
    }
  });
}

const QUICK = ['default.api.timeout.ms=1000', 'request.timeout.ms=500'];

test.each([
  'topics --list',
  'topics --create --topic a',
  'topics --describe --topic a',
  'cluster cluster-id',
  'broker-api-versions',
])('without a broker, kafka-%s gives up in the same way', async (command) => {
  const line = `${command} --bootstrap-server ${LOOPBACK}:${await freeRange(1)} --command-config ${tools.file('quick', QUICK)}`;
  const [expected, actual] = await Promise.all([tools.kafkas(line), tools.ours(line)]);
  expect(expected.exitCode).toBe(1);
  expect(outcome(actual)).toEqual(outcome(expected));
});

test('both tools wait for a broker that starts after them', async () => {
  const broker = await ottlaFromDist();
  onTestFinished(() => broker.dispose());
  for (const side of ['kafkas', 'ours'] as const) {
    // The broker starts only after the tool has tried its port and has been turned away.
    const placeholder = createServer((socket) => socket.destroy()).listen(broker.address.port, LOOPBACK);
    const ended = tools[side](`topics --bootstrap-server ${addressOf(broker)} --create --topic ${side}`);
    await once(placeholder, 'connection');
    await once(placeholder.close(), 'close');
    await broker.start();
    expect(outcome(await ended)).toEqual({ exitCode: 0, stdout: `Created topic ${side}.\n` });
    await broker.stop();
  }
});

test('an advertised address that does not answer fails kafka-topics, but not kafka-broker-api-versions', async () => {
  const advertised = `PLAINTEXT://${LOOPBACK}:${await freeRange(1)}`;
  const broker = await launchOttla({ settings: { 'advertised.listeners': advertised } });
  onTestFinished(() => broker.dispose());
  const flags = `--bootstrap-server ${addressOf(broker)} --command-config ${tools.file('quick', QUICK)}`;
  for (const side of ['kafkas', 'ours'] as const) {
    expect(await tools[side](`topics --list ${flags}`), side).toMatchObject({ exitCode: 1 });
    expect(outcome(await tools[side](`broker-api-versions ${flags}`)), side).toEqual({
      exitCode: 0,
      stdout: expect.stringMatching(/\(id: 1 rack: null isFenced: false\) -> ERROR: /),
    });
  }
});

test("Kafka's tool logs in as a user that the image's tool made, and both refuse a wrong password", async () => {
  const scramPort = await freeRange(1);
  const broker = await launchOttla({ scramPort });
  onTestFinished(() => broker.dispose());
  const credentials = 'SCRAM-SHA-256=[password=one],SCRAM-SHA-512=[password=one]';
  await tools.ours(
    `configs --bootstrap-server ${addressOf(broker)} --alter --user ann --add-config ${credentials}`,
  );
  for (const [password, exitCode] of Object.entries({ one: 0, wrong: 1 })) {
    const file = tools.file('login', [
      'security.protocol=SASL_PLAINTEXT',
      'sasl.mechanism=SCRAM-SHA-512',
      `sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username="ann" password="${password}";`,
    ]);
    const line = `topics --list --bootstrap-server SASL_PLAINTEXT://${LOOPBACK}:${scramPort} --command-config ${file}`;
    for (const side of ['kafkas', 'ours'] as const)
      expect(await tools[side](line), side).toMatchObject({ exitCode });
  }
});
