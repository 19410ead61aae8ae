/** The tests share one cluster, and each builds on those before it. Brokers 1 and 2 are Ottla, and 3 is Java. */
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFailed, beforeEach, test } from 'vitest';
import { Connection } from '../../src/client/connection.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DescribeLogDirs } from '../../src/protocol/messages/describe-log-dirs.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { AddRaftVoter } from '../../src/protocol/messages/add-raft-voter.ts';
import { ListTransactions } from '../../src/protocol/messages/list-transactions.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { RemoveRaftVoter } from '../../src/protocol/messages/remove-raft-voter.ts';
import { UnregisterBroker } from '../../src/protocol/messages/unregister-broker.ts';
import { UnregisterController } from '../../src/protocol/messages/unregister-controller.ts';
import { METADATA_TOPIC, OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../../src/protocol/topic-name.ts';
import { java } from '../clients/java/client.ts';
import { Program } from '../clients/program.ts';
import type { Message } from '../clients/protocol/operations.ts';
import { complaintsIn } from '../directory/complaints.ts';
import { until } from '../harness/wait.ts';
import type { Settings } from '../kafka/node-plan.ts';
import { runOttla } from '../ottla/launch.ts';
import { batch } from '../scenarios/support/batches.ts';
import { type Jvm, startJvm, type Tool } from '../tools/jvm.ts';
import {
  BROKER_IDS,
  CLUSTER_ID,
  CONTROLLER_IDS,
  directoryIdOf,
  type Kind,
  QuorumCluster,
  rackOf,
} from './cluster.ts';
import { killShareCoordinator, shareStateAcross } from './share-groups.ts';
import { logBytes, View } from './view.ts';

const JAVA_ID = 3;

let cluster: QuorumCluster;
let jvm: Jvm;
let client: Program;
const through = (brokerId: number): View => new View(cluster, brokerId);
const messagesOf = (values: string[]): Message[] =>
  values.map((value) => ({ key: value, value, headers: {} }));
const numbered = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

/** Broker 2 is given the voters, and the others bootstrap servers. */
function start(
  id: number,
  kind: Kind = id === JAVA_ID ? 'java' : 'ottla',
  more: Settings = {},
): Promise<void> {
  return cluster.startBroker(id, kind, {
    ...(id === 2 && { 'controller.quorum.voters': cluster.voters }),
    ...more,
  });
}

async function tool(name: Tool, ...args: string[]): Promise<string> {
  const { exitCode, stdout, stderr } = await jvm.run(
    name,
    ['--bootstrap-server', cluster.hostPort(1), ...args],
    '',
  );
  if (exitCode !== 0) throw new Error(stdout + stderr);
  return stdout;
}

/** Reads `count` values, from the group's committed offsets or else from the start. */
async function poll(count: number): Promise<string[]> {
  const values: string[] = [];
  const more = async (): Promise<number> =>
    values.push(...(await client.call('poll')).map(({ value }) => value));
  await until(`${count} records`, more, (total) => total >= count);
  return values;
}

/** A commit is answered before its markers are written, and a coordinator that takes over meanwhile writes them again. */
async function commit(): Promise<void> {
  await client.call('end', { commit: true });
  for (const id of BROKER_IDS) {
    const unfinished = () => through(id).call(ListTransactions, { stateFilters: ['PrepareCommit'] });
    await until('the markers', unfinished, ({ transactionStates }) => transactionStates.length === 0);
  }
}

async function untilIdentical(partition: string): Promise<void> {
  const digests = async (): Promise<string[]> =>
    BROKER_IDS.map((id) =>
      createHash('sha256')
        .update(logBytes(cluster.dataDir(id), partition))
        .digest('hex'),
    );
  await until(`three equal copies of ${partition}`, digests, (all) => new Set(all).size === 1);
  expect(logBytes(cluster.dataDir(1), partition).length).toBeGreaterThan(0);
}

/** Starts a broker that must be refused, checks that its directory is unchanged, and returns the error message. */
async function refusal(name: string, settings: Settings, files: Settings = {}): Promise<string> {
  const directory = cluster.dataDir(name);
  mkdirSync(directory);
  for (const [file, text] of Object.entries(files)) writeFileSync(join(directory, file), text);
  const own = { 'log.dirs': directory, listeners: 'INNER://127.0.0.1:0', 'node.id': '9' };
  const { exitCode, stderr } = await runOttla(...cluster.ottlaArgs(1, { ...own, ...settings }));
  const left = readdirSync(directory).map((file) => [file, readFileSync(join(directory, file), 'utf8')]);
  expect({ exitCode, files: Object.fromEntries(left) }).toEqual({ exitCode: 1, files });
  return stderr;
}

beforeAll(async () => {
  jvm = startJvm();
  const installing = java.install();
  cluster = await QuorumCluster.start();
  client = new Program(await installing, cluster.address(1));
});

beforeEach(() => {
  onTestFailed(() => {
    for (const id of BROKER_IDS) console.log(`Broker ${id}:\n${cluster.node(id)?.log().slice(-3000)}`);
  });
});

afterAll(async () => {
  jvm.close();
  await Promise.all([client?.end(), cluster?.dispose()]);
});

test('Ottla joins a cluster that has every default feature, and reports their levels', async () => {
  await Promise.all(BROKER_IDS.map((id) => start(id, 'ottla')));
  expect(readFileSync(join(cluster.dataDir(1), 'meta.properties'), 'utf8')).toContain(CLUSTER_ID);
  expect(await through(1).featureLevels()).toMatchObject({
    'eligible.leader.replicas.version': 1,
    'kraft.version': 1,
    'share.version': 2,
    'streams.version': 1,
  });
});

test('a Java broker boots on the directory that an Ottla broker of the cluster left, and serves its records', async () => {
  await through(1).createTopic('inherited', [[JAVA_ID, 1, 2]]);
  await client.open({ idempotent: true });
  await client.call('send', { topic: 'inherited', messages: messagesOf(numbered('early', 20)) });
  await client.close();
  await cluster.node(JAVA_ID).stop();
  expect(cluster.node(JAVA_ID).log()).not.toContain('without a handover');
  expect((await through(1).partitions('inherited'))[0]).toMatchObject({ leaderId: 1 });

  const copied = readdirSync(join(cluster.dataDir(JAVA_ID), `${METADATA_TOPIC}-0`)).filter((name) =>
    /\.(log|checkpoint)$/.test(name),
  );
  expect(copied).not.toEqual([]);

  const identity = { 'meta.properties': 'version=1\nnode.id=9\ncluster.id=EBBBBBBBBBBBBBBBBBBBBQ\n' };
  // These run together, because each refusal takes a broker session's time, and so does the Java broker's start.
  const [, foreign, twin, voter, misdirected] = await Promise.all([
    start(JAVA_ID),
    refusal('foreign', {}, identity),
    refusal('twin', { 'node.id': '1' }),
    refusal('voter', { 'node.id': '103' }),
    refusal('misdirected', {
      'controller.quorum.bootstrap.servers': cluster.hostPort(1),
      'listener.security.protocol.map': 'INNER:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT',
    }),
  ]);
  expect(foreign).toContain(`EBBBBBBBBBBBBBBBBBBBBQ, but the controllers have the cluster id ${CLUSTER_ID}`);
  expect(twin).toContain(`a broker at ${cluster.hostPort(1)} runs under that id`);
  expect(voter).toContain('A controller has the node id 103');
  expect(misdirected).toContain("is a broker's listener");

  await through(1).makeLeader('inherited', JAVA_ID);
  // A Java follower warns if its fetch meets the new leader epoch before its own metadata does.
  const repairs = complaintsIn(cluster.node(JAVA_ID).log()).filter(
    (line) => /inherited-0|Log|QuorumState/.test(line) && !line.endsWith('inherited-0 marked as failed'),
  );
  expect(repairs).toEqual([]);
  // Kafka carries on with Ottla's copy of the metadata log.
  expect(readdirSync(join(cluster.dataDir(JAVA_ID), `${METADATA_TOPIC}-0`))).toEqual(
    expect.arrayContaining(copied),
  );
  expect(await through(JAVA_ID).featureLevels()).toEqual(await through(1).featureLevels());
  await client.open({ group: 'heir', topic: 'inherited' });
  expect(await poll(20)).toEqual(numbered('early', 20));
  await client.close();
  expect((await through(2).quorum()).observerIds).toEqual(expect.arrayContaining(BROKER_IDS));
});

test.for([
  { kind: 'Ottla', coordinator: 2, groupProtocol: 'consumer' },
  { kind: 'Java', coordinator: JAVA_ID, groupProtocol: 'classic' },
] as const)(
  'a transaction under a coordinator on $kind spans all brokers, and a group on the other kind',
  async ({ kind, coordinator, groupProtocol }) => {
    const [input, output] = [`in-${kind}`, `out-${kind}`];
    const view = through(1);
    await view.createTopic(input, [BROKER_IDS]);
    await view.createTopic(
      output,
      BROKER_IDS.map((id) => [...new Set([id, ...BROKER_IDS])]),
    );
    const settings = { transactionalId: kind, group: kind, topic: input, groupProtocol };
    await client.open({ transactionalId: kind });
    await client.call('begin');
    await client.call('send', { topic: input, messages: messagesOf(numbered('kept', 30)) });
    await commit();
    await client.close();
    await view.makeLeader(TRANSACTIONS_TOPIC, coordinator);
    await view.makeLeader(OFFSETS_TOPIC, coordinator === JAVA_ID ? 2 : JAVA_ID);

    await client.open(settings);
    await client.call('begin');
    await client.call('send', { topic: output, messages: messagesOf(numbered('aborted', 30)) });
    await client.call('end', { commit: false });
    await client.call('begin');
    await client.call('send', { topic: output, messages: messagesOf(await poll(30)) });
    await commit();
    await client.close();

    // The coordinator moves to the other kind of broker, which must load what this one wrote.
    await view.makeLeader(OFFSETS_TOPIC, coordinator);
    const offsets = await tool('consumer-groups', '--describe', '--group', kind);
    expect(offsets).toMatch(new RegExp(`${input} +0 +3[01] +31 `));
    await client.open({ group: `reader-${kind}`, topic: output, readCommitted: true, groupProtocol });
    expect((await poll(30)).sort()).toEqual(numbered('kept', 30).sort());
    await client.close();
    for (const index of [0, 1, 2]) await untilIdentical(`${output}-${index}`);
  },
);

test("the controller judges a forwarded request by the client's name, and its users, ACLs and quotas apply here", async () => {
  for (const user of ['alice', 'root'])
    await tool('configs', '--alter', '--user', user, '--add-config', 'SCRAM-SHA-256=[password=p]');
  await tool(
    'acls',
    '--add',
    '--allow-principal',
    'User:alice',
    '--allow-host',
    '127.0.0.1',
    '--operation',
    'All',
    '--topic',
    'hers',
  );
  const [alice, root] = ['alice', 'root'].map((user) => {
    const security = { login: { mechanism: 'SCRAM-SHA-256', user, password: 'p' } } as const;
    return new Connection(cluster.address(1, 'inner'), { security });
  }) as [Connection, Connection];
  const create = async (connection: Connection, name: string): Promise<number | undefined> => {
    const topics = [{ name, numPartitions: 1, replicationFactor: 3 }];
    return (await connection.call(CreateTopics, { topics, timeoutMs: 30_000 })).topics[0]?.errorCode;
  };
  try {
    expect(await create(alice, 'hers')).toBe(ErrorCode.NONE);
    expect(await through(1).partitions('hers')).toHaveLength(1);
    expect(await create(alice, 'theirs')).toBe(ErrorCode.TOPIC_AUTHORIZATION_FAILED);
    // This user is a super user on the brokers, but not on the controllers.
    expect(await create(root, 'theirs')).toBe(ErrorCode.TOPIC_AUTHORIZATION_FAILED);
    const asFollower = { replicaId: 2, topics: [{ topic: 'hers', partitions: [{ partition: 0 }] }] };
    const { responses } = await alice.call(Fetch, asFollower, 12);
    expect(responses[0]?.partitions[0]?.errorCode).toBe(ErrorCode.TOPIC_AUTHORIZATION_FAILED);

    await tool('configs', '--alter', '--user', 'alice', '--add-config', 'producer_byte_rate=100');
    await through(1).makeLeader('hers', 1);
    const topicData = [{ name: 'hers', partitionData: [{ index: 0, records: batch(['x'.repeat(5000)]) }] }];
    const produced = await alice.call(Produce, { acks: 1, timeoutMs: 30_000, topicData }, 9);
    expect(produced.throttleTimeMs).toBeGreaterThan(0);
  } finally {
    alice.close();
    root.close();
  }
});

test('each kind of leader sends a consumer to the other kind of follower, and both followers answer alike', async () => {
  await through(1).createTopic('nearby', [BROKER_IDS]);
  await through(1).produce('nearby', 'a');
  const answers = [];
  for (const [leaderId, followerId] of [
    [1, JAVA_ID],
    [JAVA_ID, 1],
  ] as const) {
    await through(leaderId).makeLeader('nearby', leaderId);
    const redirected = await until(
      'a preferred read replica',
      () => through(leaderId).fetch('nearby', {}, { rackId: rackOf(followerId) }),
      ({ preferredReadReplica }) => preferredReadReplica === followerId,
    );
    const follower = through(followerId);
    const served = await until(
      'the record',
      () => follower.fetch('nearby'),
      ({ highWatermark }) => highWatermark === 1n,
    );
    const edges = await Promise.all([
      follower.fetch('nearby', { fetchOffset: 1 }),
      follower.fetch('nearby', { fetchOffset: 2 }),
      follower.fetch('nearby', { currentLeaderEpoch: 99 }),
      follower.fetch('nearby', {}, {}, 10),
      follower.fetch('nearby', { currentLeaderEpoch: 99 }, {}, 10),
      follower.fetch('nearby', {}, { replicaId: 2 }),
      through(leaderId).fetch('nearby', {}, { rackId: rackOf(leaderId) }),
      through(leaderId).fetch('nearby', { fetchOffset: 2 }, { rackId: rackOf(followerId) }),
    ]);
    answers.push([{ ...redirected, preferredReadReplica: 'the follower' }, served, ...edges]);
  }
  expect(answers[1]).toEqual(answers[0]);
  expect(answers[0]!.map(({ errorCode }) => errorCode)).toEqual([0, 0, 0, 1, 75, 6, 75, 6, 0, 1]);
});

test('a Java broker and Ottla each send the other all five share state requests', async () => {
  await shareStateAcross(cluster, 1, JAVA_ID);
  await shareStateAcross(cluster, JAVA_ID, 2);
});

test('Ottla leads the share state and is killed, and no accepted record comes back and none is lost', async () => {
  await killShareCoordinator(cluster, { victim: 2, other: 1, java: JAVA_ID }, () => start(2));
});

test('each broker leads and is killed, once with the active controller, and nothing is lost', async () => {
  await through(1).createTopic('ledger', [BROKER_IDS]);
  await client.open({ idempotent: true });
  const acknowledged: string[] = [];
  let isWriting = true;
  const writing = (async () => {
    for (let round = 0; isWriting; round++) {
      const values = numbered(String(round), 20);
      await client.call('send', { topic: 'ledger', messages: messagesOf(values) });
      acknowledged.push(...values);
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
  })();
  const progress = (): Promise<unknown> => {
    const goal = acknowledged.length + 100;
    return Promise.race([
      writing,
      until(
        'more writes',
        async () => acknowledged.length,
        (count) => count >= goal,
      ),
    ]);
  };

  for (const id of BROKER_IDS) {
    const view = through(id === 1 ? 2 : 1);
    await view.makeLeader('ledger', id);
    await progress();
    const controllerId = id === 2 ? (await view.quorum()).leaderId : undefined;
    await Promise.all([id, controllerId ?? []].flat().map((each) => cluster.node(each).kill()));
    // The quorum is described during the election, and the broker restarts while the controller still holds its old
    // session.
    const [after] = await Promise.all([view.quorum(), start(id), progress()]);
    expect(after.leaderId).not.toBe(controllerId);
    expect((await view.partitions('ledger'))[0]?.leaderId).not.toBe(id);
    await view.untilInSync('ledger');
  }
  await progress();
  isWriting = false;
  await writing;
  await client.close();

  await untilIdentical('ledger-0');
  await client.open({ group: 'audit', topic: 'ledger' });
  expect(await poll(acknowledged.length)).toEqual(acknowledged);
  await client.close();
});

test("a broker on new disks joins by a snapshot and can lead, and Ottla boots on the Java broker's directory", async () => {
  await Promise.all([cluster.node(2).stop(), cluster.node(JAVA_ID).stop()]);
  rmSync(cluster.dataDir(2), { recursive: true });
  const disks = [cluster.dataDir('2a'), cluster.dataDir('2b')];
  await Promise.all([start(2, 'ottla', { 'log.dirs': disks.join() }), start(JAVA_ID, 'ottla')]);
  expect(cluster.node(2).log()).toContain('Fetched a snapshot of the metadata');
  expect(cluster.node(JAVA_ID).log()).not.toMatch(/Set aside|Recover|Fetched a snapshot/);

  for (const id of [2, JAVA_ID]) await through(id).makeLeader('ledger', id);
  const holders = disks.filter((disk) => readdirSync(disk).includes('ledger-0'));
  const copies = [...holders, cluster.dataDir(JAVA_ID)].map((disk) => logBytes(disk, 'ledger-0'));
  expect(copies.map((copy) => copy.equals(logBytes(cluster.dataDir(1), 'ledger-0')))).toEqual([true, true]);
  for (const disk of disks) expect(readdirSync(disk).filter((name) => /-\d$/.test(name))).not.toEqual([]);
});

test('a replica moves between directories, and when one fails its leaderships move and the other serves on', async () => {
  const [view, own] = [through(1), through(2)];
  const [sound, failing] = [cluster.dataDir('2a'), cluster.dataDir('2b')];
  for (const topic of ['nearby', 'ledger']) await own.makeLeader(topic, 2);
  await own.moveReplica('nearby', failing);
  await own.moveReplica('ledger', failing);
  await own.moveReplica('ledger', sound);
  // Moves run one at a time, so after another one the controller knows where those two replicas are.
  for (const path of [failing, sound]) await own.moveReplica('inherited', path);

  renameSync(failing, `${failing}-gone`);
  const [nearby] = await until(
    'another leader',
    () => view.partitions('nearby'),
    ([partition]) => partition?.leaderId !== 2 && partition?.offlineReplicas.length === 1,
  );
  expect(nearby).toMatchObject({ offlineReplicas: [2], isrNodes: expect.not.arrayContaining([2]) });
  expect((await own.fetch('nearby')).errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  const { results } = await own.call(DescribeLogDirs, { topics: [] });
  expect(results.map(({ errorCode }) => errorCode)).toEqual([0, ErrorCode.KAFKA_STORAGE_ERROR]);

  expect((await view.partitions('ledger'))[0]).toMatchObject({ leaderId: 2, offlineReplicas: [] });
  await own.produce('ledger', 'after the failure');
  await own.createTopic('later', [[2, 1, JAVA_ID]]);
  await own.produce('later', 'a');
});

test('the dead controller and a broker are removed through Ottla', async () => {
  const view = through(1);
  const voterId = CONTROLLER_IDS.find((id) => !cluster.node(id).isRunning)!;
  const removal = { clusterId: CLUSTER_ID, voterId, voterDirectoryId: directoryIdOf(voterId) };
  expect(await view.call(RemoveRaftVoter, removal)).toMatchObject({ errorCode: ErrorCode.NONE });
  expect(await view.call(UnregisterController, { controllerId: voterId })).toMatchObject({
    errorCode: ErrorCode.NONE,
  });
  const { leaderId } = await view.quorum();
  const listeners = [{ name: 'CONTROLLER', ...cluster.address(leaderId) }];
  const again = { ...removal, voterId: leaderId, listeners, timeoutMs: 30_000 };
  expect(await view.call(AddRaftVoter, again)).toMatchObject({ errorCode: ErrorCode.DUPLICATE_VOTER });

  // A broker that is unregistered while it runs finds out at its next heartbeat.
  expect(await view.call(UnregisterBroker, { brokerId: 2 })).toMatchObject({ errorCode: ErrorCode.NONE });
  await until(
    'broker 2 to end',
    async () => cluster.node(2).isRunning,
    (isRunning) => !isRunning,
  );
  expect(cluster.node(2).log()).toContain('Node 2 was unregistered');
});
