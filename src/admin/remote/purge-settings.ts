/**
 * The settings under which a compacted topic is purged over the wire.
 *
 * Kafka refuses DeleteRecords unless `cleanup.policy` has `delete`. So a purge adds `delete` for a moment, and raises the
 * retention limits so far that the topic still behaves as a compacted one. The process may be killed in that moment, and
 * the topic is the only place where the next purge, on any machine, can find the original settings. So each raised limit
 * spells them out in its 19 digits:
 *
 *     77 P S VVVVVVVVVVVVVVV
 *        │ │ └ the limit's original value, without its sign
 *        │ └ 0 if the topic took the limit from the broker, 1 if its own was 0 or more, and 2 if its own was negative
 *        └ 1 if the topic had its own `cleanup.policy`, and 0 if it took the broker's
 */
import type { TopicDescription } from '../topics.ts';
import type { SettingChanges } from './alter-topic.ts';

type OwnSettings = TopicDescription['config'];

const POLICY = 'cleanup.policy';
const PURGEABLE_POLICY = 'compact,delete';
const LIMITS = ['retention.ms', 'retention.bytes'];
const RAISED_LIMIT = /^77([01])([012])(\d{15})$/;
const VALUE_DIGITS = 15;

/** Returns the changes that let DeleteRecords empty a topic that is only compacted, and has these settings. */
export function purgeableSettings(own: OwnSettings): SettingChanges {
  const changes = new Map([[POLICY, PURGEABLE_POLICY]]);
  for (const name of LIMITS) {
    const value = own[name] ? BigInt(own[name]) : undefined;
    const digits = `${value ?? 0}`.replace('-', '');
    // A value with more digits is no limit in practice, so it stays.
    if (digits.length > VALUE_DIGITS) continue;
    const sign = value === undefined ? 0 : value < 0n ? 2 : 1;
    changes.set(name, `77${POLICY in own ? 1 : 0}${sign}${digits.padStart(VALUE_DIGITS, '0')}`);
  }
  return changes;
}

/**
 * Returns the changes that undo an unfinished purge's. There are none for any other topic, and none for a setting that
 * somebody has changed since.
 */
export function originalSettings(own: OwnSettings): SettingChanges {
  const changes = new Map<string, string | null>();
  for (const name of LIMITS) {
    const [, hadOwnPolicy, sign, digits] = RAISED_LIMIT.exec(own[name] ?? '') ?? [];
    if (digits === undefined) continue;
    if (own[POLICY] === PURGEABLE_POLICY) changes.set(POLICY, hadOwnPolicy === '1' ? 'compact' : null);
    changes.set(name, sign === '0' ? null : `${sign === '2' ? '-' : ''}${BigInt(digits)}`);
  }
  return changes;
}
