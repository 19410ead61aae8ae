import { UserError } from '../host/errors.ts';

export function badSetting(message: string): UserError {
  return new UserError('OTTLA_BAD_SETTING', message);
}

/** For what is legal in Kafka, and would be unsafe or misleading to ignore. */
export function unsupportedSetting(message: string): UserError {
  return new UserError('OTTLA_UNSUPPORTED_SETTING', message);
}
