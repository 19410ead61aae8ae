import { type Command, Option } from 'commander';
import { badSetting } from '../../config/errors.ts';
import {
  clientCommand,
  MAX_INT32,
  parsePartition,
  parseTopic,
  positionParser,
  POSITIONS_HELP,
  registryOption,
  requireUtf8Argument,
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
  ottla consume orders --from 2h --to 1h         print one hour
  ottla consume orders payments --key o-1        print one key's records in two topics
  ottla consume orders --field total=24          filter JSON, Avro or Protobuf values
  ottla consume orders --json | jq .headers`;

const addTopic = (name: string, names: string[] = []): string[] => [...names, parseTopic(name)];

/** A second value would silently replace the first, although the user meant both. */
function onceParser(flag: string): (text: string, earlier?: string) => string {
  return (text, earlier) => {
    if (earlier === undefined) return requireUtf8Argument(flag, text);
    throw badSetting(`${flag} can be given only once; run the command once for each.`);
  };
}

function conditionParser(flag: string): (text: string, earlier?: string[]) => string[] {
  return (text, earlier = []) => {
    if (/^[^=]/.test(text)) return [...earlier, requireUtf8Argument(flag, text)];
    throw badSetting(`${flag} takes name=value, or only a name.`);
  };
}

export function consumeCommand(streams: Streams): Command {
  return clientCommand('consume', 'print each record as one line of JSON, with all its fields')
    .description('print the committed records of topics, without joining a group')
    .argument('<topic...>', 'the topics to read; with several, each line starts with its topic', addTopic)
    .addOption(
      new Option('--from <position>', 'the position to start reading at')
        .argParser(positionParser('--from'))
        .default('earliest', 'earliest'),
    )
    .addOption(
      new Option('--to <position>', 'the position to stop before (default: latest)')
        .argParser(positionParser('--to'))
        .conflicts('follow'),
    )
    .option('-f, --follow', 'keep waiting for the topic and for new records, until Ctrl-C')
    .option('-p, --partition <number>', 'read only this partition', parsePartition)
    .option('-n, --max <count>', 'exit after this many records', wholeNumberParser('--max', 1, MAX_INT32))
    .option('-k, --key <key>', 'print only the records with exactly this key', onceParser('--key'))
    .option(
      '-H, --header <name[=value]>',
      'print only the records with this header; repeatable',
      conditionParser('--header'),
    )
    .option(
      '--field <path[=value]>',
      'print only the values, in JSON or decoded, with this field; repeatable',
      conditionParser('--field'),
    )
    .option(
      '--text <text>',
      'print only the records whose key, value or headers contain this',
      onceParser('--text'),
    )
    .option('-i, --ignore-case', 'compare --text without regard to case')
    .addOption(new Option('--hex', 'print keys, values and header values in hexadecimal').conflicts('json'))
    .addOption(
      new Option('--raw', 'print the stored bytes, and decode nothing by a schema').conflicts('registry'),
    )
    .addOption(registryOption())
    .option('--offsets', "print each record's partition, offset and timestamp")
    .option('--headers', "print each record's headers")
    .option('--keys', "print each record's key")
    .addHelpText('after', `${POSITIONS_HELP}\n${EXAMPLES}`)
    .action(clientAction(streams, async () => (await import('../client/consume.ts')).consume));
}
