import fs from 'node:fs';
import { constants, hostname } from 'node:os';
import { dirname } from 'node:path';
import { tryAddonFile } from './addon.ts';
import { realClock } from './clock.ts';
import { type Deno, denoTryLock } from './deno-lock.ts';
import type { DiskLock } from './disk.ts';
import { systemErrorCode, UserError } from './errors.ts';

/**
 * Takes the OS's lock on an open file, or throws the system's error without waiting. This lock and the lock that
 * Kafka's JVM takes exclude each other. Returns a function that must be called when the file is closed.
 */
export type TryLock = (fd: number, path: string) => () => void;

/** The errors for a lock that is held. POSIX allows EACCES in place of EAGAIN, and Windows reports EBUSY. */
const HELD_CODES = new Set<unknown>(['EAGAIN', 'EACCES', 'EBUSY']);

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
  const { Deno: deno } = globalThis as { Deno?: Deno };
  if (deno && process.versions.deno) return denoTryLock(deno);
  const path = `prebuilds/${process.platform}-${process.arch}/fs-native-extensions.node`;
  const addon = tryAddonFile('fs-native-extensions', path) as LockAddon | undefined;
  if (!addon) return null;
  return (fd) => {
    addon.tryLock(fd, 0, 0, true);
    // Closing the descriptor releases the addon's lock.
    return () => {};
  };
}

/**
 * Explains a lock that the file system refused, as NFS does without its lock service. Kafka does not start there
 * either. Without a lock, a broker on another machine could write to the same logs.
 */
function cannotLockError(path: string, error: unknown): UserError {
  const { code } = error as { code?: unknown };
  // libuv has no name for some errors, such as ENOLCK, and gives their number.
  const errno = Number(/^Unknown system error -(\d+)$/.exec(String(code))?.[1]);
  const name = Object.entries(constants.errno).find(([, each]) => each === errno)?.[0];
  const reason = name ?? String(code);
  return new UserError(
    'OTTLA_BAD_DIRECTORY',
    `The file system of ${dirname(path)} cannot lock files (${reason}), and only a lock keeps a second broker out; choose a data directory on a local disk or a Docker volume, turn on locking for that mount, or only read this one with --from.`,
    { cause: error },
  );
}

/** Returns what `tryLock` returns, or undefined if another broker holds the lock. */
function takeLock(tryLock: TryLock, fd: number, path: string): (() => void) | undefined {
  try {
    return tryLock(fd, path);
  } catch (error) {
    const { code } = error as { code?: unknown };
    if (HELD_CODES.has(code)) return undefined;
    // An error without a code comes from the runtime, such as a permission that Deno was not given.
    throw code === undefined ? error : cannotLockError(path, error);
  }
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
  let unlock: (() => void) | undefined;
  const close = (): void => {
    unlock?.();
    fs.closeSync(fd);
  };
  let isHeld = false;
  try {
    if (tryLock) unlock = takeLock(tryLock, fd, path);
    // The previous holder deletes the file when it unlocks, and a lock on a deleted file keeps nobody out.
    isHeld = (tryLock ? unlock !== undefined : tryClaim(fd)) && fs.fstatSync(fd).nlink > 0;
  } catch (error) {
    // Windows refuses to read a file that another broker has locked.
    if (systemErrorCode(error) !== 'EBUSY') throw error;
  } finally {
    if (!isHeld) close();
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
        close();
      }
    },
  };
}
