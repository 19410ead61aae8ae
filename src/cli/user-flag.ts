import { badSetting } from '../config/errors.ts';

export const PASSWORD_VARIABLE = 'OTTLA_PASSWORD';

export type User = [name: string, password: string];

/** `name:password`, or a name whose password is in the environment. No message repeats the text. */
export function parseUser(text: string): User {
  const [name = '', ...rest] = text.split(':');
  const password = rest.length > 0 ? rest.join(':') : process.env[PASSWORD_VARIABLE];
  if (name !== '' && password) return [name, password];
  throw badSetting(
    `--user takes name:password, as in --user alice:secret, or only the name if ${PASSWORD_VARIABLE} has the password.`,
  );
}
