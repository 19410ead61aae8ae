/** Checks the arguments of `explore`. */
import {
  badOption,
  knownFields,
  objectEntries,
  optional,
  wholeNumber,
  wrongType,
} from '../config/argument-checks.ts';
import { type LibraryOptions, OPTION_NAMES, readLibraryOptions } from '../config/library-options.ts';
import { type Fault, parseReplay } from './fault.ts';
import type { ExploredTest } from './types.ts';

const SEARCH_OPTION_NAMES = ['maxRuns', 'pairs', 'replay', 'failOnStall', 'runTimeoutMs', 'signal'];

export interface Settings {
  readonly broker: LibraryOptions;
  readonly test: ExploredTest<unknown>;
  readonly maxRuns: number | undefined;
  readonly triesPairs: boolean;
  readonly replay: readonly Fault[] | undefined;
  readonly failOnStall: boolean;
  readonly runTimeoutMs: number | undefined;
  readonly signal: AbortSignal | undefined;
}

function checkFreshness({ input, http, registryPort }: LibraryOptions): void {
  if ((input.dataDir ?? input.overrides?.['log.dirs'] ?? input.overrides?.['log.dir']) !== undefined)
    throw badOption(
      'Each run of explore needs fresh data, so it takes no dataDir or log.dirs; to start each run from a directory, pass it as from.',
    );
  if (input.port || http?.port || registryPort?.port)
    throw badOption(
      'Each run of explore needs new ports, so that clients of an earlier run cannot reach it; leave out the port, and give your app broker.brokers.',
    );
}

export function readSettings(options: unknown, test: unknown): Settings {
  const entries = objectEntries("explore's first argument", options, 'an object of options, which may be {}');
  const names = [...SEARCH_OPTION_NAMES, 'size', ...OPTION_NAMES];
  const { maxRuns, pairs, replay, failOnStall, runTimeoutMs, signal, ...rest } = knownFields(
    'explore',
    entries,
    names,
  );
  if (typeof test !== 'function')
    throw wrongType("explore's second argument", test, 'the test, as a function that takes the broker');
  if (signal !== undefined && typeof (signal as Partial<AbortSignal> | null)?.throwIfAborted !== 'function')
    throw wrongType('The signal option', signal, 'an AbortSignal');
  // A snapshot of a cluster has a size.
  const size = rest.size ?? (rest.from as { size?: unknown } | undefined)?.size;
  const broker = readLibraryOptions(
    rest,
    size === undefined && rest.size !== null ? 'startBroker' : 'startCluster',
  );
  checkFreshness(broker);
  const replayText = optional('The replay option', replay, 'string');
  return {
    broker,
    test: test as Settings['test'],
    maxRuns: wholeNumber('The maxRuns option', maxRuns, 1),
    triesPairs: optional('The pairs option', pairs, 'boolean') ?? true,
    // An empty string may come from an environment variable, and means no replay.
    replay: replayText ? parseReplay(replayText) : undefined,
    failOnStall: optional('The failOnStall option', failOnStall, 'boolean') ?? false,
    runTimeoutMs: wholeNumber('The runTimeoutMs option', runTimeoutMs, 1),
    signal: signal as AbortSignal | undefined,
  };
}
