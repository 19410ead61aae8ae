/**
 * The simulation of a cluster. Each seed runs clients under a series of faults. The cluster must then settle, with
 * every guarantee kept.
 */
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { loadEverything } from '../../../src/host/lazy.ts';
import { isInternalTopic, SHARE_STATE_TOPIC, TRANSACTIONS_TOPIC } from '../../../src/protocol/topic-name.ts';
import { GroupClients } from '../groups/clients.ts';
import { DEAD_LETTERS, GROUP_BROKER_SETTINGS, QUEUE } from '../groups/settings.ts';
import { Admin } from './admin.ts';
import { Client } from './client.ts';
import { SimulatedCluster } from './cluster.ts';
import { Committer, Consumer } from './consumers.ts';
import { Faults } from './faults.ts';
import { groupLink } from './group-link.ts';
import { Ledger } from './ledger.ts';
import { Producer, TransactionalProducer } from './producers.ts';
import { brokerSettings, clusterConfig, hasGroups, type Hazard, hazardOf, topicSpecs } from './settings.ts';
import { Tally } from './tally.ts';
import { CarelessProducer, FinalWatch } from './unclean.ts';
import { Visitor } from './visitor.ts';
import { Watch } from './watch.ts';
import { World } from './world.ts';

const FAULTS_PER_SEED = 10;
/** This is longer than the groups' own limit, whose failure says more than that an audit hangs. */
const AUDIT_MS = 60_000;

export interface Options {
  readonly trace?: (line: string) => void;
  readonly onSeed?: (doneCount: number) => void;
}

interface Actor {
  act(): Promise<void>;
  /** Runs the actor's final checks, once the cluster has settled. */
  audit?(): Promise<void> | void;
}

export async function simulateCluster(
  seedCount: number,
  firstSeed: number,
  options: Options = {},
): Promise<Tally> {
  await loadEverything();
  const tally = new Tally();
  for (let seed = firstSeed; seed < firstSeed + seedCount; seed++) {
    try {
      await runSeed(seed, new World(seed, tally, options.trace));
      options.onSeed?.(seed - firstSeed + 1);
    } catch (error) {
      const replay = `npm run simulate -- --cluster 1 ${seed} --trace`;
      const problem = error instanceof Error ? error.message : inspect(error);
      throw new Error(`Seed ${seed}: ${problem}\nReplay it with: ${replay}`, { cause: error });
    }
  }
  return tally;
}

async function runSeed(seed: number, world: World): Promise<void> {
  const { dice } = world;
  const [hazard, isStrict, size] = [hazardOf(seed), seed % 2 === 1, dice.pick([3, 3, 4])];
  const settings = { ...brokerSettings(hazard, dice), ...(hasGroups(seed) && GROUP_BROKER_SETTINGS) };
  const topics = topicSpecs(hazard, dice, hasGroups(seed));
  world.trace?.(JSON.stringify({ hazard, isStrict, size, settings, topics }));
  const cluster = new SimulatedCluster(world, clusterConfig(size, isStrict, settings), size);
  await cluster.open(topics);
  const ledgers = topics.map(({ name, config }) => {
    const ledger = new Ledger({ topic: name, index: 0 }, config['cleanup.policy'] === 'compact');
    if (config['retention.bytes'] || name === SHARE_STATE_TOPIC) ledger.deletableOffset = Infinity;
    return ledger;
  });
  const watches = ledgers.map((ledger) => new (hazard === 'anything' ? FinalWatch : Watch)(cluster, ledger));
  world.observers.push(
    () => cluster.controllerMachine.state === 'up' && watches.forEach((watch) => watch.look()),
  );

  const actors = createActors(cluster, ledgers, hazard);
  if (hasGroups(seed)) actors.push(...(await createGroupActors(cluster)));
  let isWorking = true;
  const work = Promise.all(
    actors.map(async ([actor, restMs]) => {
      while (isWorking) await actor.act().then(() => world.sleep(dice.between(0, restMs)));
    }),
  ).catch(world.fail);
  const faults = new Faults(cluster, hazard, ledgers);
  for (let count = 0; count < FAULTS_PER_SEED; count++) {
    await faults.awaitMoment();
    await faults.injectOne();
  }
  await world.pass(dice.between(0, 1000));
  faults.end();
  isWorking = false;
  await world.finish('a client', work);

  const unsettled = (): string | undefined => {
    const late = cluster.machines.find(({ state }) => state !== 'up');
    if (late) return `node ${late.id} stays ${late.state}`;
    return watches.reduce<string | undefined>((found, watch) => found ?? watch.unsettled(), undefined);
  };
  await world.until(unsettled);
  await world.finish('an audit', Promise.all(actors.map(async ([actor]) => actor.audit?.())), AUDIT_MS);
  await world.until(unsettled);
  for (const watch of watches) watch.audit();
  faults.isClosing = true;
  await cluster.close(dice.between(1, size));
}

async function createGroupActors(cluster: SimulatedCluster): Promise<[Actor, restMs: number][]> {
  const { world } = cluster;
  const [clients, link] = [new GroupClients(world.dice.oneIn(2)), groupLink(cluster)];
  assert(await world.finish("the group's settings", clients.configure(link)), 'the group has no settings');
  const audit = (): Promise<void> => clients.drain(link, (ms) => world.sleep(ms));
  return clients.actors.map((actor, index) => [
    { act: () => actor.act(link), ...(index === 0 && { audit }) },
    250,
  ]);
}

/** Returns the seed's clients, each with the longest pause between two of its actions. */
function createActors(
  cluster: SimulatedCluster,
  all: readonly Ledger[],
  hazard: Hazard,
): [Actor, restMs: number][] {
  const ledgers = all.filter(
    ({ topic }) => !isInternalTopic(topic) && topic !== QUEUE && topic !== DEAD_LETTERS,
  );
  const coordinatorPartition = all.find(({ topic }) => topic === TRANSACTIONS_TOPIC)!;
  let id = 100;
  const client = (name: string): Client => new Client(cluster, id++, name);
  const { dice } = cluster.world;
  const version = dice.pick([1, 2] as const);
  const admin = new Admin(
    client('admin'),
    all,
    dice.oneIn(2) ? undefined : hazard === 'one power cut' ? 2 : 1,
  );
  if (hazard === 'anything') {
    const producers = ['first', 'second'].map((name) => new CarelessProducer(client(name), ledgers));
    return [[admin, 400], ...producers.map((producer): [Actor, number] => [producer, 100])];
  }
  return [
    [new Producer(client('first'), ledgers), 250],
    [new Producer(client('second'), ledgers), 400],
    [new TransactionalProducer(client(`app-v${version}`), ledgers, version, coordinatorPartition), 600],
    [new TransactionalProducer(client('other-app-v2'), ledgers, 2, coordinatorPartition), 2000],
    [new Consumer(client('uncommitted'), ledgers, false), 300],
    [new Consumer(client('committed'), ledgers, true), 300],
    [new Committer(client('group'), ledgers[0]!), 600],
    [new Visitor(client('visitors')), 1200],
    [admin, 400],
  ];
}
