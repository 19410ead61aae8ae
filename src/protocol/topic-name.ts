export const OFFSETS_TOPIC = '__consumer_offsets';
export const TRANSACTIONS_TOPIC = '__transaction_state';
export const SHARE_STATE_TOPIC = '__share_group_state';
export const METADATA_TOPIC = '__cluster_metadata';

const MAX_NAME_LENGTH = 249;

/** Returns whether this is one of Kafka's internal topics, which only the broker writes to. */
export function isInternalTopic(name: string): boolean {
  return name === OFFSETS_TOPIC || name === TRANSACTIONS_TOPIC || name === SHARE_STATE_TOPIC;
}

/**
 * Returns a message that says why a topic name is illegal, or undefined if it is legal. A legal name is safe to use in
 * a path.
 */
export function topicNameProblem(name: string): string | undefined {
  if (name === '') return 'A topic name cannot be empty.';
  if (name === '.' || name === '..') return `A topic cannot be named "${name}"; choose another name.`;
  if (name.length > MAX_NAME_LENGTH) {
    return `A topic name has ${name.length} characters; shorten it to ${MAX_NAME_LENGTH} or fewer.`;
  }
  if (!/^[\w.-]+$/.test(name)) {
    return `The topic name ${JSON.stringify(name)} is illegal; use only ASCII letters, digits, ".", "_" and "-".`;
  }
  return undefined;
}

/** The schema registry's topic. To Kafka it is an ordinary topic, and not an internal one. */
export const SCHEMAS_TOPIC = '_schemas';
