import { ExplainedError } from '../protocol/errors.ts';
import type { StorageContext } from './context.ts';

const MIB = 1024 ** 2;

/**
 * Refuses a producer's batch if an in-memory broker has no room for it, with the same error code as a full disk. Other
 * writes are never refused, so that consumers can still commit offsets, transactions can end, and a topic can be
 * deleted to free memory.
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
