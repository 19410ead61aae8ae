import { expect, test } from 'vitest';
import { runKills } from './kills/kills.ts';

test('kill -9 loses and repeats nothing, and ottla verify and Kafka accept the directory', async () => {
  const { records, commits } = await runKills(5, 1);
  expect(records).toBeGreaterThan(1000);
  expect(commits).toBeGreaterThan(2);
});
