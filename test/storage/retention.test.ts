import { expect, test } from 'vitest';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { brokerOn } from '../support/broker.ts';
import { batchOf, elapse } from '../support/fixtures.ts';
import { partitionDirectory } from './open-log.ts';

const BATCH_BYTES = batchOf(['a']).sizeBytes;

test.each([
  ['time stops at the first young segment', { retentionMs: 50 }, [10, 60, 20, 30], [1, 2, 3]],
  ['time keeps a segment that is exactly as old', { retentionMs: 50 }, [49, 50, 51], [1, 2]],
  ['time takes the active segment too', { retentionMs: 50 }, [10, 20], [2]],
  ['size leaves at least that much', { retentionBytes: 2 * BATCH_BYTES - 1 }, [99, 99, 99, 99], [2, 3]],
  ['size 0 leaves nothing', { retentionBytes: 0 }, [99, 99], [2]],
  [
    'time goes on where size stopped',
    { retentionBytes: 3 * BATCH_BYTES, retentionMs: 50 },
    [99, 10, 99, 99],
    [2, 3],
  ],
  [
    'a policy without delete does nothing',
    { retentionMs: 1, retentionBytes: 0, cleanupPolicy: ['compact'] },
    [1, 2],
    [0, 1],
  ],
])('retention by %s', (_, settings, timestamps, left) => {
  const files = partitionDirectory({ segmentBytes: BATCH_BYTES, retentionMs: -1, ...settings });
  const log = files.open();
  for (const timestamp of timestamps) log.append(batchOf(['a'], { timestamp }), 0);
  log.applyRetention(log.endOffset, 100);
  while (log.deleteSegmentBeforeStart());
  expect([files.offsetsOf('log'), log.startOffset, log.endOffset]).toEqual([
    left,
    left[0],
    timestamps.length,
  ]);
});

test("records without a time age by their file's, and nothing above the high watermark goes", () => {
  const files = partitionDirectory({ segmentBytes: BATCH_BYTES, retentionMs: 50 });
  const log = files.open();
  for (let count = 0; count < 2; count++) log.append(batchOf(['a'], { timestamp: -1 }), 0);
  const startAfter = (ms, highWatermark) => (
    log.applyRetention(highWatermark, files.clock.nowMs() + ms),
    log.startOffset
  );
  expect([startAfter(50, 2), startAfter(51, 1)]).toEqual([0, 1]);
});

test('a running broker expires old records and idle producers by itself', async () => {
  const clock = new ManualClock();
  const overrides = {
    'log.retention.ms': 1000,
    'producer.id.expiration.ms': 1000,
    'connections.max.idle.ms': -1,
  };
  const { client } = await brokerOn({ clock, overrides, topics: { t: {} } });
  const send = (baseSequence) =>
    client.produce(
      't',
      batchOf(['a'], { timestamp: clock.nowMs(), producerId: 1n, producerEpoch: 0, baseSequence }),
    );
  await send(0);
  await elapse(clock, 300_000);
  expect([(await client.fetch('t', 0)).errorCode, (await send(5)).errorCode]).toEqual([1, 45]);
  await elapse(clock, 300_000);
  expect(await send(5)).toMatchObject({ errorCode: 0, baseOffset: 1n, logStartOffset: 1n });
});
