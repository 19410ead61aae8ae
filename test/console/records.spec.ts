import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, HOSTILE, HOSTILE_SHOWN, test } from './support.ts';

const CLI = fileURLToPath(new URL('../../dist/cli.cjs', import.meta.url));
const ORDER = {
  type: 'record',
  name: 'Order',
  fields: [
    { name: 'id', type: 'long' },
    { name: 'state', type: 'string' },
    { name: 'items', type: { type: 'array', items: 'string' } },
  ],
};

const orders = (from, to) =>
  Array.from({ length: to - from }, (_, index) => from + index).map((id) => ({
    key: `o-${id}`,
    value: JSON.stringify({
      id,
      customer: { id: id % 40, city: 'Prague' },
      state: id % 3 ? 'paid' : 'Declined',
    }),
    headers: { try: String(id % 2) },
    partition: id % 2,
  }));

function partsOf(page) {
  const list = page.getByRole('table', { name: 'Records' });
  return {
    list,
    keys: list.locator('.records-key'),
    panel: page.getByRole('complementary', { name: 'Record' }),
    dialog: page.getByRole('dialog'),
    button: (name) => page.getByRole('button', { name, exact: true }),
  };
}

/** Returns each record's stored bytes, with its headers in their order. */
async function stored(broker, topic) {
  const { records } = await (await fetch(`${broker.url}/api/topics/${topic}/page`)).json();
  return records.map(({ key, value, headers }) => ({ key, value, headers }));
}

test('a topic follows its newest records, and pages, jumps and searches reach all the others', async ({
  page,
  open,
  review,
  broker,
  clients,
}) => {
  const { list, keys, panel, button } = partsOf(page);
  const producer = await clients.producer(HOSTILE);
  const start = Date.now() - 3_600_000;
  const send = (from, to) =>
    producer.send({
      topic: 'orders',
      messages: orders(from, to).map((each, index) => ({
        ...each,
        timestamp: String(start + 1000 * (from + index)),
      })),
    });
  await broker.createTopic('orders', { partitions: 2 });
  await open('/topics/orders');
  await expect(page.getByText('No records yet')).toBeVisible();
  await send(0, 2);
  await expect(keys).toHaveText(['o-1', 'o-0']);

  await button('Pause').click();
  await send(2, 4);
  await expect(button('2 new records')).toBeVisible();
  await expect(keys).toHaveText(['o-1', 'o-0']);
  await button('Resume').click();
  await expect(keys.first()).toHaveText('o-3');

  // The older pages continue exactly where the live page ends, also after it has skipped records.
  await send(4, 300);
  await expect(keys.first()).toHaveText('o-299');
  await expect(page.getByText(/^Skipped \d+ records$/)).toBeVisible();
  const seen = await keys.allTextContents();
  while (await button('Older').isEnabled()) {
    await button('Older').click();
    await expect.poll(async () => seen.includes((await keys.allTextContents())[0] ?? seen[0])).toBe(false);
    seen.push(...(await keys.allTextContents()));
  }
  expect(seen.toSorted()).toEqual(
    orders(0, 300)
      .map(({ key }) => key)
      .toSorted(),
  );

  await page.getByLabel('Start from').selectOption('time');
  await page.getByLabel('Time', { exact: true }).fill(new Date(start + 100_000).toISOString());
  await page.keyboard.press('Enter');
  await expect(keys.first()).toHaveText('o-100');

  // The arrow keys go on into the next page.
  await list.getByText('o-149').click();
  await expect(panel.getByRole('link', { name: HOSTILE_SHOWN })).toBeVisible();
  await page.keyboard.press('ArrowDown');
  await expect(panel.getByRole('region', { name: 'Key' })).toContainText('o-150');
  await page.keyboard.press('ArrowDown');
  await page.reload();
  await expect(panel.getByRole('region', { name: 'Key' })).toContainText('o-151');
  await review('record');
  await page.keyboard.press('Escape');
  await expect(panel).toBeHidden();

  await page.getByLabel('Partition', { exact: true }).selectOption('1');
  await page.getByLabel('Start from').selectOption('offset');
  await page.getByLabel('Offset', { exact: true }).fill('148');
  await page.keyboard.press('Enter');
  await expect(keys).toHaveText(['o-297', 'o-299']);
  await page.getByLabel('Start from').selectOption('oldest');
  await expect(keys.first()).toHaveText('o-1');

  await open('/topics/orders');
  async function search(by, text) {
    await page.getByLabel('Search by').selectOption(by);
    await page.getByLabel('Search the topic').fill(text);
    await page.keyboard.press('Enter');
  }
  await search('field', 'customer.id = 3');
  await search('text', 'declined');
  await search('header', 'try=1');
  await expect(keys).toHaveText(['o-243', 'o-123', 'o-3']);
  await expect(page.getByText('Searched all 300 offsets')).toBeVisible();
  await send(300, 400);
  await expect(keys).toHaveText(['o-363', 'o-243', 'o-123', 'o-3']);
  await review('records-search');
  await search('key', 'o-%41');
  await expect(page.getByText('No record matches')).toBeVisible();
  await button('Remove the condition o-%41').click();
  await search('key', 'o-123');
  await expect(keys).toHaveText(['o-123']);
});

