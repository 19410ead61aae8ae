import { badSetting } from '../config/errors.ts';

export const PASSWORD_VARIABLE = 'OTTLA_PASSWORD';

export type User = [name: string, password: string];

/**
 * Parses `--user`, which is `name:password`, or only a name whose password is in the environment. The error does not
 * repeat the text, because it may hold a password.
 */
export function parseUser(text: string): User {
  const [name = '', ...rest] = text.split(':');
  const password = rest.length > 0 ? rest.join(':') : process.env[PASSWORD_VARIABLE];
  if (name !== '' && password) return [name, password];
  throw badSetting(
    `--user takes name:password, as in --user alice:secret, or only the name if ${PASSWORD_VARIABLE} has the password.`,
  );
}
