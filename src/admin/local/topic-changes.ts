/** Adds partitions to a topic, and deletes topics. */
import type { View } from '../../cluster/view.ts';
import { badOption } from '../../config/argument-checks.ts';
import type { Topic } from '../../metadata/image.ts';
import { CreatePartitions } from '../../protocol/messages/create-partitions.ts';
import { DeleteTopics } from '../../protocol/messages/delete-topics.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import { callNode, CONTROLLER_TIMEOUT_MS as timeoutMs, throwIfRefused } from './requests.ts';
import { requireTopic } from './topics.ts';

/** Kafka's requests would take an internal topic too, but either change would lose groups or transactions. */
function requireUserTopic(action: string, name: string, view: View): Topic {
  if (isInternalTopic(name)) throw badOption(`Cannot ${action}: the broker keeps its own state there.`);
  return requireTopic(name, view);
}

/** `count` is the number of partitions that the topic has afterwards. */
export async function growTopic(view: View, name: string, count: number): Promise<void> {
  const action = `add partitions to ${name}`;
  requireUserTopic(action, name, view);
  const topics = [{ name, count, assignments: null }];
  throwIfRefused(
    action,
    (await callNode(view.forwardingNode, CreatePartitions, { topics, timeoutMs })).results[0]!,
  );
  await view.settled();
}

export async function deleteTopic(view: View, name: string): Promise<void> {
  const action = `delete the topic ${name}`;
  requireUserTopic(action, name, view);
  const topics = [{ name }];
  throwIfRefused(
    action,
    (await callNode(view.forwardingNode, DeleteTopics, { topics, timeoutMs })).responses[0]!,
  );
  await view.settled();
}
