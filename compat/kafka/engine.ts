import { messageOf } from '../../src/host/errors.ts';

/** Rejects with the reason if Testcontainers finds no container engine. */
export async function requireEngine(): Promise<void> {
  if (process.platform === 'win32') throw new Error('Windows paths cannot be mounted under their own names');
  // Testcontainers takes a while to load, so a run from jars does not import it.
  const { getContainerRuntimeClient } = await import('testcontainers');
  await getContainerRuntimeClient();
}

/** Returns undefined if a container engine answers, and otherwise the reason for a test to skip. */
export function whyNoEngine(): Promise<string | undefined> {
  return requireEngine().then(
    () => undefined,
    (error: unknown) => `No container engine answers: ${messageOf(error)}`,
  );
}
