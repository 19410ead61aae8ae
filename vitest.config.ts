import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { HANG_MS, WAIT_MS } from './test/support/time-limit.ts';

// No test leaves this machine, and each of some 200 child processes would spend 0.1 s on reading these certificates.
delete process.env.NODE_EXTRA_CA_CERTS;

/** These replace or reload modules, or change their process, so each needs a process of its own. */
const ISOLATED = [
  'test/explore/explore.test.ts',
  'test/host/clock.test.ts',
  'test/protocol/crc32c.test.ts',
  'test/protocol/compression/missing-library.test.ts',
];

/** These run only under `--mode long`, which keeps a plain `npm test` within two minutes on a slow machine. */
const LONG = [
  'test/activity/{bounds,groups/tracker-limit}.test.ts',
  'test/broker/{adversity,kafka-directories,large-requests,limits}.test.ts',
  'test/cli/client/{decode,security}.test.ts',
  'test/cli/{kafka-tools,script-runner,start-http}.test.ts',
  'test/cluster/loading.test.ts',
  'test/{config,network}/tls.test.ts',
  'test/controller/snapshots.test.ts',
  'test/coordinator/group/outstanding.test.ts',
  'test/docs/{pages,shell-guides}.test.ts',
  'test/explore/search.test.ts',
  'test/fuzz/fuzz.test.ts',
  'test/http/admin.test.ts',
  'test/inspect/{dump,verify-faults,verify-sound,verify-sweep}.test.ts',
  'test/package.test.ts',
  'test/registry/writers.test.ts',
  'test/simulation/{cluster/simulation,planted-faults,replica-move}.test.ts',
];

/** The test kit's cases. `--mode long` runs them again with a kit from `connectBroker`; see test/testing/support.ts. */
const KIT_CASES = [
  'test/testing/{caught-up,faults,groups,records,schemas,share-groups,snapshots,time,topics}.test.ts',
  'test/cluster/{kit,nodes,restarts}.test.ts',
];

/** Small files that take long. With no earlier run to go by, vitest would start them last, and the cores would idle. */
const LONGEST = ['behaviours.test.ts', 'verify-sweep.test.ts', 'simulation.test.ts'];

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      Number(!LONGEST.some((name) => moduleId.endsWith(name)));
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig(({ mode }) => ({
  test: {
    // Much of the time goes to waiting for sockets and child processes, so no core need be left free.
    maxWorkers: availableParallelism() + 1,
    testTimeout: HANG_MS,
    hookTimeout: HANG_MS,
    expect: { poll: { timeout: WAIT_MS, interval: 5 } },
    sequence: { sequencer: LongestFirst },
    // Importing the source anew for each file would take a quarter of the run, so most projects do not isolate files.
    projects: (mode === 'long'
      ? [
          { name: 'long', include: LONG, exclude: ['test/explore/**'], isolate: false },
          // `explore` leaves async hooks on in its process, which would slow the simulations.
          { name: 'explore', include: LONG.filter((file) => file.startsWith('test/explore/')) },
          { name: 'remote', include: KIT_CASES, env: { TEST_KIT: 'remote' }, isolate: false },
        ]
      : [
          { name: 'shared', include: ['test/**/*.test.ts'], exclude: [...ISOLATED, ...LONG], isolate: false },
          { name: 'isolated', include: ISOLATED },
        ]
    ).map((test) => ({ extends: true, test })),
  },
}));
