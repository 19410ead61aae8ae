import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lockFile } from '../../src/host/file-lock.ts';
import { tempDir } from '../support/fixtures.ts';

test("without the addon a live holder keeps others out, and a dead one's claim is taken over", () => {
  const path = join(tempDir(), '.lock');
  const lock = lockFile(path, null);
  const claim = readFileSync(path, 'utf8');
  expect(lockFile(path, null)).toBeUndefined();
  lock.release();

  const deadPid = spawnSync(process.execPath, ['-e', '']).pid;
  writeFileSync(path, claim.replace(/^\d+/, String(deadPid)).replace(/\d*$/, ''));
  const next = lockFile(path, null);
  expect(readFileSync(path, 'utf8')).toBe(claim);
  next.release();
});