test('a search shows its progress, and goes on from where it was stopped', async ({ page, open, broker }) => {
  const { keys, button } = partsOf(page);
  await broker.createTopic('orders', { partitions: 2 });
  await broker.produce('orders', orders(0, 120));
  // A real search of this topic ends at once. So the page gets a real first event as progress, and then nothing more.
  await page.addInitScript(() => {
    const realFetch = window.fetch;
    window.fetch = async (url, options) => {
      const response = await realFetch(url, options);
      if (!/search\?.*from=latest/.test(url)) return response;
      const event = (await response.text()).replace('"type":"limit"', '"type":"progress"');
      const start = (controller) => {
        controller.enqueue(new TextEncoder().encode(event));
        options.signal.addEventListener('abort', () => controller.close());
      };
      return new Response(new ReadableStream({ start }));
    };
  });
  await open('/topics/orders?text=prague&partition=0');
  await expect(page.getByRole('progressbar', { name: 'Search' })).toHaveAttribute('max', '60');
  await button('Stop').click();
  await expect(page.getByText('Stopped after 50 of 60 offsets')).toBeVisible();
  await button('Older').click();
  await expect(keys).toHaveText([18, 16, 14, 12, 10, 8, 6, 4, 2, 0].map((id) => `o-${id}`));
});

