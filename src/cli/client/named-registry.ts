/** Finds the schema registry that the user has named by its URL. Without one, the commands use the cluster's own. */
import { refusePlaceholders } from '../../config/security/security-checks.ts';
import { parseRegistryUrl, RemoteRegistry } from '../../registry/remote.ts';
import { collectSettings } from './connection-settings.ts';
import { type ClientFlags, readVariable, REGISTRY_LOGIN_VARIABLE, REGISTRY_VARIABLE } from './flags.ts';
import { refuseCleartext } from './http-api.ts';

const URL_SETTING = 'schema.registry.url';
/** Confluent's clients read both names. */
const LOGIN_SETTINGS = ['basic.auth.user.info', 'schema.registry.basic.auth.user.info'];

/**
 * `--registry` outranks the file of `--command-config`, which outranks the variable. A login that stands beside the URL, in
 * it or in the same file, already says where it may go.
 */
export function namedRegistry(flags: ClientFlags): RemoteRegistry | undefined {
  const settings = collectSettings(flags);
  const [what, url] =
    flags.registry !== undefined
      ? ['--registry', flags.registry]
      : settings.text(URL_SETTING)
        ? [URL_SETTING, settings.text(URL_SETTING)]
        : [REGISTRY_VARIABLE, readVariable(REGISTRY_VARIABLE)];
  if (url === undefined) return undefined;
  const isFromFile = what === URL_SETTING;
  if (isFromFile) refusePlaceholders(settings, (name) => [URL_SETTING, ...LOGIN_SETTINGS].includes(name));
  const { base, login: loginInUrl } = parseRegistryUrl(what, url);
  const loginInFile = isFromFile
    ? LOGIN_SETTINGS.map((name) => settings.text(name)).find(Boolean)
    : undefined;
  const ownLogin = loginInUrl ?? loginInFile;
  const login = ownLogin ?? readVariable(REGISTRY_LOGIN_VARIABLE);
  if (login !== ownLogin) refuseCleartext(REGISTRY_LOGIN_VARIABLE, base, flags);
  const advice = {
    address: `check ${what}, which for Ottla is the registryUrl of its ready line`,
    login:
      ownLogin === undefined
        ? `set ${REGISTRY_LOGIN_VARIABLE} to a valid name:password`
        : `check the name and the password in ${loginInUrl === undefined ? LOGIN_SETTINGS[0] : what}`,
  };
  return new RemoteRegistry({ base, login, advice });
}
