/**
 * Sessions with Kafka's tools on a cluster of three. Node 1 stays up, so that the same sessions can run on a real Kafka
 * cluster.
 */
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AlterPartitionReassignments } from '../../src/protocol/messages/alter-partition-reassignments.ts';
import { DescribeLogDirs } from '../../src/protocol/messages/describe-log-dirs.ts';
import { Context } from '../harness/context.ts';
import type { Address } from '../harness/wire.ts';
import type { Jvm } from '../tools/jvm.ts';
import { NOTHING, Shell, type StepOptions, WAITS } from '../tools/shell.ts';

export type NodeOf = (id: number) => { kill(): Promise<void>; start(): Promise<void> };

/**
 * Returns a shell that talks to node 1. It creates no internal topic, because that topic's leaders would move along
 * with those that the sessions check.
 */
export function shellOn(jvm: Jvm, address: Address): Shell {
  const target = {
    kind: 'other',
    address,
    advertised: address,
    nodeId: 1,
    clusterId: null,
    apis: [],
  } as const;
  return new Shell(jvm, new Context(target, '', () => {}));
}

/** The tool's `command` ends in the flag that names the file. */
async function withJson(
  sh: Shell,
  command: Parameters<Shell['run']>[0],
  json: object,
  shows: RegExp,
  options?: StepOptions,
): Promise<void> {
  const directory = mkdtempSync(join(tmpdir(), 'ottla-tools-'));
  try {
    const path = join(directory, 'input.json');
    writeFileSync(path, JSON.stringify({ version: 1, ...json }));
    await sh.run(command, shows, { ...options, path });
  } finally {
    rmSync(directory, { recursive: true });
  }
}

function shows(sh: Shell, topic: string, state: string): Promise<void> {
  return sh.run(`topics --describe --topic ${topic}`, new RegExp(`Partition: 0 ${state}$`, 'm'), WAITS);
}

export async function failover(sh: Shell, node: NodeOf): Promise<void> {
  const elect = 'leader-election --election-type preferred --topic pets --partition 0';
  await sh.run('topics --create --topic pets --replica-assignment 2:3:1', /^Created topic pets/);
  await shows(sh, 'pets', 'Leader: 2 Replicas: 2,3,1 Isr: 2,3,1 Elr: LastKnownElr:');
  await sh.run(elect, /^Valid replica already elected for partitions pets-0$/);

  await node(2).kill();
  await shows(sh, 'pets', 'Leader: 3 Replicas: 2,3,1 Isr: 3,1 Elr: LastKnownElr:');
  await sh.run('topics --describe --topic pets --under-replicated-partitions', /Leader: 3/);
  await sh.run(elect, /PreferredLeaderNotAvailableException/, { view: () => [] });

  await node(2).start();
  await shows(sh, 'pets', 'Leader: 3 Replicas: 2,3,1 Isr: [123],[123],[123] Elr: LastKnownElr:');
  await sh.run(
    'leader-election --election-type preferred --all-topic-partitions',
    /^Successfully completed leader election \(PREFERRED\) for partitions pets-0$/,
  );
  await shows(sh, 'pets', 'Leader: 2 .*');
  await sh.run('topics --delete --topic pets', NOTHING);
}

export async function uncleanElection(sh: Shell, node: NodeOf): Promise<void> {
  const elect = 'leader-election --election-type unclean --topic risky --partition 0';
  await sh.run('topics --create --topic risky --replica-assignment 2:3', /^Created topic risky/);
  await node(3).kill();
  await shows(sh, 'risky', 'Leader: 2 Replicas: 2,3 Isr: 2 Elr: LastKnownElr:');
  await node(2).kill();
  await shows(sh, 'risky', 'Leader: none Replicas: 2,3 Isr: Elr: 2 LastKnownElr: 2');
  await sh.run(elect, /EligibleLeadersNotAvailableException/, { view: () => [] });

  await node(3).start();
  await sh.run('topics --describe --topic risky --unavailable-partitions', /Leader: none/);
  await sh.run(elect, /^Successfully completed leader election \(UNCLEAN\) for partitions risky-0$/);
  await shows(sh, 'risky', 'Leader: 3 Replicas: 2,3 Isr: 3 Elr: LastKnownElr:');
  await node(2).start();
  await shows(sh, 'risky', 'Leader: 3 Replicas: 2,3 Isr: [23],[23] Elr: LastKnownElr:');
}

