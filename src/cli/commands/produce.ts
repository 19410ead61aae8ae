import { type Command, Option } from 'commander';
import { badSetting } from '../../config/errors.ts';
import { clientCommand, intact, type Pair, pairs, parsePartition, parseTopic } from '../client/flags.ts';
import { connected } from '../client/session.ts';
import type { Streams } from '../../host/output.ts';

const EXAMPLES = `
Examples:
  echo paid | ottla produce orders --key o-1 --header source=shop
  ottla produce orders --key-separator : < orders.txt        lines such as o-1:paid
  ottla produce orders --key o-1 --file order.pb             one record, byte for byte
  echo '{"key":"u-1","value":null}' | ottla produce users --json
  ottla consume orders --json -b kafka:9092 | ottla produce orders --json`;

function parseSeparator(text: string): string {
  if (text === '')
    throw badSetting('--key-separator cannot be empty; name some text, as in --key-separator :');
  // A tab is hard to type in a shell.
  return text === '\\t' ? '\t' : intact('--key-separator', text);
}

function addHeader(text: string, earlier?: Pair[]): Pair[] {
  return pairs('--header', 'source=shop')(intact('--header', text), earlier);
}

function onlyFile(path: string, earlier: string | undefined): string {
  if (earlier === undefined) return path;
  throw badSetting('--file takes one file; run the command once for each.');
}

export function produceCommand(streams: Streams): Command {
  return clientCommand('produce', 'read one JSON record a line, as consume --json prints them')
    .description('send each line of standard input to a topic, or a file as one record')
    .argument('<topic>', 'its name', parseTopic)
    .addOption(
      new Option('--file <path>', 'send this file as one record, byte for byte; - is standard input')
        .argParser(onlyFile)
        .conflicts(['json', 'keySeparator']),
    )
    .option('-k, --key <key>', 'the key of every record', (text) => intact('--key', text))
    .addOption(
      new Option('--key-separator <text>', 'what ends the key at the start of each line; \\t is a tab')
        .argParser(parseSeparator)
        .conflicts(['key', 'json']),
    )
    .option('-H, --header <name=value>', 'a header for every record; repeatable', addHeader)
    .option(
      '-p, --partition <number>',
      "(default: by Kafka's hash of the key, or each in turn)",
      parsePartition,
    )
    .addOption(
      new Option(
        '--keep-partitions',
        'with --json, put each record in the partition that it was read from',
      ).conflicts('partition'),
    )
    .addHelpText('after', EXAMPLES)
    .action(connected(streams, async () => (await import('../client/produce.ts')).produce));
}
