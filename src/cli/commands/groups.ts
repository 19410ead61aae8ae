import type { Command } from 'commander';
import { badSetting } from '../../config/errors.ts';
import {
  bounded,
  clientCommand,
  listCommand,
  parsePartition,
  parseTopic,
  position,
  POSITIONS,
} from '../client/flags.ts';
import { connected } from '../client/session.ts';
import type { Streams } from '../../host/output.ts';

const EXAMPLES = `
Examples:
  ottla groups                                 list the groups of 127.0.0.1:9092
  ottla groups describe billing                members, and lag per partition
  ottla groups describe billing --json | jq .lag
  ottla groups reset billing --to earliest     read everything again
  ottla groups reset billing --to 2h --topic orders --dry-run
  ottla groups evict billing                   stop waiting for a consumer that was killed
  ottla groups delete billing`;

const load = (): Promise<typeof import('../client/groups.ts')> => import('../client/groups.ts');

function parseGroup(name: string): string {
  if (name === '') throw badSetting("A group's name cannot be empty; see ottla groups for the names.");
  return bounded("The group's name", name);
}

const addTopic = (name: string, names: string[] = []): string[] => [...names, parseTopic(name)];

export function groupsCommand(streams: Streams): Command {
  const groups = clientCommand('groups')
    .description('list consumer groups, show their lag, and reset their offsets')
    .addHelpText('afterAll', EXAMPLES);
  listCommand(groups)
    .description('list the groups (the default)')
    .action(connected(streams, async () => (await load()).list));
  groups
    .command('describe')
    .description("show a group's members, and its lag in each partition")
    .argument('<group>', 'its name', parseGroup)
    .action(connected(streams, async () => (await load()).describe));
  groups
    .command('reset')
    .description('move the offsets of a group that has no members')
    .argument('<group>', 'its name', parseGroup)
    .requiredOption('--to <position>', 'where its consumers will go on', position('--to'))
    .option('--topic <name>', 'repeatable (default: each topic that it has offsets in)', addTopic)
    .option('-p, --partition <number>', 'only this partition', parsePartition)
    .option('--dry-run', 'show the new offsets, and change nothing')
    .addHelpText('after', POSITIONS)
    .action(connected(streams, async () => (await load()).reset));
  groups
    .command('delete')
    .description('delete a group that has no members, and its offsets')
    .argument('<group>', 'its name', parseGroup)
    .action(connected(streams, async () => (await load()).remove));
  groups
    .command('evict')
    .description('end the sessions of members that have no connection')
    .argument('<group>', 'its name', parseGroup)
    .action(connected(streams, async () => (await load()).evict));
  return groups;
}
