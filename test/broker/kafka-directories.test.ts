/* The fixtures are written by real Kafka, through compat/directory/from-kafka/make-fixtures.ts. */
import { cpSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { fingerprintOf } from '../../compat/directory/files.ts';
import { asJson, readBack } from '../../compat/directory/read-back.ts';
import { withContext } from '../../compat/harness/by-hand.ts';
import { batch } from '../../compat/scenarios/support/batches.ts';
import { append } from '../../compat/scenarios/support/requests.ts';
import { startBroker } from '../../src/index.ts';
import { tempDir } from '../support/fixtures.ts';

const RELEASES = ['2.8.2', '3.9.1', '4.4.0'];
/** The fixtures' open transaction is long past its timeout, and would be aborted at the first check. */
const NO_TIMEOUTS = { 'transaction.abort.timed.out.transaction.cleanup.interval.ms': 3_600_000 };

function fixtureOf(release) {
  const folder = fileURLToPath(new URL(`../fixtures/kafka-${release}/`, import.meta.url));
  const served = JSON.parse(readFileSync(`${folder}served.json`, 'utf8'));
  for (const [key, topic] of Object.entries(served)) {
    // Kafka 2.8.2 kept topic ids and settings in ZooKeeper.
    if (release === '2.8.2' && key.startsWith('topic '))
      Object.assign(topic, { topicId: expect.any(String), configs: expect.any(Array) });
  }
  return { data: `${folder}data`, served };
}

/** Returns what a broker serves at its start, and after a record has been added to each topic. */
async function readWriteRead(options) {
  const broker = await startBroker({ ...options, config: NO_TIMEOUTS });
  const [host, port] = broker.brokers[0].split(':');
  try {
    return await withContext({ host, port: Number(port) }, async (t) => {
      const read = async () => JSON.parse(asJson(await readBack(t)));
      const before = await read();
      for (const [, name] of Object.keys(before).flatMap((key) => [...key.matchAll(/^topic ([a-z].*)/g)])) {
        await append(t, await t.awaitTopic(name), [batch([{ key: 'new' }])]);
      }
      return { before, after: await read() };
    });
  } finally {
    await broker.close();
  }
}

test.each(RELEASES)('`from` serves what Kafka %s served, and changes nothing', async (release) => {
  const { data, served } = fixtureOf(release);
  const fingerprint = fingerprintOf(data);

  const { before } = await readWriteRead({ from: data });

  expect(before).toEqual(served);
  expect(fingerprintOf(data)).toEqual(fingerprint);
});

test.each(RELEASES)(
  'a directory of Kafka %s takes more writes, and keeps all over a restart',
  async (release) => {
    const { data, served } = fixtureOf(release);
    const dataDir = tempDir();
    cpSync(data, dataDir, { recursive: true });

    const { before, after } = await readWriteRead({ dataDir });

    expect(before).toEqual(served);
    // The open transaction still holds back read_committed.
    expect(after['topic payments'].logs[0]).toMatchObject({ end: 13, lastStableOffset: 8 });
    expect((await readWriteRead({ dataDir })).before).toEqual(after);
  },
);
