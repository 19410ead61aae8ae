/** Measures what recording the activity costs the light client, and in memory, once the activity's tables are full. */
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { BrokerProcess } from '../../compat/harness/broker-process.ts';
import { freePorts, LOOPBACK } from '../../compat/harness/broker.ts';
import { type Address, Wire, withWire } from '../../compat/harness/wire.ts';
import { encodeRequest } from '../../src/protocol/frames.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { start } from '../brokers.ts';
import { median, type Row, type Series } from '../figures.ts';
import { lightRate } from '../light-client.ts';
import type { Results } from '../rounds.ts';
import type { Scope } from '../scope.ts';
import type { Section } from '../section.ts';
import { batchOf, createTopic } from '../topics.ts';
import { type Load, residentMiB, underLoad } from '../usage.ts';

/** The bundle is inside node_modules, so that it finds the addons. */
const PROGRAM = fileURLToPath(new URL('../../node_modules/.cache/recording-broker.mjs', import.meta.url));

/** The load of the `light` section that has the most requests for its bytes. */
const LOAD = { topic: 'small', recordBytes: 100, recordsPerBatch: 148 };
/**
 * A machine's speed drifts by more than the cost that is measured here. So both brokers run at once, and take the load in
 * short turns, and each turn is compared with the other broker's turn beside it. V8 is still compiling during the first turns, which are reported apart.
 */
const BATCHES_PER_TURN = 2000;
const TURNS = { cold: 14, warm: 30 };

/**
 * These numbers fill the activity's tables. The table of open connections keeps a little room, because the light client
 * would otherwise not be listed, and would cost less.
 */
const FILL = { connections: 1200, openConnections: 990, topics: 5, createdTopics: 2000 };
const TOPICS_PER_REQUEST = 100;

type Mode = 'recording' | 'bare';

async function prepareBroker(mode: Mode): Promise<BrokerProcess> {
  const [port] = (await freePorts(1)) as [number];
  const scratchDir = mkdtempSync(join(tmpdir(), 'ottla-recording-'));
  const dataDir = join(scratchDir, 'data');
  return new BrokerProcess({
    command: process.execPath,
    args: [PROGRAM, mode, LOOPBACK, `${port}`, dataDir],
    address: { host: LOOPBACK, port },
    dataDir,
    scratchDir,
    cleanExitCode: 0,
  });
}

async function createAndDeleteTopics(wire: Wire, count: number): Promise<void> {
  for (let first = 0; first < count; first += TOPICS_PER_REQUEST) {
    const topicNames = Array.from({ length: TOPICS_PER_REQUEST }, (_, index) => `brief-${first + index}`);
    const topics = topicNames.map((name) => ({ name, numPartitions: 1, replicationFactor: 1 }));
    await wire.call(CreateTopics, 5, { topics });
    await wire.call(DeleteTopics, 4, { topicNames });
  }
}

/** Fills the tables of connections, entries, errors, events and writers. Most connections stay open with the scope. */
async function fillTables(scope: Scope, address: Address, scale: number): Promise<void> {
  const names = Array.from({ length: FILL.topics }, (_, index) => `filled-${index}`);
  for (const name of names) await createTopic(address, name);
  await withWire(address, (wire) => createAndDeleteTopics(wire, FILL.createdTopics * scale));
  const partitionData = [{ index: 0, records: batchOf([Buffer.alloc(1)]) }];
  for (let index = 0; index < FILL.connections * scale; index++) {
    const wire = new Wire(address);
    await scope.own(() => ({ dispose: async () => wire.close() }));
    const topicData = [...names, `missing-${index}`].map((name) => ({ name, partitionData }));
    const header = { version: 9, correlationId: 0, clientId: `service-${index}` };
    wire.write(encodeRequest(Produce, header, { acks: -1, topicData }));
    await wire.read();
    if (index >= FILL.openConnections) wire.close();
  }
}

interface Round {
  /** Each has one load for each turn. */
  readonly cold: Load[];
  readonly warm: Load[];
  readonly residentMiB: number;
}

async function startFilled(scope: Scope, mode: Mode, scale: number): Promise<BrokerProcess> {
  const { broker } = await start(scope, { name: mode, prepare: () => prepareBroker(mode) });
  await createTopic(broker.address, LOAD.topic);
  await fillTables(scope, broker.address, scale);
  return broker;
}

