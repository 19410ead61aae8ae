import { expect, test } from 'vitest';
import { consumerSummary, latencySummary, producerSummary } from '../../bench/tool-output.ts';
import { parseCpuTime } from '../../bench/usage.ts';

const LATENCIES = '1.00 ms avg latency, 9.00 ms max latency, 1 ms 50th, 2 ms 95th, 3 ms 99th, 4 ms 99.9th.';
const PROGRESS = '300 records sent, 60.0 records/sec (0.01 MB/sec), 1.0 ms avg latency, 9.0 ms max latency.';
const HEADER =
  'start.time, end.time, data.consumed.in.MB, MB.sec, data.consumed.in.nMsg, nMsg.sec, ' +
  'rebalance.time.ms, fetch.time.ms, fetch.MB.sec, fetch.nMsg.sec';

test("a producer's count is that of the whole run, and its rate that after the warm-up", () => {
  const output = [
    PROGRESS,
    `1000 records sent, 100.000000 records/sec (0.01 MB/sec), ${LATENCIES}`,
    `800 steady state records sent, 160.500000 records/sec (0.02 MB/sec), ${LATENCIES}`,
  ].join('\n');
  expect(producerSummary(output)).toEqual({ records: 1000, recordsPerSecond: 160.5 });
});

test("a consumer's rate leaves out the time that it took to join", () => {
  const values = 'start, end, 2.0000, 0.5000, 2048, 512.0000, 3000, 1000, 2.0000, 2048.0000';
  expect(consumerSummary(`${HEADER}\n${values}\n`)).toEqual({
    records: 2048,
    valueBytes: 2 ** 21,
    recordsPerSecond: 2048,
  });
});

test('a latency is read from the summary, and not from the samples before it', () => {
  const output = '0\t95.2\n1000\t0.7\nAvg latency: 0.6125 ms\nPercentiles: 50th = 0, 99th = 3, 99.9th = 7\n';
  expect(latencySummary(output)).toEqual({ meanMs: 0.6125, p99Ms: 3 });
  expect(() => latencySummary('0\t95.2\n')).toThrow('printed no summary');
});

test('output without a summary is an error, and never a figure', () => {
  expect(() => producerSummary(PROGRESS)).toThrow('printed no summary');
  expect(() => consumerSummary(`${HEADER}\n`)).toThrow('printed no summary');
  expect(() => consumerSummary('')).toThrow('printed no summary');
});

test('CPU time is read with or without hours', () => {
  expect(parseCpuTime('2:03.25')).toBe(123.25);
  expect(parseCpuTime('01:00:05')).toBe(3605);
});
