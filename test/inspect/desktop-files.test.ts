/** macOS and Windows leave files of their own in a data directory that a user has looked at or copied. */
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startBroker } from '../../src/index.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { ottla } from '../cli/support.ts';
import { brokerOn } from '../support/broker.ts';
import { batchOf, tempDir } from '../support/fixtures.ts';
import { stoppedDirectory } from './verify-support.ts';

const NAMES = [
  '.DS_Store',
  'Thumbs.db',
  'desktop.ini',
  'Desktop.ini',
  '._orders-0',
  '._00000000000000000000.log',
  '._00000000000000000000.log.deleted',
  '._00000000000000000000.log.damaged',
];

/** Adds the files to the directory and to each of its subdirectories. */
function litter(root: string): void {
  const inner = realDisk.list(root).flatMap(({ name, isDirectory }) => (isDirectory ? join(root, name) : []));
  for (const directory of [root, ...inner])
    for (const name of NAMES) fs.writeFileSync(join(directory, name), '\0\0\0\x01Bud1');
}

test('dump and verify say the same with these files as without them', async () => {
  const directory = await stoppedDirectory();
  const dump = () => ottla(['dump', directory.root]).ended;
  const [dumped, verified] = [await dump(), directory.verify()];
  litter(directory.root);
  expect(dumped).toMatchObject({ code: 0, stderr: '' });
  expect(await dump()).toEqual(dumped);
  expect(directory.verify()).toEqual(verified);
});

test("dump passes over those that a shell's * names", async () => {
  const cwd = tempDir();
  litter(cwd);
  const { code, stderr } = await ottla(['dump', ...NAMES], { cwd }).ended;
  expect(code).toBe(0);
  expect(stderr.match(/skipped, since macOS or Windows put it there/g)).toHaveLength(NAMES.length);
});

test('a broker starts among them without a warning, also in a partition whose creation was interrupted', async () => {
  const { root } = await stoppedDirectory();
  fs.rmSync(join(root, 'idle-0'), { recursive: true });
  fs.mkdirSync(join(root, 'idle-0'));
  litter(root);
  const { client, lines } = await brokerOn({ disk: realDisk, dataDir: root });
  expect(await client.values('orders')).toHaveLength(30);
  expect((await client.produce('idle', batchOf(['a']))).errorCode).toBe(0);
  expect(lines).toEqual([]);
});

test('a snapshot leaves them out, and can be saved to a folder that holds nothing else', async () => {
  const [{ root }, target] = [await stoppedDirectory(), tempDir()];
  litter(root);
  litter(target);
  await using broker = await startBroker({ from: root });
  await (await broker.snapshot()).save(target);
  const saved = fs.readdirSync(join(target, 'orders-0'));
  expect(saved).toContain('00000000000000000000.log');
  expect(saved.filter((name) => NAMES.includes(name))).toEqual([]);
});

test('a topic whose name starts like one of them is kept', async () => {
  const dataDir = tempDir();
  const first = await brokerOn({ disk: realDisk, dataDir, topics: { '._odd': {} } });
  await first.client.produce('._odd', batchOf(['a']));
  await first.broker.close();
  expect(await (await brokerOn({ disk: realDisk, dataDir })).client.values('._odd')).toEqual(['a']);
});
