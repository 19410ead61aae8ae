import { expect, HOSTILE, HOSTILE_SHOWN, test } from './support.ts';

test.use({ brokerOptions: { topics: { orders: 1, payments: 1 } } });

test('the request log follows live, pauses and filters, and leads from a refusal to its client', async ({
  page,
  open,
  review,
  broker,
  clients,
  expectedErrors,
}) => {
  await open('/requests');
  await expect(page.getByText('No requests yet')).toBeVisible();
  const [checkout, hostile] = [await clients.producer('checkout'), await clients.producer(HOSTILE)];
  const send = (producer, topic, value = 'a') => producer.send({ topic, messages: [{ value }] });
  await broker.inject({ api: 'Produce', error: 'NOT_ENOUGH_REPLICAS', times: 1 });
  await send(checkout, 'orders');
  await send(hostile, 'payments');
  for (let count = 0; count < 2; count++)
    await expect(send(hostile, 'orders', 'a'.repeat(2e6))).rejects.toThrow();
  const rows = page.locator('tbody tr');
  await expect(rows.first()).toContainText(/MESSAGE_TOO_LARGE2 times.*max\.message\.bytes is 1048588/);
  await review('requests');

  await page.getByLabel('API').fill('Produce');
  await page.getByLabel('Client', { exact: true }).fill('checkout');
  await expect(rows).toHaveText([/orders1 record/, /NOT_ENOUGH_REPLICASinjected/]);
  await page.getByRole('button', { name: 'Pause' }).click();
  await send(checkout, 'payments');
  await page.waitForResponse(
    async (response) =>
      response.url().includes('/api/activity') && (await response.text()).includes('payments'),
  );
  await page.waitForResponse(/api\/activity/);
  await expect(rows).toHaveCount(2);
  await page.getByRole('button', { name: 'Resume' }).click();
  await expect(rows).toHaveCount(3);

  await page.getByLabel('Client', { exact: true }).clear();
  await page.getByLabel('Topic').fill('orders');
  await page.getByLabel('Errors only').check();
  await page.reload();
  await expect(rows).toHaveText([/MESSAGE_TOO_LARGE/, /NOT_ENOUGH_REPLICAS/]);

  await rows.getByRole('link', { name: HOSTILE_SHOWN }).click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(HOSTILE_SHOWN);
  await expect(page.getByRole('table', { name: 'Writes' }).getByRole('cell')).toHaveText([
    'payments',
    '1',
    /B$/,
  ]);
  await expect(page.getByRole('table', { name: 'Refusals' })).toContainText('max.message.bytes is 1048588');
  await review('client');

  await checkout.disconnect();
  await page.getByRole('main').getByRole('link', { name: 'Clients' }).click();
  await expect(rows).toHaveText([/2 refusalspayments/, /^checkout1 refusalorderspayments.*closed/]);
  await review('clients');
  await page.getByLabel('Connected only').check();
  await expect(rows).toHaveCount(1);

  await page.getByRole('link', { name: 'Requests' }).click();
  await expect(page.getByText('Live', { exact: true })).toBeVisible();
  expectedErrors.push(/net::ERR_(CONNECTION|INCOMPLETE|EMPTY)/, /status of 503/);
  await broker.close();
  await expect(page.getByText('Waiting', { exact: true })).toBeVisible();
});

test('an open transaction shows its client, what it holds back and whom it blocks, until it ends', async ({
  page,
  open,
  review,
  broker,
  clients,
}) => {
  const billing = await clients.consumer('billing-1', { groupId: 'billing' });
  await billing.subscribe({ topics: ['orders'], fromBeginning: true });
  await billing.run({ eachMessage: async () => {} });
  await broker.produce('orders', [{ value: 'before' }]);
  const ledger = await clients.producer('ledger', { transactionalId: HOSTILE, transactionTimeout: 300_000 });
  const transaction = await ledger.transaction();
  await transaction.send({ topic: 'orders', messages: [{ value: 'uncommitted-value' }] });
  await broker.produce('orders', [{ value: 'behind' }]);

  await open('/transactions');
  const card = page.getByRole('region', { name: HOSTILE_SHOWN });
  await expect(card).toContainText(/of its timeout of 5 min.*Clientledger/);
  await expect(card.getByRole('cell')).toHaveText(['orders', '0', '1', '2', 'billing']);
  await review('transactions');
  await card.getByRole('link', { name: '1', exact: true }).click();
  await expect(page.getByText('uncommitted-value').first()).toBeVisible();
  await page.goBack();
  await expect(card).toBeVisible();
  await transaction.commit();
  await expect(page.getByText('No transaction is open')).toBeVisible();
});
