/**
 * Takes the lock of a data directory under Deno. The lock addon needs libuv, which Deno lacks, and calling it there
 * ends the process. This file takes the same kind of lock as the addon, so that Deno, Node and Kafka exclude each
 * other. It opens the file again by its path, because not every version of Deno gives out the OS's descriptors.
 */
import { constants } from 'node:fs';
import { getSystemErrorName } from 'node:util';
import { systemError } from './errors.ts';

interface Libc {
  open(path: Buffer, flags: number): number;
  fcntl(fd: number, command: number, argument: Buffer): number;
  close(fd: number): number;
  __errno_location(): unknown;
}

export interface Deno {
  openSync(
    path: string,
    options: { write: true },
  ): { tryLockSync(isExclusive: boolean): boolean; close(): void };
  dlopen(name: string, symbols: Record<keyof Libc, object>): { symbols: Libc; close(): void };
  UnsafePointerView: new (pointer: unknown) => { getInt32(): number };
}

/** These values are the same on x64 and arm64, which are the Linux platforms that Deno has. */
const O_CLOEXEC = 0o2_000_000;
const F_OFD_SETLK = 37;
const F_WRLCK = 1;
const FLOCK_STRUCT_BYTES = 32;

/** Deno's own lock is `flock`, which on Linux does not exclude the `fcntl` locks of Java and of the addon. */
function tryFcntlLock(deno: Deno, path: string): () => void {
  const library = deno.dlopen('libc.so.6', {
    open: { parameters: ['buffer', 'i32'], result: 'i32' },
    fcntl: { parameters: ['i32', 'i32', 'buffer'], result: 'i32' },
    close: { parameters: ['i32'], result: 'i32' },
    __errno_location: { parameters: [], result: 'pointer' },
  });
  const libc = library.symbols;
  const errno = new deno.UnsafePointerView(libc['__errno_location']());
  // The first field of `struct flock` is the lock's type. Zeros in the other fields select the whole file.
  const wholeFile = Buffer.alloc(FLOCK_STRUCT_BYTES);
  wholeFile.writeInt16LE(F_WRLCK);
  const fd = libc.open(Buffer.from(`${path}\0`), constants.O_RDWR | O_CLOEXEC);
  const unlock = (): void => {
    if (fd >= 0) libc.close(fd);
    library.close();
  };
  if (fd >= 0 && libc.fcntl(fd, F_OFD_SETLK, wholeFile) === 0) return unlock;
  const code = getSystemErrorName(-errno.getInt32());
  unlock();
  throw systemError(code, 'fcntl', path);
}

/** On macOS and Windows, Deno's own lock makes the same system call as the addon. */
function tryOwnLock(deno: Deno, path: string): () => void {
  const file = deno.openSync(path, { write: true });
  try {
    if (file.tryLockSync(true)) return () => file.close();
    throw systemError('EAGAIN', 'flock', path);
  } catch (error) {
    file.close();
    throw error;
  }
}

export function denoTryLock(deno: Deno): (fd: number, path: string) => () => void {
  return (_fd, path) => (process.platform === 'linux' ? tryFcntlLock : tryOwnLock)(deno, path);
}
