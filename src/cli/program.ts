/** Builds the `ottla` program from its commands. */
import { Command, Help } from 'commander';
import { VERSION } from '../host/version.ts';
import { escapeControls } from '../host/wording.ts';
import { activityCommand } from './commands/activity.ts';
import { consumeCommand } from './commands/consume.ts';
import { dumpCommand } from './commands/dump.ts';
import { groupsCommand } from './commands/groups.ts';
import { helpCommand } from './commands/help.ts';
import { produceCommand } from './commands/produce.ts';
import { schemasCommand } from './commands/schemas.ts';
import { startCommand } from './commands/start.ts';
import { topicsCommand } from './commands/topics.ts';
import { verifyCommand } from './commands/verify.ts';
import type { Streams } from '../host/output.ts';

const START_EXAMPLES = `
Examples:
  ottla                                    serve 127.0.0.1:9092, with data in ./ottla-data
  ottla --memory --topic orders:3          keep data in memory, and create a topic with 3 partitions
  ottla --port 0 --log-format json         pick a free port; the "ready" line names it
  ottla --tls --user alice:secret          require TLS and a login; the "ready" line names the CA file
  ottla --override num.partitions=6        set one of Kafka's broker settings
  ottla config/server.properties           read the settings from a Kafka properties file
  KAFKA_NUM_PARTITIONS=6 ottla             read the settings from variables, as in a compose file`;

const VERIFY_EXAMPLES = `
Examples:
  ottla verify ottla-data                  check a directory before starting on it or copying it
  ottla verify /disk1/kafka /disk2/kafka   check a broker that has several log.dirs`;

/**
 * Hints for mistakes that users of Kafka's own tools often make. Each entry has a pattern that matches the usage error,
 * and the hint to add to that error.
 */
const HINTS: readonly (readonly [RegExp, string])[] = [
  [
    /^too many arguments for 'produce'/,
    'values come from standard input, as in echo paid | ottla produce orders',
  ],
  [/^unknown option '--from-beginning'/, 'ottla consume starts at the earliest record by default'],
];

/**
 * Returns a function that prints a usage error on one line. `path` is the command whose `--help` the error points to.
 */
function usageReporter(path: string): (text: string, write: (text: string) => void) => void {
  return (text, write) => {
    // Commander puts its suggestion on a second line, and repeats arguments without escaping them.
    const line = text
      .trim()
      .replace(/^error: |\.$/g, '')
      // Remove the value of an unknown flag from the message, because it may be a password.
      .replace(/^(unknown option '--[^=]*)=[^]*'/, "$1'")
      .replace('\n(Did you mean', ' (Did you mean');
    const hint = HINTS.find(([error]) => error.test(line))?.[1];
    write(`ottla: ${escapeControls(line)}; ${hint ? `${hint}; ` : ''}see ${path} --help.\n`);
  };
}

/** Gives a command and its subcommands the program's help option, output streams and error format. */
function inheritProgramSettings(command: Command, program: Command, parentPath: string): Command {
  const path = `${parentPath} ${command.name()}`;
  const sharedOptions = command.parent?.options ?? [];
  command
    .helpOption('-h, --help', 'print this help')
    .helpCommand(false)
    .configureOutput({ ...program.configureOutput(), outputError: usageReporter(path) })
    .configureHelp({ showGlobalOptions: true, visibleGlobalOptions: () => [...sharedOptions] });
  for (const subcommand of command.commands) inheritProgramSettings(subcommand, program, path);
  return command;
}

export function buildProgram(streams: Streams): Command {
  const program = new Command('ottla')
    .description('A Kafka broker that needs only Node.')
    // Without this, the program would read `-value` in `produce --key -value` as its own -v option.
    .enablePositionalOptions()
    .usage('[start] [options] [server.properties]')
    .version(VERSION, '-v, --version', 'print the version')
    .helpOption('-h, --help', 'print this help')
    .helpCommand(false)
    .configureOutput({
      writeOut: (text) => streams.stdout.write(text),
      writeErr: (text) => streams.stderr.write(text),
      outputError: usageReporter('ottla'),
    })
    .addHelpText('after', START_EXAMPLES);
  const start = startCommand().copyInheritedSettings(program).addHelpText('after', START_EXAMPLES);
  const dump = dumpCommand().copyInheritedSettings(program);
  const verify = verifyCommand().copyInheritedSettings(program).addHelpText('after', VERIFY_EXAMPLES);
  program.addCommand(start, { isDefault: true });
  for (const build of [
    topicsCommand,
    produceCommand,
    consumeCommand,
    groupsCommand,
    schemasCommand,
    activityCommand,
  ])
    program.addCommand(inheritProgramSettings(build(streams), program, 'ottla'));
  // `ottla` alone is `ottla start`, so its help lists the flags of both.
  program.configureHelp({ visibleOptions: (own) => [...start.options, ...new Help().visibleOptions(own)] });
  return program.addCommand(dump).addCommand(verify).addCommand(helpCommand(program));
}
