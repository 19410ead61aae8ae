import { expect, onTestFinished, test } from 'vitest';
import { coordinatorPartitionFor } from '../../src/coordinator/runtime/partition-for.ts';
import { type FaultOptions, startCluster } from '../../src/index.ts';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../../src/protocol/topic-name.ts';
import { java } from '../clients/java/client.ts';
import { kafkajs } from '../clients/kafkajs/client.ts';
import { kcat } from '../clients/kcat/client.ts';
import { IS_FULL_RUN } from '../harness/full.ts';
import { until } from '../harness/wait.ts';
import { checkCopy, checkExact, checkNoSkip } from './kills/checks.ts';
import { ABORTED, type Kind, Lane } from './kills/lane.ts';

const INTERNAL_PARTITIONS = 3;
/** The clients take some seconds to recover from each kill, so CI stops after the first three aims at each. */
const KILLS = IS_FULL_RUN ? 20 : 12;

/** A request, and the partition whose leader serves it. */
type Aim = readonly [FaultOptions, topic: string, partition: number];

function aimsAt({ kind, input, group, transactionalId }: Lane): Aim[] {
  const holding = (key: string): number => coordinatorPartitionFor(key, INTERNAL_PARTITIONS);
  const write: Aim = [{ api: 'Produce', topic: input }, input, 0];
  const end: Aim = [{ api: 'EndTxn', clientId: kind.clientId }, TRANSACTIONS_TOPIC, holding(transactionalId)];
  const stage: Aim = [{ api: 'TxnOffsetCommit', topic: input }, OFFSETS_TOPIC, holding(transactionalId)];
  const commit: Aim = [{ api: 'OffsetCommit', topic: input }, OFFSETS_TOPIC, holding(group)];
  return [write, end, commit, kind.sendsOffsets ? stage : end, write];
}

async function kinds(): Promise<Kind[]> {
  const usual = { groupProtocol: 'classic', sendsOffsets: true, givesUp: false } as const;
  const installed = await java.install();
  return [
    { ...usual, name: 'kafkajs', installed: await kafkajs.install(), clientId: 'kafkajs', givesUp: true },
    { ...usual, name: 'kcat', installed: await kcat.install(), clientId: 'rdkafka', sendsOffsets: false },
    ...(['classic', 'consumer'] as const).map((groupProtocol) => {
      const name = `java-${groupProtocol}`;
      return { ...usual, name, installed, groupProtocol, clientId: `producer-${name}-copier` };
    }),
  ];
}

test(`kafkajs, kcat and Java carry on through ${KILLS} kills of leaders and coordinators`, async () => {
  const all = await kinds();
  const cluster = await startCluster({
    topics: Object.fromEntries(
      all.flatMap(({ name }) => [
        [`${name}-in`, 1],
        [`${name}-out`, 3],
      ]),
    ),
    config: {
      'offsets.topic.num.partitions': INTERNAL_PARTITIONS,
      'transaction.state.log.num.partitions': INTERNAL_PARTITIONS,
    },
  });
  onTestFinished(() => cluster.close());
  const addresses = cluster.brokers.map((each) => ({ host: '127.0.0.1', port: Number(each.split(':')[1]) }));
  const lanes = all.map((kind) => new Lane(kind, addresses));
  for (const lane of lanes) onTestFinished(() => lane.end());
  await Promise.all(lanes.map((lane) => lane.open()));
  const working = Promise.all(lanes.map((lane) => lane.work()));
  const meanwhile = <T>(wait: Promise<T>): Promise<unknown> => Promise.race([wait, working]);
  async function hasMoved(lane: Lane, since: readonly number[]): Promise<void> {
    const isAhead = (now: number[]): boolean => now.every((count, place) => count > since[place]!);
    await meanwhile(until(`${lane.kind.name} to write, read and copy`, async () => lane.progress, isAhead));
  }
  const committedBy = async ({ group }: Lane): Promise<number> =>
    (await cluster.offsets(group))[0]?.committed ?? 0;

  for (const lane of lanes) await hasMoved(lane, [0, 0, 0]);
  const plan = lanes
    .flatMap((lane) => aimsAt(lane).map((aim, round) => ({ lane, aim, round })))
    .sort((a, b) => a.round - b.round)
    .slice(0, KILLS);
  expect(plan).toHaveLength(KILLS);
  const atLastKill = new Map(lanes.map((lane) => [lane, lane.progress]));
  for (const { lane, aim } of plan) {
    const [request, topic, partition] = aim;
    // Wait until the client has recovered from the last kill that was aimed at it. Kills aimed at other clients may hit
    // it at any time.
    await hasMoved(lane, atLastKill.get(lane)!);
    const committed = await committedBy(lane);
    const victim = cluster.leaderOf(topic, partition);
    // These requests take effect but get no response until the leader is killed, so the new leader gets the client's
    // retry.
    const fault = cluster.inject({ ...request, disconnect: 'after' });
    await meanwhile(until(`${request.api} from ${lane.kind.name}`, async () => fault.hits, Boolean));
    const killed = cluster.node(victim).kill();
    fault.remove();
    await killed;
    expect(cluster.leaderOf(topic, partition)).not.toBe(victim);
    expect(await committedBy(lane)).toBeGreaterThanOrEqual(committed);
    atLastKill.set(lane, lane.progress);
    await cluster.node(victim).start();
  }
  for (const lane of lanes) await hasMoved(lane, lane.progress);
  for (const lane of lanes) lane.finish();
  await working;

  for (const { kind, input, output, written, read } of lanes) {
    const stored = (await cluster.records(input)).map(({ value }) => value);
    expect.soft(() => checkExact(stored, written), `${kind.name} wrote`).not.toThrow();
    expect.soft(() => checkNoSkip(read, written), `${kind.name} read`).not.toThrow();
    await cluster.waitForRecords(output, { count: written, timeoutMs: 60_000 });
    const copies = await cluster.records(output);
    expect.soft(() => checkCopy(copies, written), `${kind.name} copied`).not.toThrow();
  }
});

test('the checks refuse a loss, a double, a swap, a skip and an aborted record', () => {
  const copy = (...values: unknown[]): { partition: number; value: string }[] =>
    values.map((value) => ({ partition: 0, value: String(value) }));
  for (const values of [
    [0, 2],
    [0, 1],
    [0, 1, 1, 2],
    [0, 2, 1],
    [0, 1, ABORTED, 2],
  ]) {
    expect(() => checkExact(values, 3)).toThrow();
    expect(() => checkCopy(copy(...values), 3)).toThrow();
  }
  expect(() => checkCopy([...copy(0, 1, 2), { partition: 1, value: '1' }], 3)).toThrow(
    '1 stands where 2 should',
  );
  expect(() => checkNoSkip([0, 2, 1, 2], 3)).toThrow('1 was skipped');
  expect(() => checkNoSkip([0, 1], 3)).toThrow('2 values of 3');
  checkNoSkip([0, 1, 0, 1, 2], 3);
});
