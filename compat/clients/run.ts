/** `npm run matrix` runs every cell of every client on Kafka and on both of Ottla's profiles. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { messageOf } from '../../src/host/errors.ts';
import type { Broker } from '../harness/broker.ts';
import { newRunPrefix, prepareTarget } from '../harness/target.ts';
import { launchKafka } from '../kafka/launch.ts';
import { launchOttla } from '../ottla/launch.ts';
import { CLIENTS } from './all.ts';
import { CELL_NAMES, type CellName } from './cells/index.ts';
import type { Client } from './client.ts';
import { assertNoFindings } from './findings.ts';
import type { Installed } from './install.ts';
import { ROOT, run } from './install.ts';
import { Pair } from './pair.ts';
import { type BrokerName, BROKERS, describeTotals, type Outcome, withTable } from './table.ts';
import { awaitTransactionCoordinator } from './warm-up.ts';

interface Options {
  client?: string[];
  cell?: CellName[];
  on?: BrokerName[];
}

const PAGE = join(ROOT, '../../docs/internals/clients.md');

function launch(name: BrokerName): Promise<Broker> {
  return name === 'kafka' ? launchKafka() : launchOttla({ strict: name === 'strict' });
}

/** The clients run at the same time, since they mostly wait. */
async function runOn(
  name: BrokerName,
  clients: ReadonlyMap<Client, Installed>,
  cells: CellName[],
): Promise<{ outcomes: Outcome[]; hasFindings: boolean }> {
  const broker = await launch(name);
  try {
    const target = await prepareTarget(name, broker.address, newRunPrefix());
    if (name === 'kafka') await awaitTransactionCoordinator(broker.address);
    const outcomes: Outcome[] = [];
    const pairs: Pair[] = [];
    const columns = [...clients].map(async ([client, installed]) => {
      const pair = new Pair(installed, target);
      pairs.push(pair);
      for (const cell of cells.filter((one) => !client.lacks.includes(one))) {
        const startMs = performance.now();
        const failure = await pair.run(cell).then(() => undefined, messageOf);
        const seconds = ((performance.now() - startMs) / 1000).toFixed(1);
        console.log(
          `${failure === undefined ? 'pass' : 'FAIL'} ${name}: ${client.name}: ${cell} (${seconds} s)`,
        );
        if (failure !== undefined) console.log(failure.replaceAll(/^/gm, '     '));
        outcomes.push({ client, cell, broker: name, passed: failure === undefined });
      }
      await pair.end();
    });
    await Promise.all(columns);
    const findings =
      name === 'kafka' ? undefined : await assertNoFindings(broker, pairs).then(() => undefined, messageOf);
    if (findings !== undefined) console.log(`FAIL ${name}: ${findings}`);
    return { outcomes, hasFindings: findings !== undefined };
  } finally {
    await broker.dispose();
  }
}

async function runMatrix(options: Options): Promise<boolean> {
  const chosen = CLIENTS.filter(({ name }) => options.client?.includes(name) ?? true);
  const clients = new Map(await Promise.all(chosen.map(async (one) => [one, await one.install()] as const)));
  const runs = [];
  for (const name of options.on ?? BROKERS) runs.push(await runOn(name, clients, options.cell ?? CELL_NAMES));
  const outcomes = runs.flatMap((each) => each.outcomes);
  if (outcomes.length === 0) throw new Error('The chosen clients lack the chosen cells.');
  console.log(describeTotals(outcomes));

  if (Object.keys(options).length === 0) {
    const versions = new Map([...clients].map(([client, { version }]) => [client, version]));
    writeFileSync(PAGE, withTable(readFileSync(PAGE, 'utf8'), versions, outcomes));
    await run('npx', ['oxfmt', PAGE], join(ROOT, '../..'));
  }
  return outcomes.every(({ passed }) => passed) && !runs.some(({ hasFindings }) => hasFindings);
}

const command = new Command('npm run matrix --')
  .description('With no option it also writes the table in docs/internals/clients.md.')
  .addOption(new Option('--client <names...>', 'only these clients').choices(CLIENTS.map(({ name }) => name)))
  .addOption(new Option('--cell <names...>', 'only these cells').choices(CELL_NAMES))
  .addOption(new Option('--on <brokers...>', 'only on these brokers').choices(BROKERS))
  .parse();

try {
  process.exitCode = (await runMatrix(command.opts<Options>())) ? 0 : 1;
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 2;
}
