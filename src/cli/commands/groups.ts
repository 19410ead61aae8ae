import type { Command } from 'commander';
import { badSetting } from '../../config/errors.ts';
import {
  addSettingName,
  requireProtocolString,
  clientCommand,
  listCommand,
  nameValueParser,
  parsePartition,
  parseTopic,
  positionParser,
  POSITIONS_HELP,
} from '../client/flags.ts';
import { adminAction } from '../client/session.ts';
import type { Streams } from '../../host/output.ts';

const EXAMPLES = `
Examples:
  ottla groups                                 list the groups of 127.0.0.1:9092
  ottla groups --watch                         see the lag change
  ottla groups describe billing                show the members, and the lag of each partition
  ottla groups describe billing --json | jq .lag
  ottla groups reset billing --to earliest     make the group read everything again
  ottla groups reset billing --to 2h --topic orders --dry-run
  ottla groups alter workers --config share.auto.offset.reset=earliest
  ottla groups evict billing                   stop waiting for a consumer that was killed
  ottla groups delete billing`;

const WATCH_HELP = 'show each change, until Ctrl-C';

const load = (): Promise<typeof import('../client/groups.ts')> => import('../client/groups.ts');

function parseGroup(name: string): string {
  if (name === '') throw badSetting("A group's name cannot be empty; run ottla groups to list the names.");
  return requireProtocolString("The group's name", name);
}

const addTopic = (name: string, names: string[] = []): string[] => [...names, parseTopic(name)];

export function groupsCommand(streams: Streams): Command {
  const groups = clientCommand('groups')
    .description('list groups of every type, show their lag, and reset their offsets')
    .addHelpText('afterAll', EXAMPLES);
  listCommand(groups)
    .description('list the groups with their members and lag (the default)')
    .option('-w, --watch', WATCH_HELP)
    .action(adminAction(streams, async () => (await load()).list));
  groups
    .command('describe')
    .description("show a group's members, and its lag in each partition")
    .argument('<group>', 'the group id', parseGroup)
    .option('-w, --watch', WATCH_HELP)
    .action(adminAction(streams, async () => (await load()).describe));
  groups
    .command('reset')
    .description('reset the offsets of a group that has no members')
    .argument('<group>', 'the group id', parseGroup)
    .requiredOption(
      '--to <position>',
      'the position at which the consumers will resume',
      positionParser('--to'),
    )
    .option(
      '--topic <name>',
      'reset only this topic; repeatable (default: every topic with committed offsets)',
      addTopic,
    )
    .option('-p, --partition <number>', 'reset only this partition', parsePartition)
    .option('--dry-run', 'show the new offsets without committing them')
    .addHelpText('after', POSITIONS_HELP)
    .action(adminAction(streams, async () => (await load()).reset));
  groups
    .command('delete')
    .description('delete a group that has no members, with its committed offsets')
    .argument('<group>', 'the group id', parseGroup)
    .action(adminAction(streams, async () => (await load()).remove));
  groups
    .command('evict')
    .description('remove disconnected members without waiting for their session timeout')
    .argument('<group>', 'the group id', parseGroup)
    .action(adminAction(streams, async () => (await load()).evict));
  groups
    .command('alter')
    .description("change a group's settings, also before the group exists")
    .argument('<group>', 'the group id', parseGroup)
    .option(
      '--config <name=value>',
      "set one of Kafka's group settings; repeatable",
      nameValueParser('--config', 'share.auto.offset.reset=earliest'),
    )
    .option(
      '--delete-config <name>',
      'remove a setting, so that its default applies; repeatable',
      addSettingName,
    )
    .action(adminAction(streams, async () => (await load()).alter));
  return groups;
}
