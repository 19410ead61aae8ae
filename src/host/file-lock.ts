import fs from 'node:fs';
import { hostname } from 'node:os';
import { tryAddonFile } from './addon.ts';
import { realClock } from './clock.ts';
import type { DiskLock } from './disk.ts';
import { systemErrorCode } from './errors.ts';

/** Tries to take the OS's lock on an open file. This lock and the lock that Kafka's JVM takes exclude each other. */
export type TryLock = (fd: number) => boolean;

/**
 * A successful check that the lock is still held is reused for this long, which saves a busy broker one `stat` per
 * write. No other broker can take over a directory this quickly.
 */
const LOCK_CHECK_CACHE_MS = 1;

interface LockAddon {
  tryLock(fd: number, offset: number, length: number, isExclusive: boolean): void;
}

/**
 * Loads the addon's binary directly. The pinned package's own loader reads 25 files to find it, which would take a
 * tenth of the start-up time.
 */
function nativeTryLock(): TryLock | null {
  const path = `prebuilds/${process.platform}-${process.arch}/fs-native-extensions.node`;
  const addon = tryAddonFile('fs-native-extensions', path) as LockAddon | undefined;
  if (!addon) return null;
  return (fd) => {
    try {
      addon.tryLock(fd, 0, 0, true);
      return true;
    } catch (error) {
      if ((error as { code?: unknown }).code === 'EAGAIN') return false;
      throw error;
    }
  };
}

/**
 * Returns a process's start time, or '' if the OS does not report it. In a container every run has the same pid, and
 * the start time tells the runs apart.
 */
function processStartTime(pid: number): string {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, 'latin1');
    return stat.slice(stat.lastIndexOf(')')).split(' ')[20] ?? '';
  } catch {
    return '';
  }
}

const formatClaim = (pid: number): string => `${pid} ${hostname()} ${processStartTime(pid)}`;

function isClaimLive(claim: string): boolean {
  const pid = parseInt(claim);
  if (!(pid > 0) || claim !== formatClaim(pid)) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemErrorCode(error) === 'EPERM';
  }
}

/**
 * The fallback for platforms where the addon has no build, such as Alpine: the lock file names the process that holds
 * it. This keeps out another Ottla, but not Kafka.
 */
function tryClaim(fd: number): boolean {
  if (isClaimLive(fs.readFileSync(fd, 'utf8'))) return false;
  fs.ftruncateSync(fd, 0);
  fs.writeSync(fd, formatClaim(process.pid), 0);
  return true;
}

/**
 * Returns the file's device and inode, or undefined if the path leads to no file. While a file is open, no other file
 * can get its inode.
 */
function identityOf(path: string): string | undefined {
  try {
    const { dev, ino } = fs.statSync(path, { bigint: true });
    return `${dev} ${ino}`;
  } catch {
    return undefined;
  }
}

/** Locks the file, and creates it if needed. Returns undefined if another broker holds the lock. */
export function lockFile(path: string, tryLock: TryLock | null = nativeTryLock()): DiskLock | undefined {
  const fd = fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_CREAT);
  let isHeld = false;
  try {
    // The previous holder deletes the file when it unlocks, and a lock on a deleted file keeps nobody out.
    isHeld = (tryLock ?? tryClaim)(fd) && fs.fstatSync(fd).nlink > 0;
  } catch (error) {
    // Windows reports a held lock as an error.
    if ((error as { code?: unknown }).code !== 'EBUSY') throw error;
  } finally {
    if (!isHeld) fs.closeSync(fd);
  }
  if (!isHeld) return undefined;
  const identity = identityOf(path);
  let trustedUntilMs = 0;
  return {
    isHeld(): boolean {
      const nowMs = realClock.monotonicMs();
      if (nowMs < trustedUntilMs) return true;
      if (identityOf(path) !== identity) return false;
      trustedUntilMs = nowMs + LOCK_CHECK_CACHE_MS;
      return true;
    },
    release(keepsFile = false): void {
      try {
        if (!keepsFile && identityOf(path) === identity) fs.rmSync(path, { force: true });
        else if (!tryLock) fs.ftruncateSync(fd, 0);
      } finally {
        fs.closeSync(fd);
      }
    },
  };
}
