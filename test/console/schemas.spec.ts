import { expect, test } from './support.ts';

const MONEY = '{"type":"record","name":"Money","fields":[{"name":"cents","type":"long"}]}';
const order = (...more) =>
  `{"type":"record","name":"Order","namespace":"","fields":[{"name":"id","type":"long","default":9007199254740993},{"name":"total","type":"Money"}${more.map((each) => `,${each}`).join('')}]}`;

test.use({ brokerOptions: { topics: { orders: 1 } } });

test('schemas are registered, checked, compared and deleted', async ({
  page,
  open,
  review,
  broker,
  clients,
}) => {
  const button = (name) => page.getByRole('button', { name, exact: true });
  const registry = async (path) => (await fetch(broker.registryUrl + path)).json();
  const text = page.getByRole('textbox', { name: 'Schema', exact: true });
  await open('/schemas');
  await expect(page.getByText('No schemas yet')).toBeVisible();
  expect(await (await clients.admin('ops')).listTopics()).toEqual(['orders']);

  await broker.registerSchema('money', MONEY);
  await expect(page.getByRole('link', { name: 'money' })).toBeVisible();
  await button('Register schema').click();
  await page.keyboard.type('orders-value');
  await text.fill(order());
  await button('Register').click();
  await expect(page.getByRole('alert')).toContainText('Money');
  await button('Add reference').click();
  await page.getByLabel('Referenced type or file').fill('Money');
  await page.getByLabel('Subject that defines it').fill('money');
  await button('Register').click();
  await expect(page.locator('pre')).toContainText(
    '{ "name": "id", "type": "long", "default": 9007199254740993 }',
  );
  await expect(page.getByRole('link', { name: 'orders', exact: true })).toBeVisible();

  await button('New version').click();
  await text.fill(order('{"name":"note","type":"string"}'));
  await page.keyboard.press('Escape');
  await expect(page.getByText('Press Escape again to discard')).toBeVisible();
  await button('Check compatibility').click();
  await expect(page.getByRole('alert')).toContainText(/version 1.*note.*READER_FIELD_MISSING_DEFAULT_VALUE/);
  await review('schema-check');
  await text.fill(order('{"name":"note","type":"string","default":"<img src=x onerror=alert(1)>"}'));
  await button('Register').click();
  await expect(page.getByRole('heading', { name: 'Version 2' })).toBeVisible();
  expect(await registry('/subjects/orders-value/versions/2')).toMatchObject({
    references: [{ name: 'Money', subject: 'money', version: 1 }],
    schema: expect.stringContaining('9007199254740993'),
  });
  await button('Diff').click();
  await page.reload();
  await expect(page.locator('ins, del')).toHaveText([/^\+ +\{ "name": "note"/]);
  await review('schema-diff');

  await button('Compatibility BACKWARD').click();
  await page.getByLabel('Level').selectOption('FULL');
  await button('Set level').click();
  await expect(button('Compatibility FULL')).toBeVisible();
  expect(await registry('/config/orders-value')).toEqual({ compatibilityLevel: 'FULL' });
  await fetch(`${broker.registryUrl}/config/orders-value`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: '{"normalize":true}',
  });
  await button('Compatibility FULL').click();
  await page.getByLabel('Level').selectOption('');
  await expect(page.getByRole('dialog')).toContainText("deletes the subject's other settings: normalize.");
  await button('Cancel').click();
  await button('Delete version 2').click();
  await button('Soft-delete').click();
  await expect(page.getByRole('heading', { name: 'Version 1' })).toBeVisible();
  expect(await registry('/subjects/orders-value/versions')).toEqual([1]);

  await open('/schemas?id=1');
  await expect(page.getByRole('link', { name: /orders-value v/ })).toHaveCount(2);
  await review('schema');

  // A browser would take the first of these names for a step up the path.
  const odd = ['..', '<img src=x onerror=alert(1)>/../?#%'];
  for (const subject of odd) await broker.registerSchema(subject, 'syntax = "proto3"; message A {}');
  await page.getByRole('main').getByRole('link', { name: 'Schemas' }).click();
  await expect(page.getByRole('row')).toHaveCount(5);
  await review('schemas');
  for (const subject of odd) {
    await page.getByRole('link', { name: subject, exact: true }).click();
    await button('Delete subject').click();
    await page.getByRole('checkbox', { name: 'Delete permanently' }).check();
    await button('Delete permanently').click();
    await expect(page.getByText(`Permanently deleted the subject ${subject}.`)).toBeVisible();
  }
  expect(await registry('/subjects?deleted=true')).toEqual(['money', 'orders-value']);
  await open('/schemas?guid=00000000-0000-0000-0000-000000000000');
  await expect(page.getByText('No schema has this GUID')).toBeVisible();
});
