import { Command } from 'commander';
import { badSetting } from '../../config/errors.ts';
import { closestName, quote } from '../../host/wording.ts';

function subcommand(parent: Command, word: string): Command {
  const found = parent.commands.find((command) => command.name() === word);
  if (found) return found;
  const names = parent.commands.map((command) => command.name());
  const closest = closestName(word, names);
  const fix = names.length === 0 ? 'leave it out.' : `use one of ${names.join(', ')}.`;
  throw badSetting(
    `${parent.name()} has no command ${quote(word)}; ${closest ? `did you mean ${closest}?` : fix}`,
  );
}

/** Commander's own help command takes only one name, so it cannot reach a subcommand such as `topics purge`. */
export function helpCommand(program: Command): Command {
  return new Command('help')
    .copyInheritedSettings(program)
    .description('print the help of a command, as in ottla help topics purge')
    .argument('[command...]', 'the command, and its subcommand')
    .action((words: string[]) => words.reduce(subcommand, program).outputHelp());
}
