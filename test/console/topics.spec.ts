import { expect, test } from './support.ts';

test('the topic list counts readable records as they arrive, and keeps its filter in the address', async ({
  page,
  open,
  review,
  broker,
  clients,
}) => {
  await open('/topics');
  await expect(page.getByText('No topics yet')).toBeVisible();

  await broker.createTopic('orders', { partitions: 3 });
  await broker.createTopic('customers', { config: { 'cleanup.policy': 'compact' } });
  const producer = await clients.producer('checkout', { transactionalId: 'checkout' });
  for (const end of ['commit', 'abort']) {
    const transaction = await producer.transaction();
    await transaction.send({ topic: 'orders', messages: [{ value: end }] });
    await transaction[end]();
  }
  await expect(
    page
      .getByRole('row', { name: /orders/ })
      .getByRole('cell')
      .nth(1),
  ).toHaveText('1');
  await review('topics');

  await page.getByLabel('Filter topics').fill('CUST');
  await page.reload();
  await expect(page.getByRole('table').getByRole('link')).toHaveText(['customers']);
});

test('a refused topic keeps its dialog open, with the cause', async ({
  page,
  open,
  review,
  expectedErrors,
}) => {
  await open('/topics');
  await page.getByRole('button', { name: 'Create topic' }).click();
  await page.keyboard.type('two words');
  expectedErrors.push(/status of 400/);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('alert')).toContainText('two words');
  await review('create-topic');
  await page.getByLabel('Name').fill('orders');
  await page.keyboard.press('Enter');
  await expect(page.getByText('Created the topic orders.')).toBeVisible();
});
