import { messageOf, systemErrorCode, UserError } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import { KafkaError, MalformedError } from '../protocol/errors.ts';
import { DamagedFileError } from './damage.ts';

/**
 * Logs a disk failure or damaged data, and returns the error for the client. Any other error is a bug, and is rethrown.
 */
export function storageError(error: unknown, directory: string, logger: Logger): KafkaError {
  const isDamage = error instanceof DamagedFileError || error instanceof MalformedError;
  const code = systemErrorCode(error);
  if (!isDamage && code === undefined) throw error;
  logger.error(
    { directory, problem: messageOf(error) },
    isDamage ? 'A log is damaged' : 'A file operation failed',
  );
  return isDamage
    ? new KafkaError('CORRUPT_MESSAGE', "The stored records are damaged; see the broker's log.", {
        cause: error,
      })
    : new KafkaError('KAFKA_STORAGE_ERROR', `The broker's disk failed with ${code}.`, { cause: error });
}

export class OfflineError extends KafkaError {
  constructor() {
    super('KAFKA_STORAGE_ERROR', 'The log directory is offline, because its disk has failed.');
  }
}

/** A shutdown has left logs that the next start must recover. The code that creates this error has logged its cause. */
export class UncleanStopError extends UserError {
  constructor(cause: unknown) {
    const problem = messageOf(cause).replace(/\.$/, '');
    super(
      'OTTLA_UNCLEAN_STOP',
      `The stop was not clean (${problem}); check the disk and its free space, and the next start will recover the logs.`,
      { cause },
    );
  }
}
