/** Measures whether Ottla's costs grow with its size, by comparing a large broker with one that is a tenth as large. */
import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';
import { OTTLA, type Running, start } from '../brokers.ts';
import { Crowd, LONG_TOPIC, type Size } from '../crowd.ts';
import type { Row, Target } from '../figures.ts';
import { firstMetadata } from '../first-metadata.ts';
import { GIB } from '../machine.ts';
import { interleave } from '../rounds.ts';
import type { Run, Section } from '../section.ts';
import { cpuSeconds, residentMiB } from '../usage.ts';

const FULL: Size = { partitions: 10_000, groups: 1000, logBytes: 20 * GIB };
const REQUESTS = 10_000;
const IDLE_MS = 5000;

const FLAT: Target = { of: 'ratio', is: 'at most', bound: 1.5 };
const LINEAR: Target = { of: 'ratio', is: 'at most', bound: 10 };

interface Crowded extends Running {
  readonly crowd: Crowd;
}

async function crowded(run: Run, name: string, share: number): Promise<Crowded> {
  run.progress(`${name}, preparing`);
  const groups = Math.ceil(FULL.groups * share * run.scale);
  const size = {
    groups,
    partitions: groups * (FULL.partitions / FULL.groups),
    logBytes: FULL.logBytes * share * run.scale,
  };
  const { broker } = await start(run.scope, OTTLA);
  const crowd = await run.scope.own(() => new Crowd(broker.address, size.partitions));
  await crowd.gather(size);
  return { name, broker, crowd };
}

async function restart({ broker }: Crowded): Promise<{ elapsedMs: number; residentMiB: number }> {
  await broker.stop();
  const spawnedMs = performance.now();
  broker.spawn();
  const { topics } = await firstMetadata(broker, [LONG_TOPIC]);
  assert.equal(topics[0]?.errorCode, 0);
  return { elapsedMs: performance.now() - spawnedMs, residentMiB: residentMiB(broker) };
}

export const scaling: Section = {
  name: 'scaling',
  defaultRounds: 5,
  needsKafka: false,
  diskBytes: ({ scale }) => 1.1 * FULL.logBytes * scale,

  async measure(run) {
    const sides = [await crowded(run, 'full size', 1), await crowded(run, 'a tenth', 0.1)] as const;
    const count = Math.ceil(REQUESTS * run.scale);
    const rows: Row[] = [];
    for (const name of Object.keys(sides[0].crowd.requests) as (keyof Crowd['requests'])[]) {
      const plan = { ...run, progress: (text: string) => run.progress(`${name}, ${text}`) };
      const results = await interleave(sides, plan, async ({ broker, crowd }) => {
        const before = cpuSeconds(broker);
        await crowd.send(crowd.requests[name], count);
        return ((cpuSeconds(broker) - before) * 1e6) / count;
      });
      rows.push({ label: `Ottla: CPU per ${name}`, unit: 'µs', ...results(Number), target: FLAT });
    }

    run.progress('idle');
    const idleMs = IDLE_MS * run.scale;
    const idle = async ({ name, broker }: Crowded): Promise<Row['subject']> => {
      const samples = [];
      for (let round = 0; round < run.rounds; round++) {
        const before = cpuSeconds(broker);
        await pause(idleMs);
        samples.push(((cpuSeconds(broker) - before) * 100_000) / idleMs);
      }
      return { name, samples };
    };
    const [subject, baseline] = await Promise.all([idle(sides[0]), idle(sides[1])]);
    rows.push({
      label: 'Ottla: idle, with all connections open',
      unit: '% of a core',
      subject,
      baseline,
      target: { of: 'subject', is: 'under', bound: 1 },
    });

    const restarts = await interleave(sides, run, restart);
    return [
      ...rows,
      {
        label: 'Ottla: restart to first Metadata',
        unit: 'ms',
        ...restarts((each) => each.elapsedMs),
        target: LINEAR,
      },
      {
        label: 'Ottla: resident memory then',
        unit: 'MiB',
        ...restarts((each) => each.residentMiB),
        target: LINEAR,
      },
    ];
  },
};
