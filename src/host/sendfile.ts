import { once, tryAddon } from './addon.ts';

/** Copies a range of a file to a socket inside the kernel (zero-copy). Returns the number of bytes sent, or -1. */
export type Sendfile = (socketFd: number, fileFd: number, position: number, length: number) => number;

interface Koffi {
  load(path: null): { func(declaration: string): (...args: unknown[]) => number | bigint };
}

/** Returns undefined if koffi does not load, or outside 64-bit Linux, where the system call takes other arguments. */
export const loadSendfile = once((): Sendfile | undefined => {
  if (process.platform !== 'linux' || !process.arch.endsWith('64')) return undefined;
  try {
    const call = (tryAddon('koffi') as Koffi | undefined)
      ?.load(null)
      .func('long sendfile(int, int, void *, size_t)');
    const offset = new BigInt64Array(1);
    return (
      call &&
      ((socketFd, fileFd, position, length) => {
        offset[0] = BigInt(position);
        return Number(call(socketFd, fileFd, offset, length));
      })
    );
  } catch {
    return undefined;
  }
});
