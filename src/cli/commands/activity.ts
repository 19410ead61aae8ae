import { type Command, Option } from 'commander';
import type { Streams } from '../../host/output.ts';
import { clientCommand, MAX_INT32, URL_VARIABLE, wholeNumberParser } from '../client/flags.ts';

const EXAMPLES = `
Examples:
  ottla activity                           show what the broker at 127.0.0.1:9092 has seen, and its findings
  ottla activity --follow --errors-only    show each refusal as it happens
  ottla activity --topic orders --json
  ottla activity --findings                show only the mistakes that the broker has noticed
  ottla activity --url 'http://127.0.0.1:7092/?token=...'`;

export function activityCommand(streams: Streams): Command {
  return clientCommand('activity')
    .description("show what an Ottla broker's clients did, what it refused and why, and its findings")
    .addOption(
      new Option(
        '--url <link>',
        `the link from the broker's ready line (default: $${URL_VARIABLE}, or ask the broker)`,
      ).conflicts('bootstrapServer'),
    )
    .option('-f, --follow', 'keep waiting for new entries and findings, until Ctrl-C')
    .option('--topic <name>', 'show only what concerns this topic')
    .option('--group <id>', 'show only what concerns this group')
    .option('--client-id <id>', 'show only what concerns this client')
    .option('--errors-only', 'show only the entries of errors')
    .option(
      '-n, --limit <count>',
      'show this many of the newest entries (default: 50)',
      wholeNumberParser('--limit', 0, MAX_INT32),
    )
    .addOption(new Option('--findings', 'show only the findings').conflicts(['errorsOnly', 'limit']))
    .addHelpText('after', EXAMPLES)
    .action(async function (this: Command) {
      await (await import('../client/activity.ts')).activity(this, streams);
    });
}
