/** Measures how soon a broker that starts with no data serves its first client. */
import { createRequire } from 'node:module';
import { withWire } from '../../compat/harness/wire.ts';
import type * as Library from '../../src/index.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { type Contender, KAFKA, KFAKE, OTTLA, serverOf } from '../brokers.ts';
import type { Row, Target } from '../figures.ts';
import { firstMetadata } from '../first-metadata.ts';
import { firstRecord } from '../first-record.ts';
import { interleave, type Results } from '../rounds.ts';
import type { Scope } from '../scope.ts';
import type { Section } from '../section.ts';
import { residentMiB } from '../usage.ts';

/** A test run starts many brokers in one process, so this many are started before the measured one. */
const WARM_UP_STARTS = 20;
/** Starts within the process take a few milliseconds and vary by as much, so they get more rounds. */
const SHORT_ROUNDS_FACTOR = 5;

interface Start {
  readonly elapsedMs: number;
  readonly residentMiB: number;
}

function spawnedToRecord(outer: Scope, { name, prepare }: Contender): Promise<Start> {
  return outer.nested(async (scope) => {
    const broker = await scope.own(prepare);
    const begin = (): string => {
      broker.spawn();
      return serverOf(broker);
    };
    return firstRecord(begin, (elapsedMs) => ({ elapsedMs, residentMiB: residentMiB(broker) })).catch(
      (cause: unknown) => {
        throw new Error(`${name} served no first record. Its log:\n${broker.log().slice(-2000)}`, { cause });
      },
    );
  });
}

function startRows(results: Results<Start>, time?: Target, memory?: Target): Row[] {
  return [
    {
      label: "spawn to a group's first record",
      unit: 'ms',
      ...results((each) => each.elapsedMs),
      target: time,
    },
    { label: 'resident memory then', unit: 'MiB', ...results((each) => each.residentMiB), target: memory },
  ];
}

export const start: Section = {
  name: 'start',
  defaultRounds: 7,
  needsKafka: true,

  async measure(run) {
    const against = (peer: Contender): Promise<Results<Start>> =>
      interleave([OTTLA, peer], run, (side) => spawnedToRecord(run.scope, side));
    return [
      ...startRows(
        await against(KAFKA),
        { of: 'speedup', is: 'at least', bound: 20 },
        { of: 'ratio', is: 'at most', bound: 1 / 6 },
      ),
      ...startRows(await against(KFAKE)),
    ];
  },
};

/** Runs `work` with a function that starts a broker from the built library, and closes those brokers afterwards. */
function withLibrary<T>(outer: Scope, work: (begin: () => Promise<string>) => Promise<T>): Promise<T> {
  const { startBroker } = createRequire(import.meta.url)('../../dist/index.cjs') as typeof Library;
  return outer.nested((scope) =>
    work(async () => {
      const { brokers } = await scope.own(async () => {
        const broker = await startBroker();
        return { brokers: broker.brokers, dispose: () => broker.close() };
      });
      return brokers[0]!;
    }),
  );
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const begunMs = performance.now();
  await work();
  return performance.now() - begunMs;
}

export const embedded: Section = {
  name: 'embedded',
  defaultRounds: 5,
  needsKafka: true,

  async measure(run) {
    const { scope } = run;
    const name = 'startBroker()';
    const toRecord = (): Promise<number> =>
      withLibrary(scope, (begin) => firstRecord(begin, (elapsedMs) => elapsedMs));
    for (let count = 0; count < WARM_UP_STARTS * run.scale; count++) await toRecord();

    const libraryListens = (): Promise<number> =>
      withLibrary(scope, (begin) =>
        timed(async () => {
          const [host = '', port] = (await begin()).split(':');
          await withWire({ host, port: Number(port) }, (wire) => wire.call(Metadata, 1, { topics: null }));
        }),
      );
    const kafkaListens = (): Promise<number> =>
      scope.nested(async (inner) => {
        const broker = await inner.own(KAFKA.prepare);
        return timed(() => {
          broker.spawn();
          return firstMetadata(broker);
        });
      });
    const listening = await interleave(
      [
        { name, time: libraryListens },
        { name: KAFKA.name, time: kafkaListens },
      ],
      run,
      ({ time }) => time(),
    );
    const reading = await interleave(
      [
        { name, time: toRecord },
        { name: KFAKE.name, time: async () => (await spawnedToRecord(scope, KFAKE)).elapsedMs },
      ],
      { ...run, rounds: run.rounds * SHORT_ROUNDS_FACTOR },
      ({ time }) => time(),
    );
    return [
      {
        label: 'in memory, warm: start to first Metadata',
        unit: 'ms',
        ...listening(Number),
        target: { of: 'speedup', is: 'at least', bound: 300 },
      },
      {
        label: "in memory, warm: start to a group's first record",
        unit: 'ms',
        ...reading(Number),
        target: { of: 'ratio', is: 'at most', bound: 1 },
      },
    ];
  },
};
