import { Command, Option } from 'commander';
import { badSetting } from '../../config/errors.ts';
import { quote } from '../../host/wording.ts';
import type { DumpFlags } from '../../inspect/dump/flags.ts';

const EXAMPLES = `
Examples:
  ottla dump ottla-data/orders-0                      print every file of a partition
  ottla dump ottla-data/orders-0 --print-data-log     also print keys and values
  ottla dump ottla-data/__consumer_offsets-9          decode offset commits and group metadata
  ottla dump --files a.log,a.index --deep-iteration   print the same as kafka-dump-log.sh
  ottla dump ottla-data/orders-0 --json | jq 'select(.type == "record").value'`;

function addFiles(text: string, files: string[] = []): string[] {
  return [...files, ...text.split(',').filter((path) => path !== '')];
}

function byteCount(flag: string): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text)) return Number(text);
    throw badSetting(`${flag} cannot be ${quote(text)}; use a number of bytes, as in ${flag} 1048576.`);
  };
}

async function run(paths: string[], flags: DumpFlags): Promise<void> {
  // This module is loaded late, so that starting a broker does not load the schemas of every stored record.
  const { dump } = await import('../../inspect/dump/dump.ts');
  if (!(await dump(paths, flags))) process.exitCode = 1;
}

export function dumpCommand(): Command {
  return new Command('dump')
    .description('print the files of a data directory, without a broker and without changing them')
    .argument('[path...]', 'files, partition directories or data directories')
    .option('--json', 'print one JSON object per line, with keys, values and headers')
    .option('--show-secrets', "print the metadata log's passwords and SCRAM keys in place of [hidden]")
    .option(
      '--files <a,b>',
      'print these files exactly as kafka-dump-log.sh does, with no automatic decoder',
      addFiles,
    )
    .option('--print-data-log', 'print each record with its key and value')
    .option('--deep-iteration', 'print each record without its key and value')
    .option('--skip-record-metadata', "leave out records' offsets, timestamps and sizes")
    .option(
      '--max-bytes <size>',
      'print only the batches within this many bytes from the start of each .log file',
      byteCount('--max-bytes'),
    )
    .option(
      '--max-message-size <size>',
      'how many bytes past an index entry to search for its batch (default: 5242880)',
      byteCount('--max-message-size'),
    )
    .option('--verify-index-only', 'check indexes against their segments without printing them')
    .option('--index-sanity-check', 'check only the size and the first and last entries of each index')
    .option('--offsets-decoder', 'decode records of __consumer_offsets')
    .option('--transaction-log-decoder', 'decode records of __transaction_state')
    .option('--cluster-metadata-decoder', 'decode records of the metadata log')
    .option('--share-group-state-decoder', 'decode records of __share_group_state')
    .option(
      '--key-decoder-class [name]',
      'the decoder for keys: StringDecoder, IntegerDecoder or LongDecoder',
    )
    .option(
      '--value-decoder-class [name]',
      'the decoder for values: StringDecoder, IntegerDecoder or LongDecoder',
    )
    .addOption(new Option('--remote-log-metadata-decoder').hideHelp())
    .addHelpText('after', EXAMPLES)
    .action(run);
}
