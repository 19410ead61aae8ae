/** Confluent's registry and Ottla's take over from each other, through nothing but the records of `_schemas`. */
import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../../src/index.ts';
import { CONFLUENT_START, prepareConfluent, spawnUntilAnswer } from '../processes.ts';
import { ACTS, perform } from './history.ts';
import { survey } from './survey.ts';

const TOPIC = '_schemas';
const [FIRST_ACT, SECOND_ACT, THIRD_ACT] = ACTS;

type Broker = Awaited<ReturnType<typeof startBroker>>;

async function start(): Promise<Broker> {
  const broker = await startBroker({ http: true });
  onTestFinished(() => broker.close());
  return broker;
}

/** Boots Confluent's registry on the broker, and stops it after `work`. */
async function withConfluent<T>(broker: Broker, work: (url: string) => Promise<T>): Promise<T> {
  const confluent = await prepareConfluent(broker.brokers[0]!);
  try {
    await spawnUntilAnswer(confluent);
    const result = await work(confluent.url);
    await confluent.process.stop();
    return result;
  } finally {
    await confluent.process.dispose();
  }
}

/** A line is a key and a value with a tab between them, or a key alone for a tombstone. */
async function recordLines(broker: Broker): Promise<string[]> {
  const records = await broker.records(TOPIC);
  return records.map(({ key, value }) => (value === null ? `${key}` : `${key}\t${value}`));
}

const isNoop = (line: string): boolean => line.startsWith('{"keytype":"NOOP"');

async function compact(broker: Broker): Promise<void> {
  const before = await recordLines(broker);
  await broker.compact(TOPIC);
  expect((await recordLines(broker)).length).toBeLessThan(before.length);
}

const recorded = (name: string): string[] =>
  readFileSync(new URL(`${name}.txt`, import.meta.url), 'utf8')
    .trimEnd()
    .split(/\r?\n/);

function expectRecorded(name: string, lines: string[]): void {
  if (process.env.OTTLA_RECORD)
    writeFileSync(new URL(`${name}.txt`, import.meta.url), `${lines.join('\n')}\n`);
  expect(lines).toEqual(recorded(name));
}

describe("from Confluent's recorded records and answers", () => {
  test.each(['as written', 'compacted'])(
    "Ottla serves Confluent's records, %s, and carries on",
    async (state) => {
      const broker = await start();
      await broker.createTopic(TOPIC, { config: { 'cleanup.policy': 'compact' } });
      const records = recorded('records').map((line) => line.split('\t'));
      await broker.produce(
        TOPIC,
        records.map(([key, value = null]) => ({ key, value })),
      );
      if (state === 'compacted') await compact(broker);
      expect(await survey(broker.registryUrl)).toEqual(recorded('survey'));
      expect(await perform(broker.registryUrl, SECOND_ACT)).toEqual(
        recorded('steps').slice(FIRST_ACT.length),
      );
    },
  );

  test('Ottla writes the records that Confluent writes, byte for byte, but for NOOP', async () => {
    const broker = await start();
    expect(await perform(broker.registryUrl, FIRST_ACT)).toEqual(
      recorded('steps').slice(0, FIRST_ACT.length),
    );
    const [ours, theirs] = [await recordLines(broker), recorded('records')];
    expect(ours.filter((line) => !isNoop(line))).toEqual(theirs.filter((line) => !isNoop(line)));
  });
});

describe.skipIf(!CONFLUENT_START)('with Confluent itself (needs OTTLA_CONFLUENT_START)', () => {
  test('the recordings are what Confluent writes and answers', async () => {
    const broker = await start();
    const steps = await withConfluent(broker, (url) => perform(url, FIRST_ACT));
    // Confluent writes a NOOP record before most changes. One of them is enough to show that Ottla skips them.
    const lines = await recordLines(broker);
    expectRecorded(
      'records',
      lines.filter((line, at) => !isNoop(line) || at === lines.findLastIndex(isNoop)),
    );
    await compact(broker);
    await withConfluent(broker, async (url) => {
      expectRecorded('survey', await survey(url));
      expectRecorded('steps', [...steps, ...(await perform(url, SECOND_ACT))]);
    });
  });

  test("Confluent boots on Ottla's records, hands back, and takes over again after compaction", async () => {
    const broker = await start();
    const ours = broker.registryUrl;
    await perform(ours, FIRST_ACT);
    const left = await withConfluent(broker, async (theirs) => {
      expect(await survey(theirs)).toEqual(await survey(ours));
      expect(await perform(theirs, SECOND_ACT)).toEqual(recorded('steps').slice(FIRST_ACT.length));
      return survey(theirs);
    });
    expect(await survey(ours)).toEqual(left);

    await perform(ours, THIRD_ACT);
    const last = await survey(ours);
    await compact(broker);
    expect(await withConfluent(broker, survey)).toEqual(last);
    await broker.restart();
    expect(await survey(ours)).toEqual(last);
  });
});
