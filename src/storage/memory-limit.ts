import { ExplainedError } from '../protocol/errors.ts';
import type { StorageContext } from './context.ts';

const MIB = 1024 ** 2;

/**
 * Refuses a producer's batch that a broker in memory has no room for, with the error that a full disk gives. Nothing
 * else is refused, so that consumers can still commit, transactions can end, and a topic can be deleted to make room.
 */
export function checkMemoryLimit({ disk }: StorageContext, batchBytes: number): void {
  const memoryLimit = disk.memoryLimit?.();
  if (!memoryLimit || memoryLimit.heldBytes + batchBytes <= memoryLimit.maxBytes) return;
  const { maxBytes } = memoryLimit;
  const limit = maxBytes % MIB === 0 ? `${maxBytes / MIB} MiB` : `${maxBytes} bytes`;
  throw new ExplainedError(
    'KAFKA_STORAGE_ERROR',
    `The broker keeps its records in memory, and has reached its limit of ${limit}; delete a topic, raise --max-memory or maxMemoryBytes, or use a data directory.`,
  );
}
