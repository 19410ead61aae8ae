/** Says where a setting belongs, if a user has given it to a broker, a topic or a group that has no such setting. */
import { lookUp } from './definition.ts';
import { GROUP_SETTINGS } from './tables/group.ts';
import { TOPIC_SETTINGS } from './tables/topic.ts';

const SHARE_CONSUMER_SETTINGS = ['share.acknowledgement.mode', 'share.acquire.mode', 'max.poll.records'];
const QUOTAS = [
  'producer_byte_rate',
  'consumer_byte_rate',
  'request_percentage',
  'controller_mutation_rate',
  'connection_creation_rate',
];

/** Returns the fix as a clause with its full stop, or undefined if the name belongs nowhere else either. */
export function whereSettingBelongs(name: string): string | undefined {
  if (lookUp(GROUP_SETTINGS, name.replace(/^group\./, '')))
    return "set it on the group, with ottla groups alter, configureGroup() or a seed's groups.";
  if (lookUp(TOPIC_SETTINGS, name)) return 'set it on the topic.';
  if (SHARE_CONSUMER_SETTINGS.includes(name)) return 'set it in the consumer.';
  if (QUOTAS.includes(name)) return 'it is a quota, so set it with kafka-configs.sh or an admin client.';
  return undefined;
}
