/** What Kafka's replication protocol guarantees and what it does not, each in the shortest scenario that shows it. */
import { expect, test } from 'vitest';
import { errorNameOf } from '../../../src/protocol/errors.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { batchesIn } from '../../../src/protocol/records/batch.ts';
import { valuesOf } from '../../storage/open-log.ts';
import { batchOf } from '../../support/fixtures.ts';
import { Client } from './client.ts';
import { SimulatedCluster } from './cluster.ts';
import { clusterConfig } from './settings.ts';
import { World } from './world.ts';

const PLACE = { topic: 't', index: 0 };

/**
 * Starts three brokers and one partition, which holds `a`. The profile is strict, so only an expired session fences a
 * broker.
 */
async function open(config = {}, settings = {}) {
  const world = new World(1);
  const cluster = new SimulatedCluster(world, clusterConfig(3, true, settings), 3);
  await cluster.open([{ name: PLACE.topic, partitions: 1, replicas: 3, config }]);
  const client = new Client(cluster, 100);
  const [leader, ...followers] = cluster.stateOf(PLACE).replicas;
  const story = {
    world,
    cluster,
    leader,
    followers,
    send: async (id, value, acks = -1) => {
      const answer = await client.produce(id, PLACE, batchOf([value]).bytes, { acks });
      return answer ? errorNameOf(answer.errorCode) : 'no reply';
    },
    produce: (id, value, acks) => world.finish('a write', story.send(id, value, acks)),
    consume: async (id) => {
      const topics = [
        { topic: PLACE.topic, partitions: [{ partition: 0, fetchOffset: 0, partitionMaxBytes: 9999 }] },
      ];
      const reply = await world.finish('a read', client.call(id, Fetch, 12, { topics }));
      const batches = [...batchesIn(reply.responses[0].partitions[0].records)];
      return batches.flatMap((batch) => [...batch.records()].map(({ value }) => String(value)));
    },
    split: (id, others) => {
      for (const other of others) {
        cluster.network.block(id, other);
        cluster.network.block(other, id);
      }
    },
    kill: (id) => cluster.crash(cluster.machine(id), 'kill'),
    /**
     * Waits until the partition's state in the controller passes the test, and the brokers have had time to replay it.
     */
    until: async (isReached) => {
      await world.until(() => (isReached(cluster.stateOf(PLACE)) ? undefined : 'the state is never reached'));
      await world.pass(50);
      return cluster.stateOf(PLACE).leader;
    },
    logs: () => cluster.machines.map(({ id }) => valuesOf(cluster.replicaOn(id, PLACE).log).join('')),
  };
  await world.pass(50);
  expect(await story.produce(leader, 'a')).toBe('NONE');
  return story;
}

const isWhole = ({ isr }) => isr.length === 3;

test('with acks=1, an acknowledged record is lost if its leader dies before it is copied', async () => {
  const { cluster, leader, followers, split, produce, consume, kill, until, logs } = await open();
  split(leader, followers);
  expect(await produce(leader, 'b', 1)).toBe('NONE');
  expect(await consume(leader)).toEqual(['a']);
  kill(leader);
  const heir = await until((state) => state.leader !== leader);
  expect(await produce(heir, 'c')).toBe('NONE');
  cluster.network.heal();
  void cluster.start(leader);
  await until(isWhole);
  expect(logs()).toEqual(['ac', 'ac', 'ac']);
  await cluster.close(leader);
});

test.each([
  [true, 'a partition goes on without a record that acks=all acknowledged', 'ac'],
  [false, 'a partition waits for the replica that has everything', 'abBc'],
])('with unclean.leader.election.enable=%s, %s', async (isUnclean, _, log) => {
  const story = await open({ 'unclean.leader.election.enable': String(isUnclean) });
  const { cluster, leader, followers, split, produce, consume, kill, until, logs } = story;
  split(leader, followers);
  expect(await produce(leader, 'b', 1)).toBe('NONE');
  await until(({ isr }) => isr.length === 1);
  expect(await produce(leader, 'B')).toBe('NONE');
  expect(await consume(leader)).toEqual(['a', 'b', 'B']);
  kill(leader);
  expect(await until((state) => state.leader !== leader)).toBe(isUnclean ? followers[0] : -1);
  cluster.network.heal();
  void cluster.start(leader);
  expect(await produce(await until(isWhole), 'c')).toBe('NONE');
  expect(logs()).toEqual([log, log, log]);
  await cluster.close(leader);
});

test("a replica's stored start goes back to 0 with its log, after an unclean election", async () => {
  const { world, cluster, leader, followers, until, logs } = await open({
    'unclean.leader.election.enable': 'true',
  });
  const [heir, other] = followers;
  await world.finish('a stop', Promise.all(followers.map((id) => cluster.stop(id))));
  cluster.machine(heir).data.current.get(`node-${heir}`).current.delete('t-0');
  cluster.replicaOn(leader, PLACE).maybeIncrementLogStartOffset(1);
  await world.finish('a stop', cluster.stop(leader));
  await world.finish('a start', cluster.start(heir));
  await until((state) => state.leader === heir);
  for (const id of [leader, other]) void cluster.start(id);
  await until(isWhole);
  expect(logs()).toEqual(['', '', '']);
  await cluster.close(leader);
});

test('too few in-sync replicas give NOT_ENOUGH_REPLICAS and store nothing, and acks=1 is stored but not shown', async () => {
  const { cluster, leader, followers, split, produce, consume, until, logs } = await open({
    'min.insync.replicas': '2',
  });
  split(leader, followers);
  // Followers lag only once there is a record that they lack. The write times out, because Kafka 4 commits nothing
  // below min.insync.replicas.
  expect(await produce(leader, 'b')).toBe('REQUEST_TIMED_OUT');
  await until(({ isr }) => isr.length === 1);
  expect(await produce(leader, 'c')).toBe('NOT_ENOUGH_REPLICAS');
  expect(await produce(leader, 'd', 1)).toBe('NONE');
  expect(await consume(leader)).toEqual(['a']);
  cluster.network.heal();
  await until(isWhole);
  expect(await consume(leader)).toEqual(['a', 'b', 'd']);
  expect(logs()).toEqual(['abd', 'abd', 'abd']);
});

test('a deposed leader that does not know it acknowledges nothing under acks=all, however long it waits', async () => {
  const { world, cluster, leader, split, send, produce, consume, until, logs } = await open();
  split(leader, [0]);
  const heir = await until((state) => state.leader !== leader);
  expect(await produce(heir, 'b')).toBe('NONE');
  for (let round = 0; round < 6; round++) expect(await produce(leader, 'x')).toBe('REQUEST_TIMED_OUT');
  expect([cluster.replicaOn(leader, PLACE).isLeader, await consume(leader)]).toEqual([true, ['a']]);
  const waiting = send(leader, 'y');
  await world.pass(20);
  cluster.network.heal();
  expect(await world.finish('a write', waiting)).toBe('NOT_LEADER_OR_FOLLOWER');
  await until(isWhole);
  expect(logs()).toEqual(['ab', 'ab', 'ab']);
});

test('under flush.messages=1, a record is on the disk of each in-sync replica when it is acknowledged', async () => {
  const { cluster, leader, followers, produce } = await open({ 'flush.messages': '1' });
  for (const id of followers) cluster.machine(id).process.syncMs = 200;
  for (let count = 2; count < 8; count++) {
    expect(await produce(leader, 'b')).toBe('NONE');
    expect(followers.map((id) => cluster.replicaOn(id, PLACE).log.recoveryPoint)).toEqual([count, count]);
  }
});
