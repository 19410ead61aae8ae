import { ANY_ORDER, EXIT_CODE_ONLY, type Shell, type StepOptions } from '../../tools/shell.ts';

const LISTED: StepOptions = { ...ANY_ORDER, waits: true };

/** What an operator does with kafka-acls. */
export async function manageRules(shell: Shell): Promise<void> {
  const add = (args: string, shows: RegExp): Promise<void> =>
    shell.run(`acls --add ${args}`, shows, ANY_ORDER);
  await add(
    '--allow-principal User:ann --producer --topic tool-a --transactional-id tool-t',
    /operation=WRITE/,
  );
  await add(
    '--allow-principal User:ben --consumer --topic tool- --group tool-g --resource-pattern-type prefixed',
    /PREFIXED/,
  );
  await add('--deny-principal User:ben --deny-host 10.0.0.1 --operation Read --topic tool-a', /DENY/);
  await shell.run('acls --list --topic tool-a', /User:ben, host=10\.0\.0\.1/, LISTED);
  await shell.run('acls --list --principal User:ann', /TRANSACTIONAL_ID/, LISTED);
  await shell.run(
    'acls --list --principal User:ben --topic tool-a --resource-pattern-type match',
    /PREFIXED/,
    LISTED,
  );
  await shell.run(
    'acls --add --allow-principal User:ann --allow-host 10.0.0.0/99 --topic tool-a',
    /Exception/,
    EXIT_CODE_ONLY,
  );
  await shell.run(
    'acls --remove --force --allow-principal User:ann --producer --topic tool-a',
    /^/,
    ANY_ORDER,
  );
  await shell.run('acls --list --topic tool-a', /^(?![^]*User:ann)[^]*User:ben/, LISTED);
  await shell.run('acls --remove --force --topic tool-a', /^/, ANY_ORDER);
  await shell.run('acls --list --topic tool-a', /^$/, LISTED);
}
