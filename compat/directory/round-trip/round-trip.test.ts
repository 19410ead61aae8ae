import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Broker, freePorts } from '../../harness/broker.ts';
import { withContext } from '../../harness/by-hand.ts';
import type { Context } from '../../harness/context.ts';
import { kafkaFromJars } from '../../kafka/from-jars.ts';
import { onlyInFullRun } from '../../harness/full.ts';
import { launchKafka, prepareKafka } from '../../kafka/launch.ts';
import { SHORT_SESSION } from '../../kafka/node-files.ts';
import { launchOttla, runOttla } from '../../ottla/launch.ts';
import { complaintsIn } from '../complaints.ts';
import { fill, newProducerId, writeMore, type Written } from '../contents.ts';
import { disposed } from '../disposed.ts';
import { scratchDirectory } from '../files.ts';
import { metadataLogOf } from '../metadata-log.ts';
import { type Contents, readBack } from '../read-back.ts';
import { expectSound } from '../sound.ts';
import { Accounts, AUTHORIZER } from './accounts.ts';
import { Jobs, SHARE_SETTINGS } from './jobs.ts';
import { addKafkaOnly, describeKafkaOnly } from './kafka-only.ts';
import { logsIn } from './login.ts';
import { Transfers } from './transfers.ts';

/**
 * Kafka is slow to create and load the default 50 partitions of each internal topic. boot.test.ts covers the defaults.
 */
const QUICK = {
  'group.initial.rebalance.delay.ms': '0',
  'offsets.topic.num.partitions': '6',
  'transaction.state.log.num.partitions': '3',
};
const SHARED = { ...QUICK, ...SHARE_SETTINGS, ...AUTHORIZER };
const FOUNDER = ['--add-scram', 'SCRAM-SHA-512=[name=founder,password=founder-secret]'];
const EARLY_SNAPSHOTS = { 'metadata.log.max.record.bytes.between.snapshots': '1' };

/** What one broker leaves for the next to serve. */
interface Handover {
  readonly written: Written;
  readonly transfers: Transfers;
  readonly jobs: Jobs;
  readonly accounts: Accounts;
  readonly contents: Contents;
  readonly lastProducerId: bigint;
}

async function handOver(
  t: Context,
  written: Written,
  last: Pick<Handover, 'accounts'> & Partial<Handover>,
): Promise<Handover> {
  const { accounts } = last;
  await accounts.goOn(t);
  await last.transfers?.goOn(t);
  const transfers = last.transfers ?? (await Transfers.start(t));
  await last.jobs?.goOn(t);
  const jobs = last.jobs ?? (await Jobs.start(t));
  return {
    written,
    transfers,
    jobs,
    accounts,
    contents: await readBack(t),
    lastProducerId: await newProducerId(t),
  };
}

/** Checks all that the last broker left, writes more under the label, and ends the broker. */
async function takeTurn(
  broker: Broker,
  label: string,
  last: Handover,
  end: 'stop' | 'kill' = 'stop',
): Promise<Handover> {
  const next = await withContext(broker.address, async (t) => {
    expect(await readBack(t), `what ${label} serves`).toEqual(last.contents);
    expect(await newProducerId(t)).toBeGreaterThan(last.lastProducerId);
    return handOver(t, await writeMore(t, last.written, label), last);
  });
  expect.soft(complaintsIn(broker.log()), `the log of ${label}`).toEqual([]);
  await broker[end]();
  return next;
}

