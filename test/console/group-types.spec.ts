import { once } from 'node:events';
import { connect } from 'node:net';
import { encodeRequest } from '../../src/protocol/frames.ts';
import { StreamsGroupHeartbeat } from '../../src/protocol/messages/streams-group-heartbeat.ts';
import { expect, test } from './support.ts';

/** No session or lock ends during a test, however slow the machine is. */
const LONG_TIMEOUTS = Object.fromEntries(
  [
    'streams.session.timeout',
    'streams.max.session.timeout',
    'share.record.lock.duration',
    'share.max.record.lock.duration',
  ].map((name) => [`group.${name}.ms`, 600_000]),
);

test.use({ brokerOptions: { topics: { jobs: 1 }, config: LONG_TIMEOUTS } });

test('a share group shows its start offset and its records in flight, and is reset', async ({
  page,
  open,
  review,
  broker,
}) => {
  await broker.produce(
    'jobs',
    Array.from({ length: 5 }, () => ({ value: 'job' })),
  );
  const config = { 'share.auto.offset.reset': 'earliest' };
  const member = await broker.shareConsumer('workers', { topics: ['jobs'], config });
  const records = await member.take({ count: 4 });
  await member.accept([records[0], records[3]]);
  await member.release([records[2]]);

  await open('/');
  await page.getByRole('link', { name: /workers.*share, 1 member/ }).click();
  const partition = page
    .getByRole('table', { name: 'Partitions' })
    .getByRole('row')
    .nth(1)
    .locator('.number');
  // The partition, its members, the start offset, the locked records, the end and the lag.
  await expect(partition).toHaveText(['0', '1', '1', '1', '5', '3']);
  await expect(page.getByRole('table', { name: 'In flight' }).locator('tbody tr')).toContainText([
    /^jobs-01acquired.*1 of 5$/,
    'jobs-02available1 of 5',
    'jobs-03acknowledged1 of 5',
  ]);
  await review('share-group');

  await member.close();
  await page.getByRole('button', { name: 'Reset offsets' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Reset offsets' }).click();
  await expect(partition).toHaveText(['0', '0', '0', '0', '5', '5']);
});

test('a Streams group shows why it is not ready, and then its subtopologies and tasks', async ({
  page,
  open,
  review,
  broker,
}) => {
  // No Node client has the Streams protocol, so the member writes its own heartbeats.
  const [host, port] = broker.brokers[0].split(':');
  const socket = connect(Number(port), host).on('error', () => {});
  const subtopologies = [
    { subtopologyId: '0', sourceTopics: ['words'], stateChangelogTopics: [{ name: 'app-counts-changelog' }] },
  ];
  async function join() {
    const tasks = { activeTasks: [], standbyTasks: [], warmupTasks: [] };
    const request = {
      groupId: 'app',
      memberId: 'thread',
      processId: 'one',
      rebalanceTimeoutMs: 60_000,
      topology: { subtopologies },
      ...tasks,
    };
    socket.write(
      encodeRequest(StreamsGroupHeartbeat, { version: 0, correlationId: 1, clientId: 'counter' }, request),
    );
    await once(socket, 'data');
  }
  // A group's coordinator exists once a group has been used.
  await (await broker.shareConsumer('other', { topics: ['jobs'] })).close();
  await join();
  await open('/groups');
  await expect(page.getByRole('row', { name: 'app' })).toContainText(/NotReady.*streams/);
  await page.getByRole('link', { name: 'app' }).click();
  await expect(page.getByText('Source topics words are missing')).toBeVisible();

  await broker.createTopic('words', { partitions: 2 });
  // The first heartbeat creates the changelog, and the second gets the tasks.
  await join();
  await join();
  await expect(page.getByRole('table', { name: 'Members' }).locator('tbody')).toContainText(
    'counter0_00_1none',
  );
  await expect(page.getByRole('table', { name: 'Subtopologies' }).locator('tbody')).toHaveText(
    '0wordsnoneapp-counts-changelog',
  );
  await expect(page.getByText('are missing')).toBeHidden();
  await review('streams-group');
  socket.destroy();
});
