import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Kafka, logLevel } from 'kafkajs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startCluster } from '../../src/index.ts';
import { expectSound } from '../directory/sound.ts';
import { freePorts, LOOPBACK } from '../harness/broker.ts';
import { prepareKafka } from '../kafka/launch.ts';
import { SHORT_SESSION } from '../kafka/node-files.ts';

const IDS = [1, 2];

test("Kafka's controller and brokers boot on a cluster's saved snapshot", async () => {
  const saved = mkdtempSync(join(tmpdir(), 'ottla-snapshot-'));
  onTestFinished(() => rmSync(saved, { recursive: true, force: true }));
  await using cluster = await startCluster({ size: IDS.length, topics: { orders: 2 } });
  await cluster.produce(
    'orders',
    [0, 0, 1].map((partition) => ({ partition, value: 'paid' })),
  );
  await (await cluster.snapshot()).save(saved);
  await expectSound(saved);

  const [port, ...peerPorts] = await freePorts(1 + IDS.length);
  const listener = `CONTROLLER://${LOOPBACK}:${port}`;
  const launch = async (id: number, name: string, own: Record<string, string>) => {
    const voters = { 'controller.quorum.voters': `0@${LOOPBACK}:${port}` };
    const settings = { ...SHORT_SESSION, ...voters, 'node.id': String(id), ...own };
    const node = await prepareKafka({
      dataDir: join(saved, name),
      settings,
      peerPorts,
      cluster: { id: '', controllerPort: 0 },
    });
    onTestFinished(() => node.dispose());
    await node.spawn();
  };
  const role = { 'process.roles': 'controller', listeners: listener, 'advertised.listeners': listener };
  await launch(0, 'controller', role);
  const brokers = await Promise.all(
    IDS.map(async (id, index) => {
      const address = `${LOOPBACK}:${peerPorts[index]}`;
      const listeners = `PLAINTEXT://${address}`;
      await launch(id, `node-${id}`, {
        'process.roles': 'broker',
        listeners,
        'advertised.listeners': listeners,
      });
      return address;
    }),
  );

  await vi.waitFor(
    async () => {
      const admin = new Kafka({ brokers, logLevel: logLevel.NOTHING, retry: { retries: 0 } }).admin();
      try {
        const { topics } = await admin.fetchTopicMetadata({ topics: ['orders'] });
        expect(topics[0]!.partitions.map(({ isr }) => isr.length)).toEqual([2, 2]);
        const ends = await admin.fetchTopicOffsets('orders');
        expect(Object.fromEntries(ends.map(({ partition, high }) => [partition, high]))).toEqual({
          0: '2',
          1: '1',
        });
      } finally {
        await admin.disconnect();
      }
    },
    { timeout: 200_000, interval: 250 },
  );
});
