import { type Command, Option } from 'commander';
import {
  clientCommand,
  MAX_INT32,
  parsePartition,
  parseTopic,
  position,
  POSITIONS,
  wholeNumber,
} from '../client/flags.ts';
import { connected } from '../client/session.ts';
import type { Streams } from '../../host/output.ts';

const EXAMPLES = `
Examples:
  ottla consume orders                           print every value, and end
  ottla consume orders --from latest --follow    print new records as they come
  ottla consume orders --from 15m --keys         the last quarter of an hour
  ottla consume orders -p 2 --from 42 --max 1    one record
  ottla consume orders --json | jq .headers`;

export function consumeCommand(streams: Streams): Command {
  return clientCommand('consume', 'print each whole record as a line of JSON')
    .description("print a topic's committed records, without joining a group")
    .argument('<topic>', 'its name', parseTopic)
    .addOption(
      new Option('--from <position>', 'where to start')
        .argParser(position('--from'))
        .default('earliest', 'earliest'),
    )
    .option('-f, --follow', 'wait for more records, until Ctrl-C')
    .option('-p, --partition <number>', 'only this partition', parsePartition)
    .option('-n, --max <count>', 'end after this many records', wholeNumber('--max', 1, MAX_INT32))
    .option('--offsets', "print each record's partition, offset and time")
    .option('--headers', 'print its headers')
    .option('--keys', 'print its key')
    .addHelpText('after', `${POSITIONS}\n${EXAMPLES}`)
    .action(connected(streams, async () => (await import('../client/consume.ts')).consume));
}
