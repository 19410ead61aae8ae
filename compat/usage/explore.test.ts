/** Checks `explore` with the eight apps of examples/explore-mistakes. examples.test.ts runs their replays in CI. */
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { fullTest, IS_FULL_RUN } from '../harness/full.ts';
import { launchKafka } from '../kafka/launch.ts';
import { type ProxyFault, startProxy } from './explore/proxy.ts';
import { install, scratchDirectory } from './project.ts';
import { succeed } from './shell.ts';

const APPS = ['checkout', 'billing', 'mailer', 'shipping', 'audit', 'stock', 'payouts', 'ledger'];
const REPEATS = 20;
const LONG_MS = 1_800_000;

interface Repeat {
  hasPassed: boolean;
  isCaught?: boolean;
  runs: number;
  stalls?: unknown[];
  report?: string;
}

const project = scratchDirectory();
const inProject = (line: string) => succeed(line, project, { PYTHONPATH: join(project, 'python-packages') });

beforeAll(async () => {
  if (!IS_FULL_RUN) return;
  await install('examples/explore-mistakes', project);
  await inProject('python3 -m pip install -r requirements.txt --target python-packages');
  cpSync(join(import.meta.dirname, 'explore'), project, { recursive: true });
});

async function repeat(name: string, mode: 'replay' | 'twin'): Promise<Repeat[]> {
  const lines = (await inProject(`node repeat.js ${name} ${mode} ${REPEATS}`)).split('\n');
  const repeats = lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line) as Repeat);
  expect(repeats).toHaveLength(REPEATS);
  return repeats;
}

fullTest(
  'a search finds each of the eight mistakes, and none in their twins',
  async () => {
    expect(await inProject('npm run explore')).toMatch(/\bpass 16\n/);
  },
  LONG_MS,
);

fullTest(
  'each replay fails again at least 19 times in 20',
  async () => {
    for (const name of APPS) {
      const repeats = await repeat(name, 'replay');
      const others = repeats.filter(({ isCaught }) => !isCaught);
      console.log(`${name}: ${REPEATS - others.length} of ${REPEATS} replays failed again.`);
      expect.soft(others.length, JSON.stringify(others)).toBeLessThanOrEqual(1);
    }
  },
  LONG_MS,
);

// An app's searches run side by side, which is what keeps the cores busy.
fullTest(
  'no twin fails in 20 searches on busy cores',
  async () => {
    for (const name of APPS) {
      const repeats = await repeat(name, 'twin');
      const runs = repeats.reduce((sum, each) => sum + each.runs, 0);
      console.log(
        `${name}: ${runs} runs, and ${repeats.flatMap(({ stalls = [] }) => stalls).length} stalls.`,
      );
      expect
        .soft(
          repeats.filter(({ hasPassed }) => !hasPassed),
          name,
        )
        .toEqual([]);
    }
  },
  LONG_MS,
);

/** The keys are those that the same test finds under `explore`. */
const ON_KAFKA: [name: string, fault: ProxyFault, keys: string][] = [
  ['checkout', 'lost-reply', 'a,a,b'],
  ['billing', 'rebalance', 'a,b,a,b'],
  ['shipping', 'lost-request', 'b'],
];

fullTest(
  'three of the failures also happen on real Kafka, behind a proxy that makes their fault',
  async (t) => {
    const kafka = await launchKafka({
      settings: {
        'auto.create.topics.enable': 'false',
        'group.initial.rebalance.delay.ms': '0',
        'offsets.topic.num.partitions': '1',
      },
    });
    t.onTestFinished(() => kafka.dispose());

    async function outcome(name: string, version: string, fault?: ProxyFault): Promise<string | undefined> {
      const { host, port } = kafka.address;
      const proxy = await startProxy(kafka.address, fault);
      t.onTestFinished(proxy.close);
      const output = await inProject(
        `node on-kafka.js ${name} ${version} ${host}:${port} ${proxy.brokers[0]}`,
      );
      expect(proxy.hasStruck(), output).toBe(fault !== undefined);
      return /^(passed|failed with .*)$/m.exec(output)?.[0] ?? output;
    }

    for (const [name, fault, keys] of ON_KAFKA) {
      expect.soft(await outcome(name, 'mistaken'), name).toBe('passed');
      expect.soft(await outcome(name, 'mistaken', fault), name).toBe(`failed with ${keys}`);
      expect.soft(await outcome(name, 'mended', fault), name).toBe('passed');
    }
  },
  LONG_MS,
);
