/** Sums a run up by API. The result is what `--json` prints, and what the other two reports are made from. */
import { formatAddress } from '../../src/config/listeners.ts';
import { isContainer } from '../harness/compare.ts';
import { rangeOf } from '../harness/target.ts';
import type { Run } from './check.ts';
import type { FieldDifference, Mark, Result } from './judge.ts';
import type { Answers } from './recording.ts';

export interface Counts {
  same: number;
  differs: number;
  notAdvertised: number;
  couldNotRun: number;
}

export interface ApiScore {
  readonly api: string;
  /** The versions that the broker advertises, as in `4-12`, or null if it advertises none. */
  readonly advertised: string | null;
  readonly responses: Counts;
  readonly smallestDifference: (FieldDifference & { readonly scenario: string }) | null;
}

export interface Score {
  /** The release of Kafka whose answers were recorded. */
  readonly kafka: string;
  readonly broker: { readonly address: string; readonly nodes: number; readonly clusterId: string | null };
  readonly stoppedBy: string | null;
  readonly warnings: readonly string[];
  readonly totals: { readonly responses: Counts; readonly scenarios: Counts & { skipped: number } };
  readonly apis: readonly ApiScore[];
  readonly scenarios: readonly (Omit<Result, 'entries' | 'responses'> & { readonly wasRepeated: boolean })[];
}

/** A report keeps this many differences of one scenario. */
const MAX_DIFFERENCES = 100;

function countsOf(marks: readonly (Mark | 'skipped')[]): Counts {
  const count = (mark: Mark): number => marks.filter((each) => each === mark).length;
  return {
    same: count('same'),
    differs: count('differs'),
    notAdvertised: count('not advertised'),
    couldNotRun: count('could not run'),
  };
}

/**
 * Returns the difference that is quickest to understand. One in a scenario's first differing response comes first,
 * because the later ones may follow from it. Then come plain values of named fields before all others, and short paths before
 * long ones.
 */
function smallest(api: string, results: readonly Result[]): ApiScore['smallestDifference'] {
  let best: { cost: number; difference: ApiScore['smallestDifference'] } = {
    cost: Infinity,
    difference: null,
  };
  for (const { name, differences } of results) {
    for (const difference of differences.filter((each) => each.api === api)) {
      const { response, field, expected, got } = difference;
      const isLater = response !== differences[0]!.response;
      const isWide = isContainer(expected) || isContainer(got) || !/^\w/.test(field);
      const cost = Number(isLater) * 1e6 + Number(isWide) * 1e3 + field.length;
      if (cost < best.cost) best = { cost, difference: { scenario: name, ...difference } };
    }
  }
  return best.difference;
}

export function scoreOf(
  { cluster, results, repeated, stoppedBy, warnings }: Run,
  answers: Answers,
  kafka: string,
): Score {
  const { address, clusterId, apis } = cluster.target;
  const keys = new Map([...answers.values()].flat().map(({ api, apiKey }) => [api, apiKey]));
  const responses = results.flatMap((result) => result.responses);
  const names = [...new Set(responses.map(({ api }) => api))].sort();
  const statuses = results.map(({ status }) => status);
  return {
    kafka,
    broker: { address: formatAddress(address.host, address.port), nodes: cluster.nodes.length, clusterId },
    stoppedBy: stoppedBy ?? null,
    warnings,
    totals: {
      responses: countsOf(responses.map(({ mark }) => mark)),
      scenarios: { ...countsOf(statuses), skipped: statuses.filter((status) => status === 'skipped').length },
    },
    apis: names
      .sort((a, b) => (keys.get(a) ?? 1e6) - (keys.get(b) ?? 1e6))
      .map((api) => {
        const key = keys.get(api);
        const range = key === undefined ? undefined : rangeOf(apis, { key });
        return {
          api,
          advertised: range ? `${range.minVersion}-${range.maxVersion}` : null,
          responses: countsOf(responses.filter((each) => each.api === api).map(({ mark }) => mark)),
          smallestDifference: smallest(api, results),
        };
      }),
    scenarios: results.map(({ name, status, reason, notAdvertised, differences }) => ({
      name,
      status,
      reason,
      notAdvertised,
      differences: differences.slice(0, MAX_DIFFERENCES),
      wasRepeated: repeated.includes(name),
    })),
  };
}

export const ExitCode = { same: 0, differs: 1, couldNotRun: 2, interrupted: 130 } as const;

export function exitCodeOf({ stoppedBy, totals: { scenarios, responses } }: Score): number {
  if (stoppedBy !== null) return ExitCode.couldNotRun;
  if (scenarios.differs > 0) return ExitCode.differs;
  return scenarios.couldNotRun > 0 || responses.same === 0 ? ExitCode.couldNotRun : ExitCode.same;
}
