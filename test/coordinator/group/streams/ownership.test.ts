import { expect, test } from 'vitest';
import { Dice } from '../../../../compat/harness/dice.ts';
import { UNCHANGED } from '../../../../compat/scenarios/group/streams/threads.ts';
import { compact, type Fixture } from '../fixture.ts';
import { described, streamsFixture, TestThread, TOPOLOGY } from './threads.ts';

const topology = {
  subtopologies: [
    ...TOPOLOGY.subtopologies,
    { subtopologyId: 'y', sourceTopics: ['users'], stateChangelogTopics: [{ name: 'users-changelog' }] },
    { subtopologyId: 'z', sourceTopics: ['late'] },
  ],
};

/** The topology is left out, because a new coordinator shows derived partition counts only after a heartbeat. */
async function snapshot(f: Fixture) {
  const { members, topology: _, ...group } = await described(f);
  return { ...group, members: Object.fromEntries(members.map((member) => [member.memberId, member])) };
}

function expectExclusive(threads: TestThread[]) {
  const active = threads.flatMap(({ inUse }) => [...inUse].filter((task) => !task.startsWith('(')));
  expect(new Set(active).size).toBe(active.length);
  const byProcess = threads.flatMap(({ fields, inUse }) => [
    ...new Set([...inUse].map((task) => fields.processId + task.replace(/[()]/g, ''))),
  ]);
  expect(new Set(byProcess).size).toBe(byProcess.length);
}

test.each([1, 2])(
  'no task is active on two members, or open twice in one process, through restarts and failed writes (seed %i)',
  async (seed) => {
    const dice = new Dice(seed);
    const input = { strict: seed % 2 === 0, overrides: { 'group.streams.num.standby.replicas': seed % 3 } };
    const f = await streamsFixture(input);
    for (const name of ['users', 'users-changelog', 'late']) f.addTopic(name, 5);
    const threads = ['a', 'b', 'c', 'd', 'e', 'f'].map(
      (id, i) => new TestThread(f, id, { topology, processId: `p${i % 3}`, instanceId: i < 2 ? id : null }),
    );
    const stay = (thread: TestThread) => (thread.epoch > 0 ? thread.beat() : thread.join());
    const steps: ((thread: TestThread) => unknown)[] = [
      ...Array.from({ length: 6 }, () => stay),
      (thread) => thread.epoch > 0 && thread.beat(UNCHANGED),
      (thread) =>
        thread.epoch > 0 && thread.beat({ memberEpoch: thread.fields.instanceId ? dice.pick([-1, -2]) : -1 }),
      () => f.clock.advance(600),
      () =>
        f.image.topic('late')
          ? dice.oneIn(3) && f.deleteTopic(f.image.topic('late')!)
          : f.addTopic('late', 5),
      async (thread) => {
        const before = await snapshot(f);
        f.partition.failWith = 'KAFKA_STORAGE_ERROR';
        if (thread.epoch > 0) expect(await thread.beat({ ...UNCHANGED, rackId: 'other' })).toMatch(/^error/);
        f.partition.failWith = undefined;
        expect(await snapshot(f)).toEqual(before);
      },
      async () => {
        const before = await snapshot(f);
        compact(f, dice.oneIn(2));
        f.restart(input);
        expect(await snapshot(f)).toEqual(before);
      },
    ];
    for (const thread of threads) await thread.join();
    for (let step = 0; step < 150; step++) {
      await dice.pick(steps)(dice.pick(threads));
      expectExclusive(threads);
    }

    if (!f.image.topic('late')) f.addTopic('late', 5);
    for (let round = 0; round < 8; round++) {
      for (const thread of threads) await stay(thread);
      f.clock.advance(1000);
    }
    expect((await described(f)).groupState).toBe('Stable');
    expect(threads.flatMap(({ inUse }) => [...inUse])).toHaveLength(12 + 7 * (seed % 3));
  },
);