test.for([
  ['one directory', ['a'], false, 'kill'],
  ['three log.dirs with metadata snapshots', ['a', 'b', 'c'], true, 'stop'],
] as const)(
  'Ottla and Kafka take turns on %s, and each serves what the other wrote',
  async ([, names, isTrimmed, end], context) => {
    if (isTrimmed) onlyInFullRun(context);
    const dataDir = scratchDirectory();
    const logDirs = names.map((name) => join(dataDir, name));
    const [scramPort] = (await freePorts(1)) as [number];
    const options = { dataDir, scramPort, settings: { ...SHARED, 'log.dirs': logDirs.join(',') } };
    const settings = { ...options.settings, ...(isTrimmed && EARLY_SNAPSHOTS) };
    const ottla = await disposed(launchOttla({ ...options, settings }));
    let last = await withContext(ottla.address, async (t) =>
      handOver(t, await writeMore(t, await fill(t), 'ottla1'), { accounts: new Accounts(scramPort) }),
    );
    await ottla.stop();
    expect(metadataLogOf(logDirs[0]!).start > 0).toBe(isTrimmed);
    for (const logDir of logDirs) expect(readdirSync(logDir).join()).toContain('__consumer_offsets-');

    const kafka = await disposed(
      launchKafka({ ...options, settings: { ...options.settings, ...SHORT_SESSION } }),
    );
    last = await takeTurn(kafka, 'kafka1', last);
    await ottla.start();
    last = await takeTurn(ottla, 'ottla2', last, end);
    await expectSound(...logDirs);
    await kafka.start();
    last = await takeTurn(kafka, 'kafka2', last);

    expect(last.contents['topic orders']!.logs[0]).toMatchObject({ start: 12, end: 624 });
    if (!isTrimmed) {
      const { stdout, exitCode } = await runOttla('dump', join(logDirs[0]!, '__cluster_metadata-0'));
      const count = (type: string): number => stdout.split(`"type":"${type}_RECORD"`).length - 1;
      // The four turns created thirteen accounts, and removed parts of seven of them.
      const counts = {
        USER_SCRAM_CREDENTIAL: 26,
        REMOVE_USER_SCRAM_CREDENTIAL: 7,
        ACCESS_CONTROL_ENTRY: 26,
        REMOVE_ACCESS_CONTROL_ENTRY: 7,
        CLIENT_QUOTA: 13 + 7,
      };
      expect(Object.fromEntries(Object.keys(counts).map((type) => [type, count(type)]))).toEqual(counts);
      expect(exitCode).toBe(0);
    }
    await expectSound(...logDirs);
  },
);

test.for([
  ['static voters', false],
  ['--standalone', true],
] as const)(
  'Kafka with %s keeps its settings and features, after Ottla has trimmed its metadata log',
  async ([, standalone], context) => {
    if (!standalone) onlyInFullRun(context);
    const [scramPort] = (await freePorts(1)) as [number];
    const kafka = await disposed(
      launchKafka({ standalone, scramPort, settings: SHARED, formatFlags: FOUNDER }),
    );
    const { dataDir } = kafka;
    const [first, kafkaOnly] = await withContext(kafka.address, async (t) => {
      const written = await fill(t);
      await addKafkaOnly(t, written.orders);
      const described = await describeKafkaOnly(t);
      return [await handOver(t, written, { accounts: new Accounts(scramPort) }), described] as const;
    });
    expect(kafkaOnly.features!.includes('kraft.version=1')).toBe(standalone);
    await kafka.stop();
    const before = metadataLogOf(dataDir);
    expect(before.start).toBe(0);

    const ottla = await disposed(
      launchOttla({ dataDir, scramPort, settings: { ...SHARED, ...EARLY_SNAPSHOTS } }),
    );
    expect(await logsIn(scramPort, 'founder', 'SCRAM-SHA-512')).toBe(true);
    const second = await withContext(ottla.address, async (t) => {
      expect(await readBack(t)).toEqual(first.contents);
      return handOver(t, await writeMore(t, first.written, 'ottla'), first);
    });
    await ottla.stop();
    // Every record that Kafka wrote is gone from the metadata log, so only Ottla's snapshot still has their state.
    const after = metadataLogOf(dataDir);
    expect(after.start).toBeGreaterThanOrEqual(before.end);
    expect(after.snapshots.at(-1)).toBeGreaterThanOrEqual(after.start);
    await expectSound(dataDir);

    await kafka.start();
    expect(await logsIn(scramPort, 'founder', 'SCRAM-SHA-512')).toBe(true);
    expect(await withContext(kafka.address, describeKafkaOnly)).toEqual(kafkaOnly);
    await takeTurn(kafka, 'kafka', second);
  },
);

test.for(['4.4.0', '3.9.1'] as const)(
  'a user that Kafka %s formatted a directory with logs in to Ottla, also after a restart',
  async (release) => {
    const options = { formatFlags: FOUNDER };
    const { dataDir } = await disposed(
      release === '4.4.0' ? prepareKafka(options) : kafkaFromJars(options, release),
    );
    const [scramPort] = (await freePorts(1)) as [number];
    const ottla = await disposed(launchOttla({ dataDir, scramPort, settings: EARLY_SNAPSHOTS }));
    expect(await logsIn(scramPort, 'founder', 'SCRAM-SHA-512')).toBe(true);
    await ottla.stop();
    await expectSound(dataDir);
    await ottla.start();
    expect(await logsIn(scramPort, 'founder', 'SCRAM-SHA-512')).toBe(true);
    expect(await logsIn(scramPort, 'founder', 'SCRAM-SHA-256')).toBe(false);
  },
);
