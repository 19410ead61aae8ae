import kafkajs from 'kafkajs';
import { expect, HOSTILE, HOSTILE_SHOWN, test } from './support.ts';

const config = { 'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer' };
test.use({ brokerOptions: { users: { root: 'secret' }, topics: { orders: 1 }, config } });

test('a user and an ACL that are added in the console let a client in, until they are deleted', async ({
  page,
  open,
  review,
  broker,
}) => {
  const button = (name) => page.getByRole('button', { name, exact: true });
  const confirm = (name) => page.getByRole('dialog').getByRole('button', { name }).click();
  async function produce() {
    const producer = new kafkajs.Kafka({
      brokers: broker.brokers,
      sasl: { mechanism: 'scram-sha-512', username: 'ann', password: 'pass word' },
      retry: { retries: 0 },
      logLevel: kafkajs.logLevel.NOTHING,
    }).producer();
    try {
      await producer.connect();
      await producer.send({ topic: 'orders', messages: [{ value: 'a' }] });
      return 'stored';
    } catch (error) {
      return error.message;
    } finally {
      await producer.disconnect();
    }
  }

  await open('/access/users');
  for (const name of [HOSTILE, 'ann']) {
    await button('Add user').click();
    await page.getByLabel('Name').fill(name);
    await page.getByLabel('Password').fill('pass word');
    await page.keyboard.press('Enter');
    await expect(page.getByRole('dialog')).toBeHidden();
  }
  await expect(page.getByRole('row')).toContainText(['User', HOSTILE_SHOWN, 'ann']);
  await review('users');
  expect(await produce()).toMatch(/not authorized/i);

  await page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name: 'ACLs' }).click();
  await button('Add ACLs').click();
  await page.getByLabel('Principal').fill('ann');
  await page.getByLabel('Resource name').fill('ord*');
  await page.getByRole('combobox', { name: 'Match' }).selectOption('By prefix');
  for (const name of ['Read', 'Write']) await page.getByRole('checkbox', { name }).check();
  await confirm('Add ACLs');
  await expect(page.getByRole('alert')).toContainText('leave it out');
  await review('add-acl');
  await page.getByLabel('Resource name').fill('ord');
  await confirm('Add ACLs');
  await expect(page.getByRole('row')).toHaveCount(3);
  await review('acls');
  expect(await produce()).toBe('stored');

  await page.getByLabel('Filter ACLs').fill('ann write');
  await expect(page.getByRole('row')).toHaveCount(2);
  await button('Delete the ACL that allows User:ann Write on every topic that begins with ord').click();
  await confirm('Delete ACL');
  await expect(page.getByText('No ACL matches')).toBeVisible();
  expect(await produce()).toMatch(/not authorized/i);

  await page.getByRole('link', { name: 'SCRAM users' }).click();
  for (const name of [HOSTILE_SHOWN, 'ann']) {
    await button(`Delete the user ${name}`).click();
    await confirm('Delete user');
  }
  await expect(page.getByText('No SCRAM users yet')).toBeVisible();
  expect(await produce()).toMatch(/authentication failed/i);
});
