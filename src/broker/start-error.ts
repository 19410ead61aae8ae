import { messageOf, systemErrorCode, UserError } from '../host/errors.ts';
import { isUnreachable } from '../network/channel.ts';
import { KafkaError, MalformedError } from '../protocol/errors.ts';

const ACCESS_FIX = 'give this user access there, or choose another data directory; --from needs only to read';

const FIXES_BY_ERROR_CODE: Record<string, string> = {
  EACCES: ACCESS_FIX,
  EPERM: ACCESS_FIX,
  EROFS: 'choose a data directory that can be written, or only read this one with --from',
  ENOSPC: 'free some space, or choose another data directory',
  EDQUOT: 'free some space, or choose another data directory',
  ESTALE: 'stop the broker that uses it, or copy it first',
  EMFILE: 'raise the limit on open files (ulimit -n)',
};

/**
 * Turns a failure of the start into a one-line UserError that names the fix, if the cause is the disk, its content or
 * an unreachable controller. Any other error is a bug, and is returned unchanged with its stack.
 */
export function startError(error: unknown): unknown {
  const cause = error instanceof KafkaError ? (error.cause ?? error) : error;
  if (cause instanceof UserError) return cause;
  if (isUnreachable(cause)) {
    const message = `The start lost its controller (${cause.message.replace(/\.$/, '')}); start again once that runs.`;
    return new UserError('OTTLA_NO_CONTROLLER', message);
  }
  const code = systemErrorCode(cause);
  if (code === undefined && !(cause instanceof MalformedError) && !(cause instanceof KafkaError))
    return error;
  const fix =
    (code && FIXES_BY_ERROR_CODE[code]) ?? 'check the data directory and its free space, or choose another';
  return new UserError(
    'OTTLA_BAD_DIRECTORY',
    `Cannot use the data directory (${messageOf(cause)}); ${fix}.`,
    { cause },
  );
}
