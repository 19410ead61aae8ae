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

test.describe(() => {
  test.use({ brokerOptions: { size: 3 } });

  test('a topic is created, grown, altered, compacted, purged and deleted', async ({
    page,
    open,
    review,
    broker,
    clients,
    expectedErrors,
  }) => {
    const button = (name) => page.getByRole('button', { name, exact: true });
    const admin = await clients.admin('ops');
    async function overrides() {
      const { resources } = await admin.describeConfigs({ resources: [{ type: 2, name: 'users' }] });
      const own = resources[0].configEntries.filter(({ configSource }) => configSource === 1);
      return Object.fromEntries(own.map(({ configName, configValue }) => [configName, configValue]));
    }
    const values = async () => (await broker.records('users')).map(({ value }) => value);

    await open('/topics');
    await button('Create topic').click();
    await page.keyboard.type('two words');
    await page.getByLabel('Partitions').fill('2');
    await page.getByLabel('Replicas').fill('2');
    await page.getByLabel('Cleanup policy').selectOption('compact');
    await page.getByLabel('Further settings').fill('max.message.bytes = 2 MiB');
    expectedErrors.push(/status of 400.*\/api\/topics$/);
    await page.getByLabel('Name').press('Enter');
    await expect(page.getByRole('alert')).toContainText('two words');
    await review('create-topic');
    await page.getByLabel('Name').fill('users');
    await page.keyboard.press('Enter');
    await expect(page.getByText('2 partitions · 2 replicas')).toBeVisible();
    expect(await overrides()).toEqual({ 'cleanup.policy': 'compact', 'max.message.bytes': '2097152' });

    const producer = await clients.producer('signup');
    const messages = ['old', 'new'].map((value) => ({ key: 'ann', value, partition: 0 }));
    await producer.send({ topic: 'users', messages });
    await page.getByRole('link', { name: 'Partitions' }).click();
    await button('Add partitions').click();
    await page.keyboard.press('Enter');
    await expect(page.getByRole('table').getByRole('row')).toHaveCount(4);
    const { topics } = await admin.fetchTopicMetadata({ topics: ['users'] });
    const { leader, replicas } = topics[0].partitions.find(({ partitionId }) => partitionId === 0);
    await expect(page.getByRole('row').nth(1).getByRole('cell')).toHaveText([
      '0',
      `${leader}`,
      replicas.join(', '),
      /^\d, \d$/,
      '0',
      '2',
      '2',
      '2',
      /^\d+ B$/,
      '1 segment',
    ]);
    await review('partitions');

    // Enter, which has opened the question, answers it with no.
    await button('Compact').press('Enter');
    await expect(page.getByRole('dialog', { name: 'Compact the topic users?' })).toBeVisible();
    await page.keyboard.press('Enter');
    await expect(button('Compact')).toBeFocused();
    expect(await values()).toEqual(['old', 'new']);
    await button('Compact').click();
    await button('Compact topic').click();
    await expect.poll(values).toEqual(['new']);
    await button('2 segments of partition 0').click();
    await page.reload();
    await expect(page.getByRole('table', { name: 'Segments' }).getByRole('row')).toHaveText([
      /Base/,
      /compacted/,
      /active/,
    ]);
    await review('segments');
    await page.keyboard.press('Escape');

    await page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name: 'Settings' }).click();
    await button('Change retention.ms').click();
    await page.getByLabel('Value').fill('12 h');
    await review('change-setting');
    await button('Change setting').click();
    await button('Reset max.message.bytes').click();
    await button('Reset setting').click();
    await expect(page.getByRole('row').nth(2)).toHaveText(/retention.ms43200000 12 htopic/);
    expect(await overrides()).toEqual({ 'cleanup.policy': 'compact', 'retention.ms': '43200000' });
    await review('topic-settings');

    await button('Purge').click();
    await expect(page.getByRole('dialog')).toContainText('This deletes 1 record for good');
    await button('Purge topic').click();
    await expect.poll(values).toEqual([]);
    await button('Delete').click();
    await button('Delete topic').click();
    await expect(page.getByText('Deleted the topic users.')).toBeVisible();
    expect(await admin.listTopics()).not.toContain('users');
  });
});
