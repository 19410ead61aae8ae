/* Kafka's static settings are not in its directory, so Ottla's defaults must not delete its records. */
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../src/index.ts';
import { IncrementalAlterConfigs } from '../../src/protocol/messages/incremental-alter-configs.ts';
import { rawClient } from '../support/broker.ts';
import { keptLog, tempDir } from '../support/fixtures.ts';

const TEN_YEARS_MS = 10 * 365 * 24 * 3_600_000;

function fixture(release) {
  const dataDir = tempDir();
  cpSync(fileURLToPath(new URL(`../fixtures/kafka-${release}/data`, import.meta.url)), dataDir, {
    recursive: true,
  });
  return dataDir;
}

/** Writes the `quorum-state` file, which Kafka updates at every start. */
function asIfKafkaRan(dataDir, leaderEpoch) {
  const state = { leaderId: 1, leaderEpoch, votedId: -1, currentVoters: [{ voterId: 1 }], data_version: 0 };
  writeFileSync(join(dataDir, '__cluster_metadata-0', 'quorum-state'), JSON.stringify(state));
}

async function run(options, use) {
  const broker = await startBroker(options);
  onTestFinished(() => broker.close());
  const result = await use(broker);
  await broker.close();
  return result;
}

const fill = (dataDir, topics) =>
  run({ dataDir, topics }, async (broker) => {
    for (const name of Object.keys(topics)) await broker.produce(name, [{ key: 'k', value: 'v' }]);
  });

async function survivors(broker, names) {
  await broker.advanceTime(TEN_YEARS_MS);
  const records = await Promise.all(names.map((name) => broker.records(name)));
  return names.filter((_, index) => records[index].length > 0);
}

const TOPICS = {
  plain: 1,
  limited: { config: { 'retention.ms': 60_000 } },
  sized: { config: { 'retention.bytes': 0 } },
  deleting: { config: { 'cleanup.policy': 'delete' } },
  chosen: { config: { 'cleanup.policy': 'delete', 'retention.ms': 60_000 } },
};
const NAMES = Object.keys(TOPICS);

async function kafkaDirectory() {
  const dataDir = tempDir();
  await fill(dataDir, TOPICS);
  asIfKafkaRan(dataDir, 2);
  return dataDir;
}

test.each(['2.8.2', '3.9.1', '4.4.0'])(
  "Kafka %s's records and offsets outlast the defaults, at the first start and at later ones",
  async (release) => {
    const dataDir = fixture(release);
    const contents = async (broker) => {
      const offsets = await broker.offsets('ledger');
      return {
        records: await broker.records('profiles'),
        committed: offsets.map(({ committed }) => committed),
      };
    };
    const before = await run({ from: dataDir }, contents);
    expect(before.records).not.toEqual([]);
    expect(before.committed).toContainEqual(expect.any(Number));

    for (const strict of [false, true]) {
      await run({ dataDir, strict }, async (broker) => {
        await broker.advanceTime(TEN_YEARS_MS);
        expect(await contents(broker)).toEqual(before);
      });
    }
    await run({ dataDir, config: { 'offsets.retention.minutes': 60 } }, async (broker) => {
      await broker.advanceTime(TEN_YEARS_MS);
      expect((await contents(broker)).committed).not.toEqual(before.committed);
    });
  },
);

test.each([
  [{}, ['plain', 'limited', 'sized', 'deleting']],
  [{ 'log.cleanup.policy': 'delete' }, ['plain', 'deleting']],
  [{ 'log.retention.hours': 168 }, []],
  [{ 'log.retention.ms': -1 }, ['plain', 'deleting']],
])('with the settings %o, these topics of Kafka keep their records: %o', async (config, kept) => {
  const dataDir = await kafkaDirectory();
  expect(await run({ dataDir, config }, (broker) => survivors(broker, NAMES))).toEqual(kept);
});

test('the log names the settings that would let the data expire', async () => {
  const { logger, notes } = keptLog();
  await run({ dataDir: await kafkaDirectory(), logger }, () => {});
  expect(notes).toContainEqual(
    expect.stringMatching(/to let it expire, set log.retention.ms, log.cleanup.policy$/),
  );
});

test("a retention that is set through Ottla applies to Kafka's topic, also after a restart", async () => {
  await run({ dataDir: await kafkaDirectory() }, async (broker) => {
    const [host, port] = broker.brokers[0].split(':');
    const configs = [{ name: 'retention.ms', value: '1000', configOperation: 0 }];
    const resources = [{ resourceType: 2, resourceName: 'plain', configs }];
    await (await rawClient({ host, port })).call(IncrementalAlterConfigs, 1, { resources });
    await broker.restart();
    expect(await survivors(broker, ['plain', 'limited'])).toEqual(['limited']);
  });
});

test("Ottla's own topics in Kafka's directory go by the defaults, until Kafka has run on them too", async () => {
  const dataDir = await kafkaDirectory();
  await fill(dataDir, { first: 1 });
  expect(await run({ dataDir }, (broker) => survivors(broker, ['plain', 'first']))).toEqual(['plain']);

  await fill(dataDir, { second: 1 });
  asIfKafkaRan(dataDir, 3);
  expect(await run({ dataDir }, (broker) => survivors(broker, ['plain', 'second']))).toEqual([
    'plain',
    'second',
  ]);
});

test("a saved snapshot of Kafka's directory keeps its records too", async () => {
  const dataDir = join(tempDir(), 'saved');
  await run({ from: await kafkaDirectory() }, async (broker) => (await broker.snapshot()).save(dataDir));
  expect(await run({ dataDir }, (broker) => survivors(broker, ['plain']))).toEqual(['plain']);
});
