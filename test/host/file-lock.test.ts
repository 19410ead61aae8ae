import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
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

/** The addon's errors have a code, and nothing else of a system error. */
const failingWith = (code) => () => {
  throw Object.assign(new Error(code), { code });
};

test.each([
  [`Unknown system error -${constants.errno.ENOLCK}`, 'ENOLCK'],
  ['ENOTSUP', 'ENOTSUP'],
  ['ENOSYS', 'ENOSYS'],
  ['EINVAL', 'EINVAL'],
])('a file system that answers a lock with "%s" is refused with the fix', (code, name) => {
  expect(() => lockFile(join(tempDir(), '.lock'), failingWith(code))).toThrow(
    expect.objectContaining({
      code: 'OTTLA_BAD_DIRECTORY',
      message: expect.stringMatching(`cannot lock files .${name}.*local disk`),
    }),
  );
});

test.each(['EAGAIN', 'EACCES', 'EBUSY'])('%s means that another broker holds the lock', (code) => {
  expect(lockFile(join(tempDir(), '.lock'), failingWith(code))).toBeUndefined();
});
