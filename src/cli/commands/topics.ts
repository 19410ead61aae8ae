import type { Command } from 'commander';
import {
  addSettingName,
  clientCommand,
  listCommand,
  MAX_INT32,
  nameValueParser,
  parseTopic,
  wholeNumberParser,
} from '../client/flags.ts';
import { adminAction } from '../client/session.ts';
import type { Streams } from '../../host/output.ts';

const EXAMPLES = `
Examples:
  ottla topics                             list the topics of 127.0.0.1:9092
  ottla topics -b kafka:9092 --json        list the topics of another cluster, as JSON
  ottla topics describe orders             show leaders, offsets and settings
  ottla topics create orders --partitions 3
  ottla topics create users --config cleanup.policy=compact
  ottla topics alter orders --partitions 6 --config retention.ms=3600000
  ottla topics purge orders                delete the records, and keep the topic
  ottla topics delete orders`;

const load = (): Promise<typeof import('../client/topics.ts')> => import('../client/topics.ts');

export function topicsCommand(streams: Streams): Command {
  const topics = clientCommand('topics')
    .description('list, describe, create, alter, purge and delete topics')
    .addHelpText('afterAll', EXAMPLES);
  listCommand(topics)
    .description('list the topics with their numbers of records (the default)')
    .option('--all', 'include internal topics, such as __consumer_offsets')
    .action(adminAction(streams, async () => (await load()).list));
  topics
    .command('describe')
    .description("show a topic's settings, and each partition's leader and offsets")
    .argument('<topic>', 'the topic name', parseTopic)
    .action(adminAction(streams, async () => (await load()).describe));
  topics
    .command('create')
    .description('create a topic')
    .argument('<topic>', 'the topic name', parseTopic)
    .option(
      '--partitions <count>',
      "the number of partitions (default: the broker's num.partitions)",
      wholeNumberParser('--partitions', 1, MAX_INT32),
    )
    .option(
      '--replicas <count>',
      "the replication factor (default: the broker's default.replication.factor)",
      wholeNumberParser('--replicas', 1, 32_767),
    )
    .option(
      '--config <name=value>',
      "set one of Kafka's topic settings; repeatable",
      nameValueParser('--config', 'retention.ms=60000'),
    )
    .action(adminAction(streams, async () => (await load()).create));
  topics
    .command('alter')
    .description("change a topic's settings, or add partitions")
    .argument('<topic>', 'the topic name', parseTopic)
    .option(
      '--partitions <count>',
      'the new total of partitions',
      wholeNumberParser('--partitions', 1, MAX_INT32),
    )
    .option(
      '--config <name=value>',
      "set one of Kafka's topic settings; repeatable",
      nameValueParser('--config', 'retention.ms=60000'),
    )
    .option(
      '--delete-config <name>',
      "remove a setting, so that the broker's value applies; repeatable",
      addSettingName,
    )
    .action(adminAction(streams, async () => (await load()).alter));
  topics
    .command('purge')
    .description("delete a topic's records, and keep the topic and its settings")
    .argument('<topic>', 'the topic name', parseTopic)
    .action(adminAction(streams, async () => (await import('../client/purge.ts')).purge));
  topics
    .command('delete')
    .description('delete a topic and its records')
    .argument('<topic>', 'the topic name', parseTopic)
    .action(adminAction(streams, async () => (await load()).remove));
  return topics;
}
