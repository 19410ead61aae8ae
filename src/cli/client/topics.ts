import { alterTopic } from '../../admin/remote/alter-topic.ts';
import { countRecords, countTotals, sumCounts } from '../../admin/remote/counts.ts';
import {
  createTopic,
  deleteTopic,
  describeTopic,
  describeTopicConfigs,
  listTopics,
  type NewTopic,
  ownSettings,
} from '../../admin/remote/topics.ts';
import { badSetting } from '../../config/errors.ts';
import { count, escapeControls } from '../../host/wording.ts';
import type { Session } from './session.ts';
import { printChanges, settingChanges, type SettingFlags } from './setting-changes.ts';
import { countCell, printResult, printTable } from './table.ts';

interface AlterFlags extends SettingFlags {
  partitions?: number;
}

export async function list(session: Session<{ all?: true }>): Promise<void> {
  const { cluster, output, flags } = session;
  const topics = await listTopics(cluster, flags.all ?? false);
  const counts = await countTotals(
    cluster,
    topics.map(({ topic, partitions }) =>
      Array.from({ length: partitions }, (_, partition) => ({ topic, partition, from: 0 })),
    ),
  );
  const rows = topics.map((topic, index) => ({ ...topic, ...counts[index]! }));
  if (flags.json) return rows.forEach((row) => output.line(JSON.stringify(row)));
  printTable(
    session,
    ['topic', 'partitions', 'replicas', 'records'],
    rows.map((row) => ({ ...row, records: countCell(row.records, row.exact) })),
  );
}

export async function describe(session: Session, topic: string): Promise<void> {
  const { cluster, output, flags } = session;
  const description = await describeTopic(cluster, topic);
  const counts = await countRecords(
    cluster,
    description.partitions.map(({ partition }) => ({ topic, partition, from: 0 })),
  );
  const partitions = description.partitions.map((partition, index) => ({ ...partition, ...counts[index]! }));
  if (flags.json) return output.line(JSON.stringify({ ...description, partitions, ...sumCounts(counts) }));
  output.line(`Topic ${topic} has ${count(partitions.length, 'partition')}.`);
  for (const [name, value] of Object.entries(description.config))
    output.line(escapeControls(`  ${name}=${value ?? ''}`));
  output.line('');
  printTable(
    session,
    ['partition', 'leader', 'replicas', 'isr', 'start', 'end', 'records'],
    partitions.map((row) => ({ ...row, records: countCell(row.records, row.exact) })),
  );
}

export async function alter(session: Session<AlterFlags>, topic: string): Promise<void> {
  const { cluster, output, flags } = session;
  const changes = settingChanges(flags);
  if (changes.size === 0 && flags.partitions === undefined)
    throw badSetting(
      'Nothing to alter; give --config name=value, --delete-config name or --partitions count.',
    );
  const before = await alterTopic(cluster, topic, changes, flags.partitions);
  const partitions = flags.partitions ?? before;
  const config = ownSettings(await describeTopicConfigs(cluster, topic));
  if (flags.json) return output.line(JSON.stringify({ topic, partitions, config }));
  printChanges(session, topic, changes);
  if (flags.partitions === undefined) return;
  const moves =
    partitions > before ? ' New records of a key may go to another partition than its old ones.' : '';
  output.line(`Topic ${topic} has ${count(partitions, 'partition')}.${moves}`);
}

export async function create(session: Session<NewTopic>, topic: string): Promise<void> {
  const created = await createTopic(session.cluster, topic, session.flags);
  printResult(session, created, `Created topic ${topic} with ${count(created.partitions, 'partition')}.`);
}

export async function remove(session: Session, topic: string): Promise<void> {
  await deleteTopic(session.cluster, topic);
  printResult(session, { topic, deleted: true }, `Deleted topic ${topic}.`);
}
