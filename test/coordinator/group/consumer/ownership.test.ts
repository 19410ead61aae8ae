import { expect, test } from 'vitest';
import { Dice } from '../../../../compat/harness/dice.ts';
import { compact, Fixture } from '../fixture.ts';
import { described, TestConsumer } from './consumers.ts';

const SUBSCRIPTIONS = [
  { subscribedTopicNames: ['orders'], subscribedTopicRegex: '' },
  { subscribedTopicNames: ['orders', 'users'], subscribedTopicRegex: '' },
  { subscribedTopicNames: [], subscribedTopicRegex: 'users|late' },
];

async function snapshot(f: Fixture) {
  const group = await described(f);
  const sorted = (_: string, value: unknown) =>
    Array.isArray(value) ? value.map((each) => JSON.stringify(each, sorted)).sort() : value;
  return JSON.stringify(group, sorted);
}

test.each([1, 2, 3])(
  'no partition has two owners, through restarts and failed writes (seed %i)',
  async (seed) => {
    const dice = new Dice(seed);
    const f = new Fixture({ strict: seed % 2 === 0 });
    f.addTopic('users', 7);
    const serverAssignor = seed % 3 === 0 ? 'range' : 'uniform';
    const members = ['a', 'b', 'c', 'd', 'e'].map(
      (id, i) => new TestConsumer(f, id, { serverAssignor, instanceId: i < 2 ? id : null }),
    );
    const stay = async (member: TestConsumer, fields = {}) =>
      member.epoch > 0 ? member.beat(fields) : member.join(fields);
    const steps: ((member: TestConsumer) => unknown)[] = [
      stay,
      stay,
      stay,
      (member) => member.epoch > 0 && member.beat({ topicPartitions: null }),
      (member) => stay(member, dice.pick(SUBSCRIPTIONS)),
      (member) => member.epoch > 0 && member.beat({ memberEpoch: dice.pick([-1, -2]) }),
      () => f.clock.advance(200),
      () => (f.image.topic('late') ? f.deleteTopic(f.image.topic('late')!) : f.addTopic('late', 3)),
      async (member) => {
        f.partition.failWith = 'KAFKA_STORAGE_ERROR';
        const before = await snapshot(f);
        if (member.epoch > 0) await member.beat({ subscribedTopicNames: ['other'] });
        f.partition.failWith = undefined;
        expect(await snapshot(f)).toBe(before);
      },
      async () => {
        const before = await snapshot(f);
        compact(f, dice.oneIn(2));
        f.restart();
        expect(await snapshot(f)).toBe(before);
        for (const member of members) if (member.epoch > 0) await member.beat({ topicPartitions: null });
      },
    ];
    for (const member of members) await member.join();
    for (let step = 0; step < 150; step++) {
      await dice.pick(steps)(dice.pick(members));
      const owned = members.flatMap((member) => [...member.inUse]);
      expect(new Set(owned).size).toBe(owned.length);
    }

    for (let round = 0; round < 4; round++) {
      for (const member of members) await stay(member, SUBSCRIPTIONS[1]);
      f.clock.advance(1000);
    }
    expect((await described(f)).groupState).toBe('Stable');
    expect(new Set(members.flatMap((member) => member.partitions)).size).toBe(9);
  },
);
