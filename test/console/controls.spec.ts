import fs from 'node:fs';
import { expect, HOSTILE, HOSTILE_SHOWN, test } from './support.ts';

const buttonsOf = (page) => (name) => page.getByRole('button', { name, exact: true });

test.describe(() => {
  test.use({ brokerOptions: { topics: { orders: 1, users: { config: { 'cleanup.policy': 'compact' } } } } });

  test('faults, snapshots, compaction, time and a restart act on the broker', async ({
    page,
    open,
    review,
    broker,
    clients,
  }) => {
    const button = buttonsOf(page);
    const values = async (topic) => (await broker.records(topic)).map(({ value }) => value);
    const banner = page.getByRole('region', { name: 'Active faults' });
    const producer = await clients.producer(HOSTILE);
    const produce = (topic, value) => producer.send({ topic, messages: [{ key: 'k', value }] });
    await open('/controls');
    await button('Lose one produce response').click();
    await expect(banner).toContainText('Produce loses its response, once');
    await produce('orders', 'twice');
    expect(await values('orders')).toEqual(['twice', 'twice']);
    await expect(page.getByRole('row', { name: /loses its response/ })).toContainText('ended1 of 1');

    await button('Add fault').click();
    await page.getByRole('combobox', { name: 'Error', exact: true }).fill('POLICY_VIOLATION');
    await page.getByRole('textbox', { name: 'Topic' }).fill('orders');
    await page.getByLabel('Client id').fill(HOSTILE);
    await expect(page.getByRole('textbox', { name: 'Group' })).toBeDisabled();
    await review('add-fault');
    await page.getByLabel('Times').press('Enter');
    await expect(banner).toContainText(`POLICY_VIOLATION for topic orders, client ${HOSTILE_SHOWN}`);
    await expect(produce('orders', 'refused')).rejects.toMatchObject({ type: 'POLICY_VIOLATION' });
    await button('Take snapshot').click();
    await expect(button('Restore')).toBeVisible();
    await review('controls');
    await page.getByRole('link', { name: 'Topics' }).click();
    await expect(banner).toContainText('1 hit');
    await button('Remove fault').click();
    await expect(banner).toBeHidden();
    await produce('orders', 'later');
    await page.goBack();

    const downloading = page.waitForEvent('download');
    await button(/^Download the snapshot/).click();
    expect(fs.readFileSync(await (await downloading).path(), 'latin1')).toMatch(/orders-0\/0+\.log[^]*twice/);
    await button('Restore').click();
    await button('Restore snapshot').click();
    await expect(page.getByText(/^Restored the snapshot/)).toBeVisible();
    expect(await values('orders')).toEqual(['twice', 'twice']);
    await button(/^Delete the snapshot/).click();
    await button('Delete snapshot').click();
    await expect(page.getByText('No snapshots')).toBeVisible();

    await broker.produce(
      'users',
      ['old', 'new'].map((value) => ({ key: 'ann', value })),
    );
    await button('Compact').click();
    await button('Compact topic').click();
    await expect.poll(() => values('users')).toEqual(['new']);

    await button('Advance time').click();
    await page.getByLabel('Advance by').fill('1 d');
    await page.keyboard.press('Enter');
    await page.getByLabel('Advance by').fill('8 days');
    await page.getByRole('dialog').getByRole('button', { name: 'Advance time' }).click();
    await expect(page.getByText("The broker's clock is 8 d ahead")).toBeVisible();
    expect(await values('orders')).toEqual([]);

    await produce('orders', 'kept');
    const isConnected = async () =>
      (await (await fetch(`${broker.url}/api/connections`)).json()).connections.some(
        ({ closedAt }) => !closedAt,
      );
    expect(await isConnected()).toBe(true);
    await button('Restart').click();
    await page.getByRole('checkbox', { name: /^Crash/ }).check();
    await button('Restart broker').click();
    await expect(page.getByText('Restarted the broker after a crash.')).toBeVisible();
    expect(await isConnected()).toBe(false);
  });
});

test.describe(() => {
  test.use({
    brokerOptions: { size: 3, topics: { orders: 6, payments: 3, audit: { partitions: 3, replicas: 1 } } },
  });

  test("leaders move between the nodes' cards, and each node shows its settings", async ({
    page,
    open,
    review,
    broker,
  }) => {
    const node = (id) => page.getByRole('region', { name: `Node ${id}`, exact: true });
    async function order(id, action, state) {
      await buttonsOf(node(id))(action).click();
      await expect(node(id).getByText(state, { exact: true })).toBeVisible();
    }
    const chip = (id) => node(id).getByRole('link', { name: /^orders ?-0$/ });
    await open('/controls');
    const first = broker.leaderOf('orders', 0);
    await expect(chip(first)).toBeVisible();
    const slid = await page.evaluateHandle(() => {
      const [names, animate] = [new Set(), Reflect.get(Element.prototype, 'animate')];
      Element.prototype.animate = function (...args) {
        names.add(this.title);
        return animate.apply(this, args);
      };
      return names;
    });
    await order(first, 'Kill', 'down');
    await expect(page.getByText('1 partition has no leader')).toBeVisible();
    const second = broker.leaderOf('orders', 0);
    expect(second).not.toBe(first);
    await expect(chip(second)).toBeVisible();
    await expect(node(first).getByRole('link')).toHaveCount(0);
    expect(await slid.evaluate((names) => [names.size, names.has('orders-0')])).toEqual([4, true]);
    await review('nodes');

    await order(first, 'Start', 'up');
    await order(second, 'Isolate', 'isolated');
    await expect(chip(second)).toBeHidden();
    await page.getByRole('link', { name: 'Settings' }).click();
    await expect(page.getByText(`Node ${second} is isolated`)).toBeVisible();
    await page.getByRole('combobox', { name: 'Node' }).selectOption(`Node ${first}`);
    await review('settings');
    await page.getByLabel('Filter settings').fill('node.id');
    await expect(
      page
        .getByRole('row', { name: /node\.id/ })
        .getByRole('cell')
        .nth(1),
    ).toHaveText(`${first}`);
    await expect(page.getByRole('table', { name: 'Listeners' })).toContainText(broker.brokers[2]);

    await page.getByRole('link', { name: 'Controls' }).click();
    await order(second, 'Rejoin', 'up');
    for (const id of [1, 2, 3]) await order(id, 'Stop', 'down');
    await page.reload();
    await order(1, 'Start', 'up');
  });
});
