import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, HOSTILE, HOSTILE_SHOWN, test } from './support.ts';

test.use({ brokerOptions: { topics: { orders: 2 } } });

const values = (count) => Array.from({ length: count }, () => ({ value: 'a', partition: 0 }));

/** A consumer in a process of its own, so that it can be killed. It reads everything and commits only offset 4. */
const DOOMED = `
const [broker, groupId] = JSON.parse(process.argv[1]);
const kafka = new (require('kafkajs').Kafka)({ clientId: 'doomed', brokers: [broker], logLevel: 0 });
const consumer = kafka.consumer({ groupId, sessionTimeout: 120000, rebalanceTimeout: 120000 });
consumer.subscribe({ topics: ['orders'], fromBeginning: true })
  .then(() => consumer.run({ autoCommit: false, eachMessage: async () => {} }))
  .then(() => consumer.commitOffsets([{ topic: 'orders', partition: 0, offset: '4' }]));`;

test('a group shows its positions, its lag over time and whom it waits for, and is evicted from, reset and deleted', async ({
  page,
  open,
  review,
  broker,
  clients,
  expectedErrors,
}) => {
  await open('/groups');
  await expect(page.getByText('No groups yet')).toBeVisible();
  await broker.produce('orders', values(10));
  const doomed = spawn(process.execPath, ['-e', DOOMED, JSON.stringify([broker.brokers[0], HOSTILE])], {
    cwd: import.meta.dirname,
  });
  const exited = once(doomed, 'exit');
  const firstPartition = page
    .getByRole('table', { name: 'Partitions' })
    .getByRole('row')
    .nth(1)
    .locator('.number');
  const chart = page.getByRole('slider', { name: 'Lag over time' });
  try {
    await expect(page.getByRole('row', { name: HOSTILE_SHOWN }).getByRole('cell')).toHaveText([
      HOSTILE_SHOWN,
      'Stable',
      'orders',
      'classic',
      '1',
      '6',
    ]);
    await review('groups');
    await page.getByRole('link', { name: HOSTILE_SHOWN }).click();
    // The partition, the commit, the fetch position, the end and the lag.
    await expect(firstPartition).toHaveText(['0', '4', '10', '10', '6']);
    await expect(page.getByRole('table', { name: 'Members' })).toContainText('doomedorders 0–1');
    await expect(chart).toHaveAttribute('aria-valuetext', /^6 at/);
  } finally {
    doomed.kill('SIGKILL');
    await exited;
  }

  await broker.produce('orders', values(90));
  await page.reload();
  await expect(chart).toHaveAttribute('aria-valuetext', /^96 at/);
  await chart.press('Home');
  await expect(chart).toContainText(/(?<!\d)(6|10) at \d\d:/);

  const successor = await clients.consumer('successor', { groupId: HOSTILE });
  await successor.subscribe({ topics: ['orders'] });
  const joined = successor.run({ autoCommit: false, eachMessage: async () => {} });
  await expect(
    page.getByText('The rebalance waits for doomed to join again. That member has lost'),
  ).toBeVisible();
  await review('group');
  await page.getByRole('button', { name: 'Evict' }).click();
  await page.getByRole('button', { name: 'Evict 1 member' }).click();
  await joined;
  await expect(page.getByRole('list', { name: 'Rebalances' }).getByRole('listitem')).toHaveText([
    /^1 member in generation 2.*successor joineddoomed was evicted$/,
    /^1 member in generation 1.*doomed joined$/,
  ]);

  await page.getByRole('button', { name: 'Reset offsets' }).click();
  const dialog = page.getByRole('dialog');
  const submit = dialog.getByRole('button', { name: 'Reset offsets' });
  await dialog.getByRole('button', { name: 'Offset', exact: true }).click();
  expectedErrors.push(/status of 400.*reset/);
  await dialog.getByRole('spinbutton').fill('5000');
  await expect(dialog.getByRole('alert')).toContainText('5000');
  await dialog.getByRole('spinbutton').fill('70');
  await dialog.getByLabel(/^Partition/).selectOption('0');
  await expect(dialog.getByRole('cell')).toHaveText(['orders', '0', '4', '70', '30']);
  await expect(submit).toBeDisabled();
  await review('group-reset');
  await successor.disconnect();
  await expect(submit).toBeEnabled();
  expect(await broker.offsets(HOSTILE)).toMatchObject([{ committed: 4 }, {}]);
  await submit.click();
  await expect(firstPartition).toHaveText(['0', '70', '–', '100', '30']);

  await page.getByRole('button', { name: 'Delete' }).click();
  await expect(dialog).toContainText(`Delete the group ${HOSTILE_SHOWN}?`);
  // A poll can cross the deletion.
  expectedErrors.push(/status of 404.*api\/group/);
  await dialog.getByRole('button', { name: 'Delete group' }).click();
  await expect(page.getByText('No groups yet')).toBeVisible();
  const admin = await clients.admin('check');
  expect(await admin.listGroups()).toEqual({ groups: [] });

  // Skipping records that others have read is no finding, but the page must still explain the lag.
  const audit = await clients.consumer('audit', { groupId: 'audit' });
  await audit.subscribe({ topics: ['orders'], fromBeginning: true });
  await audit.run({ eachMessage: async () => {} });
  await broker.waitForGroup('audit', { until: 'caught-up' });
  const late = await clients.consumer('', { groupId: '..' });
  await late.subscribe({ topics: ['orders'] });
  await late.run({ eachMessage: async () => {} });
  await page.getByRole('link', { name: '..', exact: true }).click();
  await expect(
    page.getByText('no committed offset in orders-0, and began to read at offset 100'),
  ).toBeVisible();
  await page.getByRole('link', { name: '""' }).first().click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('""');
});
