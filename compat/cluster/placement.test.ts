/** Kafka's own consumer and tools on a local cluster whose nodes have racks, and two log directories each. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { startCluster } from '../../src/index.ts';
import { fullTest } from '../harness/full.ts';
import { startJvm } from '../tools/jvm.ts';
import { NOTHING } from '../tools/shell.ts';
import { moveBetweenDirectories, shellOn } from './tool-sessions.ts';

fullTest(
  'kafka-reassign-partitions moves a replica between directories, and a consumer reads in its rack',
  async () => {
    const [jvm, root] = [startJvm(), mkdtempSync(join(tmpdir(), 'ottla-placement-'))];
    const cluster = await startCluster({
      config: {
        'log.dirs': [join(root, 'a'), join(root, 'b')].join(),
        'broker.rack': 'a,b,c',
        'replica.selector.class': 'org.apache.kafka.common.replica.RackAwareReplicaSelector',
      },
    });
    const [host, port] = cluster.brokers[0]!.split(':') as [string, string];
    const sh = shellOn(jvm, { host, port: Number(port) });
    onTestFinished(async () => {
      jvm.close();
      await sh.t.close();
      await cluster.close();
      rmSync(root, { recursive: true, force: true });
    });
    await moveBetweenDirectories(sh);

    await sh.run('topics --create --topic nearby --replica-assignment 1:2:3', /^Created topic nearby/);
    await sh.run('console-producer --topic nearby', NOTHING, { input: 'a\nb\n' });
    const options = '--command-property client.rack=c --command-property client.id=in-c';
    await sh.run(
      `console-consumer --topic nearby --partition 0 --offset 0 --max-messages 2 ${options}`,
      /^a\nb\n/,
    );
    const fetches = (await cluster.activity({ clientId: 'in-c' })).filter(({ api }) => api === 'Fetch');
    expect(fetches.at(-1)).toMatchObject({ nodeId: 3 });
  },
);
