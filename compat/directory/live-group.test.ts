import { expect, test } from 'vitest';
import { withContext } from '../harness/by-hand.ts';
import type { Context } from '../harness/context.ts';
import { launchKafka } from '../kafka/launch.ts';
import { SHORT_SESSION } from '../kafka/node-files.ts';
import { launchOttla } from '../ottla/launch.ts';
import { Classic } from '../scenarios/group/consumer/classics.ts';
import { type Consumer, Group } from '../scenarios/group/consumer/consumers.ts';
import { Application, type Thread } from '../scenarios/group/streams/threads.ts';
import { complaintsIn } from './complaints.ts';
import { disposed } from './disposed.ts';
import { expectSound } from './sound.ts';

/** A rack is part of the hash by which a group knows that its topics are unchanged. */
const SETTINGS = {
  'broker.rack': 'north',
  'group.streams.num.standby.replicas': '1',
  'group.streams.assignment.interval.ms': '0',
  'group.consumer.assignment.interval.ms': '0',
};
const RANGE = { serverAssignor: 'range' };

type Carried = Pick<Consumer, 'memberId' | 'epoch' | 'owned'>;

interface Handover {
  readonly description: unknown;
  readonly consumers: readonly Carried[];
  readonly classic: Pick<Classic, 'memberId' | 'generationId' | 'owned'>;
}

async function described(group: Group): Promise<unknown> {
  const { members, ...rest } = await group.describe();
  return { ...rest, members: Object.fromEntries(members.map((member) => [member.memberId, member])) };
}

function cast(group: Group): { a: Consumer; b: Consumer; old: Classic } {
  return {
    a: group.consumer('a', { ...RANGE, instanceId: 'a', subscribedTopicRegex: 'x|y' }),
    b: group.consumer('b', { ...RANGE, instanceId: 'b' }),
    old: new Classic(group, 'old'),
  };
}

async function handOver(group: Group, { a, b, old }: ReturnType<typeof cast>): Promise<Handover> {
  return {
    description: await described(group),
    consumers: [a, b].map(({ memberId, epoch, owned }) => ({ memberId, epoch, owned })),
    classic: { memberId: old.memberId, generationId: old.generationId, owned: old.owned },
  };
}

async function takeOver(t: Context, handover: Handover): Promise<[Group, ReturnType<typeof cast>]> {
  const group = await Group.existing(t);
  const members = cast(group);
  expect(await described(group)).toEqual(handover.description);
  Object.assign(members.a, handover.consumers[0]);
  Object.assign(members.b, handover.consumers[1]);
  Object.assign(members.old, handover.classic);
  return [group, members];
}

/** Each broker's turn at a Streams group starts with the description and the members that the last turn ended with. */
interface StreamsHandover {
  readonly description: unknown;
  readonly threads: readonly Pick<Thread, 'epoch' | 'owned'>[];
}

/** A new coordinator shows the internal topics' declared counts until the next heartbeat, so those are left out. */
async function describedStreams(app: Application): Promise<unknown> {
  const { members, topology, ...rest } = await app.describe();
  const sources = topology?.subtopologies?.map(({ sourceTopics }) => sourceTopics);
  return {
    ...rest,
    sources,
    members: Object.fromEntries(members.map((member) => [member.memberId, member])),
  };
}

async function streamsTurn(
  t: Context,
  before: StreamsHandover | undefined,
  play: (app: Application, a: Thread, b: Thread) => Promise<void>,
): Promise<StreamsHandover> {
  const app = before ? new Application(t) : await Application.create(t, 4, 1, undefined, 'lines');
  const threads = [app.thread('a', { instanceId: 'a' }), app.thread('b')] as const;
  if (before) {
    app.topic = await t.awaitTopic(t.name('lines'));
    expect(await describedStreams(app)).toEqual(before.description);
    for (const [i, thread] of threads.entries()) Object.assign(thread, before.threads[i]);
  }
  await play(app, ...threads);
  return {
    description: await describedStreams(app),
    threads: threads.map(({ epoch, owned }) => ({ epoch, owned })),
  };
}

test('live consumer and Streams groups carry on in mid-rebalance, from Ottla to Kafka and back', async () => {
  const first = await disposed(launchOttla({ settings: SETTINGS }));
  const fromOttla = await withContext(first.address, async (t) => {
    const group = await Group.create(t, 6, {});
    const members = cast(group);
    const { a, b, old } = members;
    await old.lead([0, 1, 2, 3, 4, 5]);
    await a.join();
    await group.awaitEpoch(3);
    await b.join();
    expect(await old.rejoin()).toBe('1: 4 5');
    return handOver(group, members);
  });
  const streamsFromOttla = await withContext(first.address, (t) =>
    streamsTurn(t, undefined, async (_, a, b) => {
      await a.join();
      await b.join();
      expect(await a.beat()).toBe('2: x0 x1 (x2) (x3)');
    }),
  );
  await first.kill();

  const kafka = await disposed(
    launchKafka({ dataDir: first.dataDir, settings: { ...SETTINGS, ...SHORT_SESSION } }),
  );
  const fromKafka = await withContext(kafka.address, async (t) => {
    const [group, members] = await takeOver(t, fromOttla);
    const { a, b, old } = members;
    expect([await a.beat(), await b.beat()]).toEqual(['4', '4']);
    expect(await old.rejoin()).toBe('4: 4 5');
    expect(await group.settle(a, b)).toEqual(['x0 x1', 'x2 x3']);
    expect(await group.status()).toBe('Stable 4 of 3');
    await old.leave();
    expect(await b.beat()).toBe('4: x3');
    return handOver(group, members);
  });
  const streamsFromKafka = await withContext(kafka.address, (t) =>
    streamsTurn(t, streamsFromOttla, async (app, a, b) => {
      // The epoch stays at 3 only if Kafka agrees with the stored hash and settings.
      expect(await app.settle(a, b)).toEqual(['x0 x1 (x2) (x3)', 'x2 x3 (x0) (x1)']);
      expect(await app.status()).toBe('Stable 3 of 2');
      expect(await b.commit([2])).toEqual([0]);
      expect(await a.beat({ rackId: 'south' })).toBe('4');
    }),
  );
  expect.soft(complaintsIn(kafka.log())).toEqual([]);
  await kafka.stop();

  const last = await disposed(launchOttla({ dataDir: first.dataDir, settings: SETTINGS }));
  await withContext(last.address, async (t) => {
    const [group, { a, b }] = await takeOver(t, fromKafka);
    expect(await a.beat()).toBe('5');
    expect(await b.commit([2], 4)).toEqual([0]);
    expect(await group.settle(b, a)).toEqual(['x3 x4 x5', 'x0 x1 x2']);
    expect(await group.status()).toBe('Stable 5 of 2');
  });
  await withContext(last.address, (t) =>
    streamsTurn(t, streamsFromKafka, async (app, a, b) => {
      expect(await b.beat()).toBe('4');
      expect(await app.status()).toBe('Stable 4 of 2');
      expect(await b.commit([2], 3)).toEqual([0]);
      await b.leave();
      expect(await app.settle(a)).toEqual(['x0 x1 x2 x3']);
    }),
  );
  await last.stop();
  await expectSound(first.dataDir);
});