test('records are produced, edited, replayed and exported without a changed byte', async ({
  page,
  open,
  review,
  broker,
  expectedErrors,
}) => {
  const { list, keys, panel, dialog, button } = partsOf(page);
  await broker.createTopic('orders', { partitions: 2 });
  await broker.createTopic('copy', { partitions: 1 });
  await broker.registerSchema('orders-value', ORDER);
  await open('/topics/orders');
  const format = (part, name) =>
    dialog.getByRole('group', { name: `${part} format` }).getByRole('button', { name });
  const input = (name) => dialog.getByLabel(name, { exact: true });
  async function submit(name) {
    await button(name).click();
    await expect(dialog).toBeHidden();
  }

  await button('Produce').click();
  await expect(dialog.getByLabel('Value subject')).toHaveValue('orders-value');
  await input('Key').fill('=1+1');
  await input('Value').fill('{"id": 9007199254740993, "state": 7, "items": []}');
  for (const [index, name] of ['via', '1', 'via'].entries()) {
    await button('Add header').click();
    await input(`Header ${index + 1} name`).fill(name);
    await input(`Header ${index + 1} value`).fill(`f${index}`);
  }
  await input('Header 3 format').selectOption('hex');
  await dialog.getByLabel('To partition').selectOption('1');
  expectedErrors.push(/status of 400/);
  await button('Produce record').click();
  await expect(dialog.getByRole('alert')).toContainText('state');
  await review('produce');
  await input('Value').fill('{"id": 9007199254740993, "state": "paid", "items": ["kettle"]}');
  await submit('Produce record');

  await keys.first().click();
  await expect(panel.getByRole('region', { name: 'Value' })).toContainText('id: 9007199254740993');
  await expect(panel.getByRole('link', { name: 'Avro schema 1' })).toHaveAttribute('href', '/schemas?id=1');
  await button('Edit and send').click();
  await input('Value').fill((await input('Value').inputValue()).replace('paid', 'refunded'));
  await submit('Produce record');
  await expect(button('1 new record')).toBeVisible();
  await panel.getByRole('region', { name: 'Value' }).getByRole('button', { name: 'Hex' }).click();
  await expect(panel).toContainText('000000  00 00 00 00 01 82');
  await review('record-hex');
  await button('Edit and send').click();
  await format('Key', 'Hex').click();
  await input('Key').fill('ff 00');
  await dialog.getByLabel('To partition').selectOption('1');
  await submit('Produce record');
  await button('Produce').click();
  await format('Key', 'File').click();
  await input('Key file').setInputFiles({
    name: 'key',
    mimeType: 'text/plain',
    buffer: Buffer.from('a\r\nb'),
  });
  await format('Value', 'Null').click();
  await dialog.getByLabel('To partition').selectOption('1');
  await submit('Produce record');
  await button('3 new records').click();
  await expect(list.getByRole('row').nth(1)).toContainText('tombstone');

  const all = await stored(broker, 'orders');
  const headers = [
    { name: 'via', value: 'f0' },
    { name: '1', value: 'f1' },
    { name: 'via', value: { base64: '8g==' } },
  ];
  expect(all).toMatchObject([
    { key: '=1+1', headers },
    { key: '=1+1', headers },
    { key: { base64: '/wA=' }, value: all[0].value, headers },
    { key: 'a\r\nb', value: null },
  ]);
  expect((await broker.records('orders', { encoding: 'decoded' }))[1].value).toEqual({
    id: 9007199254740993n,
    state: 'refunded',
    items: ['kettle'],
  });

  for (const offset of [3, 0, 2]) await page.getByLabel(`Select record 1:${offset}`).check();
  await button('Replay').click();
  await dialog.getByLabel('Into the topic').fill('cpy');
  await button('Replay records').click();
  await expect(dialog.getByRole('alert')).toContainText('There is no topic cpy');
  await review('replay');
  await dialog.getByLabel('Into the topic').fill('copy');
  await submit('Replay records');
  expect(await stored(broker, 'copy')).toEqual([all[0], all[2], all[3]]);

  async function exported(name) {
    await button('Export').click();
    await button(name).click();
    const [download] = await Promise.all([page.waitForEvent('download'), submit('Export records')]);
    return readFileSync(await download.path(), 'utf8');
  }
  const csv = await exported('CSV');
  expect(csv).toContain(`"'=1+1","text","{""id"":9007199254740993,`);
  expect(csv).not.toContain('refunded');
  await button('Clear').click();
  const lines = await exported('JSON lines');
  const ottla = (...args) =>
    promisify(execFile)(process.execPath, [CLI, ...args, '--json', '-b', broker.brokers[0]]);
  const producing = ottla('produce', 'imported', '--partition', '0');
  producing.child.stdin.end(lines);
  await producing;
  expect(await stored(broker, 'imported')).toEqual(all);
  expect(lines).toBe((await ottla('consume', 'orders')).stdout);
});

test('transactions show what became of them, and no stale record stays after a restore or a purge', async ({
  page,
  open,
  review,
  broker,
  clients,
  expectedErrors,
}) => {
  const { list, keys, panel, button } = partsOf(page);
  const rows = list.locator('.records-value');
  await broker.createTopic('orders', { partitions: 1 });
  const empty = await broker.snapshot();
  const producer = await clients.producer('checkout', { transactionalId: 'checkout' });
  async function begin(value) {
    const transaction = await producer.transaction();
    await transaction.send({ topic: 'orders', messages: [{ key: 'o-1', value }] });
    return transaction;
  }
  await (await begin('first')).abort();
  const second = await begin('second');
  await open('/topics/orders');
  await expect(page.getByText('1 offset behind an open transaction')).toBeVisible();
  await button('Export').click();
  await expect(page.getByRole('dialog')).toContainText('This leaves out 1 offset');
  await button('Cancel').click();
  await button('Show all that the log holds').click();
  await expect(rows).toHaveText(['open transactionsecond', 'abort marker', 'abortedfirst']);
  await review('records-transactions');
  await second.commit();
  await expect(rows).toHaveText(['commit marker', 'second', 'abort marker', 'abortedfirst']);

  // After these restores the log is as long as before, and has the same id.
  await broker.restore(empty);
  await broker.produce('orders', [{ key: 'this', value: 'x' }]);
  const other = await broker.snapshot();
  await broker.restore(empty);
  await broker.produce('orders', [{ key: 'that', value: 'x' }]);
  await open('/topics/orders?record=0:0&paused=true');
  await expect(keys).toHaveText(['that']);
  await broker.restore(other);
  await expect(keys).toHaveText(['this']);
  await expect(panel).toContainText('this');

  expectedErrors.push(/status of 404/);
  await broker.purge('orders');
  await expect(page.getByText('All records have been deleted')).toBeVisible();
  await expect(panel).toContainText('its log starts at 1');
  await button('Resume').click();
  await broker.restart({ crash: true });
  await broker.produce('orders', [{ key: 'later', value: 'x' }]);
  await expect(keys).toHaveText(['later']);
  const { cursor } = await (await fetch(`${broker.url}/api/topics/orders/page`)).json();
  await (await clients.admin('admin')).deleteTopics({ topics: ['orders'] });
  await expect(page.getByText('No such topic')).toBeVisible();
  await expect(list).toBeHidden();
  await broker.produce('orders', [{ key: 'again', value: 'x' }]);
  expectedErrors.push(/status of 409/);
  await open(`/topics/orders?before=${cursor}`);
  await button('Show the newest').click();
  await expect(keys).toHaveText(['again']);
});

