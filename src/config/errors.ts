import { UserError } from '../host/errors.ts';

export function badSetting(message: string): UserError {
  return new UserError('OTTLA_BAD_SETTING', message);
}

/**
 * Creates the error for a setting that is valid in Kafka, that Ottla lacks, and that would be unsafe or misleading to
 * ignore.
 */
export function unsupportedSetting(message: string): UserError {
  return new UserError('OTTLA_UNSUPPORTED_SETTING', message);
}