export async function reassignment(sh: Shell): Promise<void> {
  await sh.run('topics --create --topic moved --replica-assignment 1:2', /^Created topic moved/);
  await sh.run('console-producer --topic moved', NOTHING, { input: 'a\nb\n' });
  await withJson(
    sh,
    'reassign-partitions --generate --broker-list 2,3 --topics-to-move-json-file',
    { topics: [{ topic: 'moved' }] },
    /^Current .*\n.*"replicas":\[1,2\].*\nProposed .*\n.*"replicas":\[(2,3|3,2)\]/,
    { view: () => [] },
  );

  const plan = { partitions: [{ topic: 'moved', partition: 0, replicas: [3, 2] }] };
  await withJson(
    sh,
    'reassign-partitions --execute --throttle 1000000 --reassignment-json-file',
    plan,
    /throttle limit was set to 1000000 B\/s\nSuccessfully started partition reassignment for moved-0$/,
  );
  await shows(sh, 'moved', 'Leader: 3 Replicas: 3,2 Isr: 2,3 Elr: LastKnownElr:');
  await sh.run('configs --describe --topic moved', /follower.replication.throttled.replicas=0:3 /);
  await sh.run('configs --describe --broker 3', /leader.replication.throttled.rate=/);
  await withJson(
    sh,
    'reassign-partitions --verify --reassignment-json-file',
    plan,
    /moved-0 is completed\.\nClearing broker-level throttles on brokers 1,2,3\nClearing topic-level/,
  );
  await sh.run('configs --describe --broker 3', /^Dynamic configs for broker 3 are:$/, WAITS);
  await sh.run('console-consumer --topic moved --partition 0 --offset 0 --max-messages 2', /^a\nb\n/);
}

export async function cancelledReassignment(sh: Shell, node: NodeOf): Promise<void> {
  await sh.run('topics --create --topic stuck --replica-assignment 1:2', /^Created topic stuck/);
  await node(3).kill();
  // The tool starts no move to a broker that is down, and only such a move lasts long enough to be seen.
  const topics = [{ name: 'stuck', partitions: [{ partitionIndex: 0, replicas: [3, 1] }] }];
  const { responses } = await sh.t.call(AlterPartitionReassignments, 1, { topics });
  assert.equal(responses[0]?.partitions[0]?.errorCode, 0);
  await sh.run('reassign-partitions --list', /^stuck-0: replicas: 3,1,2\. adding: 3\. removing: 2\.$/m);
  await shows(
    sh,
    'stuck',
    'Leader: 1 Replicas: 3,1,2 Isr: 1,2 Adding Replicas: 3 Removing Replicas: 2 Elr: LastKnownElr:',
  );

  const plan = { partitions: [{ topic: 'stuck', partition: 0, replicas: [3, 1] }] };
  const keeping = '--preserve-throttles --reassignment-json-file';
  await withJson(sh, `reassign-partitions --verify ${keeping}`, plan, /stuck-0 is still in progress/);
  await withJson(sh, `reassign-partitions --cancel ${keeping}`, plan, /^Successfully cancelled .* stuck-0/);
  await sh.run('reassign-partitions --list', /^No partition reassignments found\.$/);
  await shows(sh, 'stuck', 'Leader: 1 Replicas: 1,2 Isr: 1,2 Elr: LastKnownElr:');
  await node(3).start();
}

/** Each node has two log directories, and node 1 is the only one that holds the topic. */
export async function moveBetweenDirectories(sh: Shell): Promise<void> {
  await sh.run('topics --create --topic shelved --replica-assignment 1', /^Created topic shelved/);
  await sh.run('console-producer --topic shelved', NOTHING, { input: 'a\nb\n' });
  const { results } = await sh.t.call(DescribeLogDirs, 5, {
    topics: [{ topic: 'shelved', partitions: [0] }],
  });
  const other = results.find(({ topics }) => topics.length === 0)!.logDir;
  const plan = { partitions: [{ topic: 'shelved', partition: 0, replicas: [1], log_dirs: [other] }] };
  const execute =
    'reassign-partitions --execute --replica-alter-log-dirs-throttle 1000000 --reassignment-json-file';
  await withJson(
    sh,
    execute,
    plan,
    /Successfully started moving log directory to .* for replica shelved-0 with broker 1/,
  );
  await withJson(
    sh,
    'reassign-partitions --verify --reassignment-json-file',
    plan,
    /replica shelved-0-1 completed successfully/,
    WAITS,
  );
  await sh.run('console-consumer --topic shelved --partition 0 --offset 0 --max-messages 2', /^a\nb\n/);
}
