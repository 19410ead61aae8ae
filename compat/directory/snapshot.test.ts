import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../src/index.ts';
import { withContext } from '../harness/by-hand.ts';
import { launchKafka } from '../kafka/launch.ts';
import { SHORT_SESSION } from '../kafka/node-files.ts';
import { createLog } from '../scenarios/support/requests.ts';
import { complaintsIn } from './complaints.ts';
import { fill, resumeProducer } from './contents.ts';
import { disposed } from './disposed.ts';
import { readBack } from './read-back.ts';
import { expectSound } from './sound.ts';
import { Transactor } from './transactor.ts';

test('Kafka serves a saved snapshot of a running broker, and ends its open transaction', async () => {
  const scratch = mkdtempSync(join(tmpdir(), 'ottla-snapshot-'));
  onTestFinished(() => rmSync(scratch, { recursive: true, force: true }));
  const dataDir = join(scratch, 'saved');
  await using ottla = await startBroker();
  const [host, port] = ottla.brokers[0].split(':');

  const { filled, checkout, written } = await withContext({ host, port: Number(port) }, async (t) => {
    const filled = await fill(t);
    await ottla.produce('users.v1', [{ key: 'c', value: 'from the kit', headers: { trace: 't-1' } }]);
    const payments = await createLog(t, 'payments');
    const checkout = await Transactor.start(t, 'checkout', 2);
    for (const committed of [true, false]) {
      await checkout.send(t, payments, [committed ? 'committed' : 'aborted']);
      await checkout.stage(t, 'ledger', filled.orders, committed ? 5 : 6);
      await checkout.end(t, committed);
    }
    await checkout.send(t, payments, ['open']);
    return { filled, checkout, written: await readBack(t) };
  });
  expect(written).toMatchObject({
    'topic payments': { logs: [{ end: 5, lastStableOffset: 4 }] },
    'topic users.v1': { configs: ['cleanup.policy=compact', 'retention.ms=-1'], logs: [{ end: 3 }] },
    'group billing': { offsets: { 'orders-0': { committedOffset: 17n } } },
    'group ledger': { offsets: { 'orders-0': { committedOffset: 5n } } },
  });
  const snapshot = await ottla.snapshot();
  await ottla.produce('users.v1', [{ key: 'd', value: 'after the snapshot' }]);
  await snapshot.save(dataDir);
  await expectSound(dataDir);

  const kafka = await disposed(launchKafka({ dataDir, settings: SHORT_SESSION }));

  await withContext(kafka.address, async (t) => {
    // A snapshot keeps a group, but not its members.
    const workers = { ...written['group workers'], groupState: 'Empty', members: [], protocolData: '' };
    expect(await readBack(t)).toEqual({ ...written, 'group workers': workers });
    await resumeProducer(t, filled);
    expect(await checkout.state(t)).toBe('Ongoing');
    await checkout.end(t, true);
    expect((await readBack(t))['topic payments'].logs).toMatchObject([{ end: 6, lastStableOffset: 6 }]);
  });
  expect(complaintsIn(kafka.log())).toEqual([]);
});
