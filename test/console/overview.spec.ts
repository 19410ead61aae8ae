import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { expect, HOSTILE, HOSTILE_SHOWN, test } from './support.ts';

const node = (page, column, name) => page.getByRole('group', { name: column }).getByRole('link', { name });

test.describe('on a broker with TLS and a login', () => {
  test.use({ brokerOptions: { tls: true, users: { alice: 'secret' } } });

  test('an empty broker shows code that runs as it is, and its client then appears on the map', async ({
    page,
    open,
    review,
    broker,
  }) => {
    const outputPath = (...names) => test.info().outputPath(...names);
    await open('/');
    await expect(page.getByText(broker.registryUrl)).toBeVisible();
    await page.getByLabel('SASL mechanism').selectOption('SCRAM-SHA-512');
    await review('connect');
    const download = page.waitForEvent('download');
    await page.getByRole('button', { name: 'Download ca.pem' }).click();
    await (await download).saveAs(outputPath('ca.pem'));
    await writeFile(outputPath('hello.mjs'), await page.locator('pre').innerText());

    const env = {
      ...process.env,
      KAFKA_USER: 'alice',
      KAFKA_PASSWORD: 'secret',
      KAFKAJS_LOG_LEVEL: 'nothing',
    };
    const app = spawn(process.execPath, ['hello.mjs'], {
      cwd: outputPath(),
      env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    try {
      expect(await once(createInterface(app.stdout), 'line')).toEqual(['Hello, Ottla']);
      await expect(node(page, 'Consumers', 'hello-group')).toContainText('1 member');
      await expect(page.getByText('No findings')).toBeVisible();
      await node(page, 'Producers', 'hello-app').click();
      await expect(page.getByText('User:alice')).toBeVisible();
    } finally {
      app.kill();
    }
  });
});

test('the map shows who writes and reads each topic, below the findings, and each node leads to its page', async ({
  page,
  open,
  review,
  broker,
  clients,
}) => {
  for (const topic of ['orders', 'payments']) await broker.createTopic(topic);
  const [checkout, hostile] = [await clients.producer('checkout'), await clients.producer(HOSTILE)];
  const send = (producer, topic, value = 'a') => producer.send({ topic, messages: [{ value }] });
  await send(hostile, 'payments');
  await hostile.disconnect();
  const billing = await clients.consumer('billing-1', { groupId: 'billing' });
  await billing.subscribe({ topics: ['orders'], fromBeginning: true });
  await billing.run({ autoCommit: false, eachMessage: async () => {} });
  await expect(send(checkout, 'orders', 'a'.repeat(2e6))).rejects.toThrow();

  await open('/');
  const findings = page.getByRole('region', { name: 'Findings' });
  await expect(findings).toContainText(/MESSAGE_TOO_LARGE.*Send smaller records/);
  await expect(findings.getByRole('link')).toHaveText(['orders', 'checkout']);
  await expect(node(page, 'Producers', HOSTILE_SHOWN)).toContainText('disconnected');
  await broker.waitForGroup('billing');
  await expect(node(page, 'Consumers', 'billing')).toContainText('0/s');
  for (let count = 0; count < 30; count++) await send(checkout, 'orders');
  const hasRate = /[1-9][\d.]*\/s/;
  for (const [column, name] of [
    ['Producers', 'checkout'],
    ['Topics', 'orders'],
    ['Consumers', 'billing'],
  ])
    await expect(node(page, column, name).locator('.map-rate')).toHaveText(hasRate);
  await expect(node(page, 'Consumers', 'billing')).toContainText('lag 30');
  await review('overview');

  await node(page, 'Consumers', 'billing').focus();
  await expect(page.locator('.map-node[data-lit=true] .map-name')).toHaveText([
    'checkout',
    'orders',
    'billing',
  ]);
  await node(page, 'Topics', 'payments').hover();
  await expect(page.locator('.map-node[data-lit=true] .map-name')).toHaveText([HOSTILE_SHOWN, 'payments']);

  await node(page, 'Topics', 'orders').click();
  await page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name: 'Clients' }).click();
  await expect(page.getByRole('table', { name: 'Producers' })).toContainText('checkoutconnected');
  await expect(page.getByRole('table', { name: 'Consumers' })).toContainText('billingStablebilling-130');
  await expect(page.getByText('Created by the console or the test kit')).toBeVisible();
  await expect(findings).toContainText('MESSAGE_TOO_LARGE');
  await review('topic-clients');

  await billing.disconnect();
  await Promise.all(Array.from({ length: 25 }, (_, index) => broker.createTopic(`idle-${index}`)));
  await open('/');
  await expect(page.getByText('Not shown: 25 topics.')).toBeVisible();
  await page.getByLabel('Find a topic').fill('idle-24');
  await expect(page.locator('.map-name')).toHaveText(['idle-24']);
});
