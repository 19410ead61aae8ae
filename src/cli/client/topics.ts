import {
  createTopic,
  deleteTopic,
  describeTopic,
  listTopics,
  type NewTopic,
} from '../../admin/remote/topics.ts';
import { count, escapeControls } from '../../host/wording.ts';
import type { Session } from './session.ts';
import { printResult, printRows, printTable } from './table.ts';

export async function list(session: Session<{ all?: true }>): Promise<void> {
  const topics = await listTopics(session.cluster, session.flags.all ?? false);
  printRows(session, ['topic', 'partitions', 'replicas'], topics);
}

export async function describe(session: Session, topic: string): Promise<void> {
  const { cluster, output, flags } = session;
  const description = await describeTopic(cluster, topic);
  if (flags.json) return output.line(JSON.stringify(description));
  output.line(`Topic ${topic} has ${count(description.partitions.length, 'partition')}.`);
  for (const [name, value] of Object.entries(description.config))
    output.line(escapeControls(`  ${name}=${value ?? ''}`));
  output.line('');
  printTable(session, ['partition', 'leader', 'replicas', 'isr', 'start', 'end'], description.partitions);
}

export async function create(session: Session<NewTopic>, topic: string): Promise<void> {
  const created = await createTopic(session.cluster, topic, session.flags);
  printResult(session, created, `Created topic ${topic} with ${count(created.partitions, 'partition')}.`);
}

export async function remove(session: Session, topic: string): Promise<void> {
  await deleteTopic(session.cluster, topic);
  printResult(session, { topic, deleted: true }, `Deleted topic ${topic}.`);
}
