import { CELL_NAMES, type CellName } from './cells/index.ts';
import type { Client } from './client.ts';

export const BROKERS = ['kafka', 'strict', 'dev'] as const;
export type BrokerName = (typeof BROKERS)[number];

export const TITLES: Record<BrokerName, string> = {
  kafka: 'Kafka',
  strict: '`ottla --strict`',
  dev: 'the dev profile',
};

export interface Outcome {
  readonly client: Client;
  readonly cell: CellName;
  readonly broker: BrokerName;
  readonly passed: boolean;
}

const MARKED = /(<!-- matrix -->)[^]*(<!-- \/matrix -->)/;

export function describeTotals(outcomes: readonly Outcome[]): string {
  const totals = BROKERS.flatMap((broker) => {
    const own = outcomes.filter((outcome) => outcome.broker === broker);
    const passed = own.filter((outcome) => outcome.passed);
    return own.length > 0 ? [`${passed.length} of ${own.length} on ${TITLES[broker]}`] : [];
  });
  return `Cells passed: ${totals.join(', ')}.`;
}

/** Puts the table between the page's markers. */
export function withTable(
  page: string,
  versions: ReadonlyMap<Client, string>,
  outcomes: readonly Outcome[],
): string {
  if (!MARKED.test(page)) throw new Error('The page has no markers for the table.');
  const clients = [...versions.keys()];
  const mark = (client: Client, cell: CellName): string => {
    if (client.lacks.includes(cell)) return '–';
    const failures = outcomes.filter((one) => one.client === client && one.cell === cell && !one.passed);
    return failures.length === 0
      ? '✓'
      : `fails on ${failures.map(({ broker }) => TITLES[broker]).join(', ')}`;
  };
  const rows = [
    ['', ...clients.map(({ name }) => name)],
    ['---', ...clients.map(() => ':-:')],
    ['version', ...versions.values()],
    ...CELL_NAMES.map((cell) => [cell, ...clients.map((client) => mark(client, cell))]),
  ];
  const table = rows.map((row) => `| ${row.join(' | ')} |`).join('\n');
  return page.replace(MARKED, `$1\n\n${table}\n\n${describeTotals(outcomes)}\n\n$2`);
}
