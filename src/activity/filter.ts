import { optional, readOptionsArgument, wholeNumber } from '../config/argument-checks.ts';
import type { ActivityFilter } from './types.ts';

/** Checks the argument of the kit's `activity()`. Throws UserError. */
export function parseActivityFilter(given: unknown): ActivityFilter {
  const fields = readOptionsArgument('activity', given, [
    'topic',
    'group',
    'clientId',
    'errorsOnly',
    'limit',
    'afterId',
  ]);
  return {
    topic: optional('The topic option', fields.topic, 'string'),
    group: optional('The group option', fields.group, 'string'),
    clientId: optional('The clientId option', fields.clientId, 'string'),
    errorsOnly: optional('The errorsOnly option', fields.errorsOnly, 'boolean'),
    limit: fields.limit === Infinity ? undefined : wholeNumber('The limit option', fields.limit, 0),
    afterId: wholeNumber('The afterId option', fields.afterId, 0),
  };
}
