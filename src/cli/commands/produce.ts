import { type Command, Option } from 'commander';
import { badSetting } from '../../config/errors.ts';
import {
  clientCommand,
  requireUtf8Argument,
  type NameValuePair,
  nameValueParser,
  parsePartition,
  parseTopic,
  registryOption,
  versionParser,
} from '../client/flags.ts';
import { clientAction } from '../client/session.ts';
import type { Streams } from '../../host/output.ts';

const EXAMPLES = `
Examples:
  echo paid | ottla produce orders --key o-1 --header source=shop
  ottla produce orders --key-separator : < orders.txt        send lines such as o-1:paid
  ottla produce orders --key o-1 --file order.pb             send a file as one record
  echo '{"total":24}' | ottla produce orders --subject orders-value
  echo '{"key":"u-1","value":null}' | ottla produce users --json
  ottla consume orders --json -b kafka:9092 | ottla produce orders --json`;

function parseSeparator(text: string): string {
  if (text === '')
    throw badSetting(
      '--key-separator cannot be empty; give the text that ends the key, as in --key-separator :',
    );
  // `\t` stands for a tab, because a real tab is hard to type in a shell.
  return text === '\\t' ? '\t' : requireUtf8Argument('--key-separator', text);
}

function addHeader(text: string, earlier?: NameValuePair[]): NameValuePair[] {
  return nameValueParser('--header', 'source=shop')(requireUtf8Argument('--header', text), earlier);
}

function parseFilePath(path: string, earlier: string | undefined): string {
  if (earlier === undefined) return path;
  throw badSetting('--file takes one file; run the command once for each.');
}

export function produceCommand(streams: Streams): Command {
  return clientCommand('produce', 'read one JSON record per line, in the format of consume --json')
    .description('send records to a topic: one for each line of standard input, or a whole file as one')
    .argument('<topic>', 'the topic to write to', parseTopic)
    .addOption(
      new Option('--file <path>', 'send this file as one record, byte for byte; - is standard input')
        .argParser(parseFilePath)
        .conflicts(['json', 'keySeparator']),
    )
    .option('-k, --key <key>', 'the key of every record', (text) => requireUtf8Argument('--key', text))
    .addOption(
      new Option('--key-separator <text>', 'split each line into key and value at this text; \\t is a tab')
        .argParser(parseSeparator)
        .conflicts(['key', 'json']),
    )
    .option('-H, --header <name=value>', 'add a header to every record; repeatable', addHeader)
    .option(
      '-p, --partition <number>',
      "the partition to write to (default: by Kafka's hash of the key, or round-robin without a key)",
      parsePartition,
    )
    .addOption(
      new Option(
        '--keep-partitions',
        'with --json, put each record in the partition that it was read from',
      ).conflicts('partition'),
    )
    .option('--subject <name>', "encode each value, which is JSON, by this subject's schema")
    .option('--version <number>', 'the version of --subject (default: latest)', versionParser('--version'))
    .option('--message <name>', 'the Protobuf message of the values (default: the first of the file)')
    .option('--key-subject <name>', "encode each key by this subject's schema")
    .option('--key-version <number>', 'the version of --key-subject', versionParser('--key-version'))
    .option('--key-message <name>', 'the Protobuf message of the keys')
    .addOption(
      new Option(
        '--framing <kind>',
        "put the schema's id in front of the data (the default), or its GUID in a header",
      ).choices(['prefix', 'header']),
    )
    .addOption(registryOption())
    .addHelpText('after', EXAMPLES)
    .action(clientAction(streams, async () => (await import('../client/produce.ts')).produce));
}