const onDisk = test.extend({
  // oxlint-disable-next-line no-empty-pattern
  brokerOptions: async ({}, use) => {
    const dataDir = mkdtempSync(path.join(tmpdir(), 'ottla-console-'));
    await use({ dataDir });
    rmSync(dataDir, { recursive: true });
  },
});

onDisk(
  'huge, deep, wide, undecodable and damaged records leave the page usable',
  async ({ page, open, review, broker, brokerOptions, clients, expectedErrors }) => {
    const { list, panel, dialog, button } = partsOf(page);
    const value = panel.getByRole('region', { name: 'Value' });
    await broker.createTopic('odd', { partitions: 1, config: { 'max.message.bytes': 20_000_000 } });
    await broker.registerSchema('odd-value', ORDER);
    const huge = Buffer.from(JSON.stringify(Array.from({ length: 1_400_000 }, (_, index) => index)));
    const deep = '['.repeat(100_000) + ']'.repeat(100_000);
    for (const each of ['intact', Buffer.of(0, 0, 0, 0, 1, 0xff, 0xff), HOSTILE, deep, huge])
      await broker.produce('odd', [{ value: each }]);
    const segment = path.join(brokerOptions.dataDir, 'odd-0', '00000000000000000000.log');
    writeFileSync(
      segment,
      readFileSync(segment).subarray(0, 100).toString('latin1').replace('intact', 'broken'),
      { encoding: 'latin1', flag: 'r+' },
    );

    await open('/topics/odd?record=0:4');
    await value.getByRole('button', { name: 'Show more' }).click();
    await expect(value.getByRole('listitem').nth(199)).toHaveText('199: 199');
    await value.getByRole('button', { name: 'Text' }).click();
    await button('Next part').click();
    await expect(value).toContainText('Part 2 of 616');
    await value.getByRole('button', { name: 'Tree' }).click();
    await button('Record below (↓)').click();
    await value.getByRole('button', { expanded: false }).click();
    await expect(value.getByRole('listitem')).toHaveCount(2);
    await button('Record below (↓)').click();
    await expect(value).toContainText(HOSTILE_SHOWN);
    await button('Record below (↓)').click();
    await expect(value.getByRole('status')).toContainText('does not decode');
    await review('record-undecoded');
    await button('Record below (↓)').click();
    await expect(panel).toContainText('fails its CRC');

    // The list has only the start of the huge record, and neither kind of copy may be made from that.
    await list.getByRole('link', { name: '4' }).click();
    await button('Edit and send').click();
    await button('Produce record').click();
    await expect(dialog).toBeHidden();
    await broker.createTopic('copy', { partitions: 1 });
    await button('1 new record').click();
    for (const offset of [3, 5]) await page.getByLabel(`Select record 0:${offset}`).check();
    await button('Replay').click();
    await dialog.getByLabel('Into the topic').fill('copy');
    await button('Replay records').click();
    expectedErrors.push(/status of 4\d\d/);
    await expect(dialog.getByRole('alert')).toContainText(/stopped after 1 record.*MESSAGE_TOO_LARGE/);
    const configEntries = [{ name: 'max.message.bytes', value: '20000000' }];
    await (
      await clients.admin('admin')
    ).alterConfigs({ resources: [{ type: 2, name: 'copy', configEntries }] });
    await button('Replay records').click();
    await expect(page.getByText('Replayed 2 records into copy.')).toBeVisible();
    const [first, copy, ...others] = await broker.records('copy', { encoding: 'buffer' });
    expect([first.value.length, others]).toEqual([deep.length, []]);
    expect(copy.value.equals(huge)).toBe(true);
  },
);
