import { type Command, Option } from 'commander';
import {
  clientCommand,
  MAX_INT32,
  parsePartition,
  parseTopic,
  positionParser,
  POSITIONS_HELP,
  wholeNumberParser,
} from '../client/flags.ts';
import { clientAction } from '../client/session.ts';
import type { Streams } from '../../host/output.ts';

const EXAMPLES = `
Examples:
  ottla consume orders                           print every value, and exit
  ottla consume orders --from latest --follow    print new records as they arrive
  ottla consume orders --from 15m --keys         print the last 15 minutes, with keys
  ottla consume orders -p 2 --from 42 --max 1    print the record at offset 42 of partition 2
  ottla consume orders --json | jq .headers`;

export function consumeCommand(streams: Streams): Command {
  return clientCommand('consume', 'print each record as one line of JSON, with all its fields')
    .description("print a topic's committed records, without joining a group")
    .argument('<topic>', 'the topic to read', parseTopic)
    .addOption(
      new Option('--from <position>', 'the position to start reading at')
        .argParser(positionParser('--from'))
        .default('earliest', 'earliest'),
    )
    .option('-f, --follow', 'keep waiting for new records, until Ctrl-C')
    .option('-p, --partition <number>', 'read only this partition', parsePartition)
    .option('-n, --max <count>', 'exit after this many records', wholeNumberParser('--max', 1, MAX_INT32))
    .option('--offsets', "print each record's partition, offset and timestamp")
    .option('--headers', "print each record's headers")
    .option('--keys', "print each record's key")
    .addHelpText('after', `${POSITIONS_HELP}\n${EXAMPLES}`)
    .action(clientAction(streams, async () => (await import('../client/consume.ts')).consume));
}