/** Returns each broker's load in each of its turns. */
async function takeTurns(brokers: readonly BrokerProcess[], turns: number, scale: number): Promise<Load[][]> {
  const batches = Math.ceil(BATCHES_PER_TURN * scale);
  const valueBytes = batches * LOAD.recordsPerBatch * LOAD.recordBytes;
  const loads = new Map(brokers.map((broker): [BrokerProcess, Load[]] => [broker, []]));
  for (let turn = 0; turn < turns; turn++) {
    for (const broker of turn % 2 === 0 ? brokers : brokers.toReversed()) {
      const work = (): Promise<number> => lightRate(broker.address, { ...LOAD, batches });
      loads.get(broker)!.push(await underLoad([broker], valueBytes, work));
    }
  }
  return [...loads.values()];
}

/** Each round has new processes, because the speed and the memory of two processes differ by chance. */
async function measureRound(scope: Scope, modes: readonly Mode[], scale: number): Promise<Map<Mode, Round>> {
  const brokers: BrokerProcess[] = [];
  for (const mode of modes) brokers.push(await startFilled(scope, mode, scale));
  const cold = await takeTurns(brokers, TURNS.cold, scale);
  const warm = await takeTurns(brokers, TURNS.warm, scale);
  return new Map(
    modes.map((mode, at) => [
      mode,
      { cold: cold[at]!, warm: warm[at]!, residentMiB: residentMiB(brokers[at]!) },
    ]),
  );
}

export const recording: Section = {
  name: 'recording',
  defaultRounds: 11,
  needsKafka: false,
  diskBytes: ({ scale }) =>
    2 * scale * (TURNS.cold + TURNS.warm) * BATCHES_PER_TURN * LOAD.recordsPerBatch * LOAD.recordBytes,

  async measure(run) {
    await build({
      entryPoints: [fileURLToPath(new URL('recording-broker.ts', import.meta.url))],
      outfile: PROGRAM,
      bundle: true,
      platform: 'node',
      format: 'esm',
      packages: 'external',
    });
    const rounds: Map<Mode, Round>[] = [];
    for (let round = 1; round <= run.rounds; round++) {
      run.progress(`round ${round}`);
      const modes: Mode[] = round % 2 === 0 ? ['recording', 'bare'] : ['bare', 'recording'];
      rounds.push(await run.scope.nested((scope) => measureRound(scope, modes, run.scale)));
    }
    const results: Results<Round> = (pick) => {
      const seriesOf = (name: Mode): Series => ({
        name,
        samples: rounds.map((round) => pick(round.get(name)!)),
      });
      return { subject: seriesOf('recording'), baseline: seriesOf('bare') };
    };
    const memory = results((round) => round.residentMiB);
    const added = memory.subject.samples.map(
      (mebibytes, round) => mebibytes - memory.baseline.samples[round]!,
    );
    const share = (phase: 'cold' | 'warm'): Series => ({
      name: 'recording',
      samples: rounds.map((round) => {
        const [own, bare] = [round.get('recording')![phase], round.get('bare')![phase]];
        return 100 * median(own.map((load, turn) => load.recordsPerSecond / bare[turn]!.recordsPerSecond));
      }),
    });
    return [
      {
        label: 'recording: light client, 16 KB batches',
        unit: 'k records/s',
        ...results((round) => median(round.warm.map((load) => load.recordsPerSecond)) / 1000),
        isMoreBetter: true,
      },
      {
        label: 'recording: turn by turn',
        unit: '% of the bare rate',
        subject: share('warm'),
        target: { of: 'subject', is: 'at least', bound: 97 },
        isMoreBetter: true,
      },
      {
        label: 'recording: the first 28,000 batches',
        unit: '% of the bare rate',
        subject: share('cold'),
        isMoreBetter: true,
      },
      {
        label: 'recording: resident memory',
        unit: 'MiB',
        subject: { name: 'added by recording', samples: added },
        baseline: memory.baseline,
        target: { of: 'subject', is: 'at most', bound: 8 },
      },
    ] satisfies Row[];
  },
};
