import { isOutOfDescriptors } from './errors.ts';

/** Node's thread pool runs only this many file operations at once, and each running task may hold a file descriptor. */
const WIDTH = 4;

/**
 * Runs every task, a few at a time. After all have ended, it throws the first failure. A shortage of file descriptors
 * is thrown only if there is no other failure.
 */
export async function inParallel(tasks: readonly (() => Promise<void>)[]): Promise<void> {
  const queue = tasks.values();
  const failures: unknown[] = [];
  const work = async (): Promise<void> => {
    for (const task of queue) await task().catch((error: unknown) => failures.push(error));
  };
  await Promise.all(Array.from({ length: Math.min(WIDTH, tasks.length) }, work));
  if (failures.length > 0) throw failures.find((error) => !isOutOfDescriptors(error)) ?? failures[0];
}
