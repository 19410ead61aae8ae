import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../src/index.ts';
import { node, ROOT, temporaryDirectory } from './support.ts';
import { windowsLacks } from '../support/platform.ts';

const BUNDLE = path.join(ROOT, 'dist/kafka-tools.cjs');

/** Runs a tool from a copy of the bundle that has its name, because Windows restricts symbolic links. */
function tool(command, input = '', env = {}) {
  const [name, ...args] = command.split(' ');
  const cwd = temporaryDirectory();
  copyFileSync(BUNDLE, path.join(cwd, name));
  writeFileSync(path.join(cwd, 'quick.properties'), 'default.api.timeout.ms=200\n');
  const running = node([name, ...args], { cwd, env });
  running.child.stdin.on('error', () => {}).end(input);
  return running;
}

async function started(options = {}) {
  const broker = await startBroker(options);
  onTestFinished(() => broker.close());
  return { broker, address: broker.brokers[0], flag: `--bootstrap-server ${broker.brokers[0]}` };
}

test("the links work at each image's paths", async () => {
  windowsLacks('a way to run a file by its #! line');
  const cwd = temporaryDirectory();
  expect(await node([BUNDLE, '--link', cwd]).ended).toEqual({ code: 0, stdout: '', stderr: '' });
  const paths = [
    'usr/bin/kafka-topics',
    './opt/kafka/bin/kafka-topics.sh',
    'opt/bitnami/kafka/bin/kafka-broker-api-versions.sh',
    'kafka/bin/kafka-topics.sh',
  ];
  const results = await Promise.all(paths.map((each) => promisify(execFile)(each, ['--version'], { cwd })));
  expect(results.map(({ stdout }) => stdout)).toEqual(paths.map(() => '4.4.0\n'));
});

test('an init step creates a topic, seeds it in order, and can run again', async () => {
  const { address, flag } = await started();
  const create = `kafka-topics.sh --create ${flag} --topic orders --partitions=3 --config retention.ms=45000`;
  expect(await tool(create).ended).toEqual({ code: 0, stdout: 'Created topic orders.\n', stderr: '' });
  const [again, tolerant, listed, described, seeded] = await Promise.all([
    tool(create).ended,
    tool(`${create} --if-not-exists`).ended,
    tool(`kafka-topics ${flag} -list`).ended,
    tool(`kafka-topics ${flag} --describe --topic ord.*`).ended,
    tool(`kafka-console-producer --broker-list ${address} --topic orders`, 'a\nb\nc\nd\n').ended,
  ]);
  expect(again).toMatchObject({ code: 1, stdout: expect.stringContaining("Topic 'orders' already exists.") });
  expect([tolerant.code, seeded.code]).toEqual([0, 0]);
  expect(listed.stdout).toBe('orders\n');
  expect(described.stdout).toMatch(
    /\tPartitionCount: 3\t.*retention.ms=45000.*\n(\tTopic: orders\t.*\n){3}$/,
  );
  expect(
    await tool(`kafka-console-consumer ${flag} --topic orders --from-beginning --max-messages 4`).ended,
  ).toEqual({ code: 0, stdout: 'a\nb\nc\nd\n', stderr: 'Processed a total of 4 messages\n' });
});

test('kafka-metadata-quorum serves as a health check', async () => {
  const { flag } = await started();
  expect(await tool(`kafka-metadata-quorum.sh ${flag} describe --status`).ended).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ClusterId: +\S{22}\nLeaderId: +1\n/),
  });
});

test('a console consumer in a group goes on where the last one stopped, also after a signal', async () => {
  windowsLacks('a signal that a process can handle');
  const { flag } = await started();
  await tool(`kafka-console-producer ${flag} --topic orders`, 'a\nb\nc\n').ended;
  const consume = `kafka-console-consumer ${flag} --topic orders --group billing --from-beginning`;
  expect(await tool(`${consume} --max-messages 2`).ended).toMatchObject({ code: 0, stdout: 'a\nb\n' });
  const interrupted = tool(consume);
  await interrupted.line('c');
  interrupted.child.kill('SIGINT');
  expect(await interrupted.ended).toMatchObject({ code: 130, stdout: 'c\n' });
  await tool(`kafka-console-producer ${flag} --topic orders`, 'd\n').ended;
  expect(await tool(`${consume} --max-messages 1`).ended).toMatchObject({ code: 0, stdout: 'd\n' });
});

test('an init step logs in with the KafkaClient section of its JAAS file, and gives a user rights', async () => {
  const { flag } = await started({
    users: { admin: 'one' },
    config: {
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:admin',
    },
  });
  const [properties, jaas] = ['client.properties', 'jaas.conf'].map((name) =>
    path.join(temporaryDirectory(), name),
  );
  writeFileSync(properties, 'security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n');
  writeFileSync(
    jaas,
    'KafkaClient { org.apache.kafka.common.security.plain.PlainLoginModule required username="admin" password="one"; };',
  );
  const acls = (flags) =>
    tool(`kafka-acls ${flag} --command-config ${properties} ${flags}`, '', {
      KAFKA_OPTS: `-Djava.security.auth.login.config=${jaas}`,
    }).ended;
  expect(await acls('--add --allow-principal User:bob --consumer --topic a --group g')).toMatchObject({
    code: 0,
  });
  expect((await acls('--list --group g')).stdout).toBe(
    'Current ACLs for resource `ResourcePattern(resourceType=GROUP, name=g, patternType=LITERAL)`:\n\t(principal=User:bob, host=*, operation=READ, permissionType=ALLOW)\n\n',
  );
});

test('cub and kafka-topics wait for a broker that is not up yet, and fail when their time is over', async () => {
  const { broker, address, flag } = await started();
  await broker.close();
  const [hasty, check] = await Promise.all([
    tool(`kafka-topics ${flag} --list --command-config quick.properties`).ended,
    tool(`kafka-broker-api-versions ${flag}`).ended,
  ]);
  expect(hasty).toMatchObject({ code: 1, stdout: expect.stringContaining('Timed out waiting for a node') });
  expect(check).toMatchObject({ code: 1, stderr: expect.stringContaining('nothing listens there') });

  const waiting = [
    tool(`cub kafka-ready -b ${address} 1 20`),
    tool(`kafka-topics ${flag} --create --topic a`),
  ];
  await Promise.all(waiting.map(({ child }) => once(child.stderr, 'data')));
  await started({ port: Number(address.split(':').at(-1)) });
  expect(await Promise.all(waiting.map(({ ended }) => ended))).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(await tool(`ub kafka-ready 2 1 -b ${address}`).ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/ub: Expected 2 brokers but found only 1.\n$/),
  });
});

test.each([
  ['kafka-delete-records.sh', /run Kafka's own tool/],
  ['kafka-topics --list --zookeeper zookeeper:2181', /no ZooKeeper.*--bootstrap-server/],
  ['kafka-topics --create --topic a --replica-assignment 1', /^kafka-topics: replica-assignment is not/],
  ['kafka-acls --remove --topic a', /remove is not a recognized option/],
  ['kafka-storage format -t x', /formats its own directory/],
  ['cub zk-ready zookeeper:2181 10', /only command is kafka-ready/],
  ['kafka-topics --list --pass\nword=secret', /^(?!.*secret).*pass\\u000aword/],
])('%j is refused in one line that names the fix', async (command, advice) => {
  const { code, stdout, stderr } = await tool(command).ended;
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(/^\P{Cc}+\n$/u);
  expect(stderr).toMatch(advice);
});
