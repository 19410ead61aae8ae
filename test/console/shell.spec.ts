import { startBroker } from '../../dist/index.js';
import { expect, test } from './support.ts';

test.describe(() => {
  const users = { ann: 'secret' };
  test.use({ brokerOptions: { users, topics: { before: 1 } } });

  test('the console keeps its token out of the address, and follows a new process on the same port', async ({
    page,
    open,
    review,
    broker,
    expectedErrors,
  }) => {
    const { origin, port } = new URL(broker.url);
    await open('/topics?filter=e');
    await expect(page.getByRole('link', { name: 'before' })).toBeVisible();
    expect(page.url()).toBe(`${origin}/topics?filter=e`);
    await page.reload();
    await expect(page.getByRole('link', { name: 'before' })).toBeVisible();

    expectedErrors.push(/net::ERR_(CONNECTION|INCOMPLETE|EMPTY)/, /status of (401|503)/);
    await broker.close();
    await expect(page.getByRole('alert')).toContainText('The broker does not answer');
    await expect(page.getByRole('link', { name: 'before' })).toBeVisible();
    await review('broker-away');

    const options = { http: { port: Number(port) } };
    await using secured = await startBroker({ ...options, users, topics: { secured: 1 } });
    await expect(page.getByRole('heading', { name: 'This broker needs its token' })).toBeVisible();
    // The page keeps asking the broker, and must not lose what is typed meanwhile.
    await page.reload();
    await expect(page.getByLabel('Link or token')).toBeFocused();
    await page.keyboard.type('wrong');
    for (let round = 0; round < 2; round++) await page.waitForResponse(/api\/broker/);
    await expect(page.getByLabel('Link or token')).toHaveValue('wrong');
    await page.keyboard.press('Enter');
    await expect(page.getByLabel('Link or token')).toHaveValue('');
    await expect(page.getByRole('alert')).toContainText("not this broker's");
    await review('token');
    await page.getByLabel('Link or token').fill(secured.url);
    await page.keyboard.press('Enter');
    await expect(page.getByRole('link', { name: 'secured' })).toBeVisible();

    await secured.close();
    await using plain = await startBroker({ ...options, topics: { after: 1 } });
    plain.inject({ api: 'Fetch', delayMs: 1000 });
    await expect(page.getByRole('table').getByRole('link')).toHaveText(['after']);
    await expect(page.getByRole('region', { name: 'Active faults' })).toContainText('Fetch waits 1 s');
    await expect(page.getByRole('alert')).toBeHidden();
  });
});

test('the keyboard follows navigation, the theme is kept, and a wrong address gets a page that says so', async ({
  page,
  open,
  review,
  expectedErrors,
}) => {
  await open('/nothing/here');
  await expect(page.getByRole('heading', { name: 'No such page' })).toBeVisible();
  await page.keyboard.press('Tab');
  await expect(page.getByRole('button', { name: 'Skip to the page' })).toBeFocused();
  await page.getByRole('link', { name: 'Access' }).press('Enter');
  await expect(page.getByText('ACLs are not enforced')).toBeVisible();
  await expect(page.getByRole('main')).toBeFocused();
  await expect(page).toHaveTitle('Access · Ottla');
  await review('acls-off');

  const scheme = () => page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
  for (const next of ['light', 'dark']) await page.getByRole('button', { name: `Change to ${next}` }).click();
  expectedErrors.push(/status of 40[04].*\/api\/topics\//);
  await open('/topics/%E0%A4%A');
  await expect(page.getByText('No such topic')).toBeVisible();
  expect(await scheme()).toBe('dark');
  await review('unknown-topic');
  for (const address of ['/topics/a/b/c', '/schemas?id=x', '/controls/%']) {
    await open(address);
    await expect(page.getByRole('heading', { name: 'No such page' })).toBeVisible();
  }
});
