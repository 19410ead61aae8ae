/** Has each release write a small directory into test/fixtures, with what it served, for the tests that run without Java. */
import { cpSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { OFFSET_ENTRY_BYTES, TIME_ENTRY_BYTES } from '../../../src/storage/segment-indexes.ts';
import { type Broker, started } from '../../harness/broker.ts';
import { withContext } from '../../harness/by-hand.ts';
import { kafkaFromJars } from '../../kafka/from-jars.ts';
import { kafkaWithZooKeeper } from '../../kafka/with-zookeeper.ts';
import { asJson, readBack } from '../read-back.ts';
import {
  awaitTrimmedMetadata,
  EAGER_CLEANER,
  EAGER_SNAPSHOTS,
  writeCompacted,
  writeOldFormats,
  writeTransactions,
} from './histories.ts';

const SMALL = {
  ...EAGER_CLEANER,
  'offsets.topic.num.partitions': '1',
  'transaction.state.log.num.partitions': '1',
  'log.index.size.max.bytes': '240',
  'metadata.max.idle.interval.ms': '5000',
};

const WRITERS: Record<string, () => Promise<Broker>> = {
  '4.4.0': () => kafkaFromJars({ settings: SMALL }),
  '3.9.1': () => kafkaFromJars({ settings: { ...SMALL, ...EAGER_SNAPSHOTS } }, '3.9.1'),
  '2.8.2': () => kafkaWithZooKeeper({ settings: SMALL }),
};

/** No setting shrinks the 10 MiB of zeros in the metadata log's indexes, so all but two entries of them are cut. */
function shrink(directory: string): void {
  for (const name of readdirSync(directory, { recursive: true, encoding: 'utf8' })) {
    const path = join(directory, name);
    if (name.endsWith('.deleted')) rmSync(path);
    if (!/^__cluster_metadata.*\.(time)?index$/.test(name)) continue;
    const entryBytes = name.endsWith('.index') ? OFFSET_ENTRY_BYTES : TIME_ENTRY_BYTES;
    const bytes = readFileSync(path);
    const entries = Math.ceil((bytes.findLastIndex(Boolean) + 1) / entryBytes);
    truncateSync(path, Math.min(bytes.length, (entries + 2) * entryBytes));
  }
}

for (const [release, prepare] of Object.entries(WRITERS)) {
  const kafka = await started(await prepare());
  try {
    const served = await withContext(kafka.address, async (t) => {
      await writeTransactions(t, 10);
      await writeCompacted(t);
      if (release === '2.8.2') await writeOldFormats(t);
      return readBack(t);
    });
    if (release === '3.9.1') await awaitTrimmedMetadata(kafka.dataDir);
    await (release === '4.4.0' ? kafka.kill() : kafka.stop());

    const fixture = fileURLToPath(new URL(`../../../test/fixtures/kafka-${release}`, import.meta.url));
    rmSync(fixture, { recursive: true, force: true });
    cpSync(kafka.dataDir, join(fixture, 'data'), { recursive: true });
    shrink(join(fixture, 'data'));
    writeFileSync(join(fixture, 'served.json'), `${asJson(served)}\n`);
  } finally {
    await kafka.dispose();
  }
}
