import type { Settings } from '../settings.ts';
import { badSetting, unsupportedSetting } from '../errors.ts';
import { quote } from '../../host/wording.ts';

export interface AuthorizerSettings {
  readonly superUsers: ReadonlySet<string>;
  /** `allow.everyone.if.no.acl.found` */
  readonly isOpenWithoutRules: boolean;
}

export const STANDARD_AUTHORIZER = 'org.apache.kafka.metadata.authorizer.StandardAuthorizer';
/** It kept its rules in ZooKeeper, and decided as the standard one does. */
const OLD_AUTHORIZER = 'kafka.security.authorizer.AclAuthorizer';

const CLASS_NAME = 'authorizer.class.name';
const SUPER_USERS = 'super.users';
const OPEN_WITHOUT_RULES = 'allow.everyone.if.no.acl.found';

function superUsersOf(settings: Settings, warnings: string[]): Set<string> {
  const users = (settings.text(SUPER_USERS) ?? '').split(';').flatMap((user) => user.trim() || []);
  // A certificate's subject has commas, so they part nothing.
  const joined = users.find((user) => /,\s*User:/.test(user));
  if (joined !== undefined)
    warnings.push(
      `${settings.label(SUPER_USERS)} has ${quote(joined)}, which counts as one user; part them with ";".`,
    );
  const bare = users.find((user) => !user.includes(':'));
  if (bare === undefined) return new Set(users);
  throw badSetting(
    `${settings.label(SUPER_USERS)} has ${quote(bare)}, which is no principal; write them as User:alice;User:bob.`,
  );
}

/** Undefined when every client may do everything. */
export function resolveAuthorizer(settings: Settings, warnings: string[]): AuthorizerSettings | undefined {
  const className = settings.text(CLASS_NAME);
  if (className === undefined) return undefined;
  if (className !== STANDARD_AUTHORIZER && className !== OLD_AUTHORIZER) {
    throw unsupportedSetting(
      `${settings.label(CLASS_NAME)} is ${quote(className)}, and Ottla runs no Java classes; for ACLs use ${STANDARD_AUTHORIZER}.`,
    );
  }
  const isOpen = settings.text(OPEN_WITHOUT_RULES) ?? 'false';
  // Kafka takes any other word for false, and says nothing.
  if (!/^(true|false)$/i.test(isOpen))
    warnings.push(`${settings.label(OPEN_WITHOUT_RULES)} is ${quote(isOpen)}, which counts as false.`);
  return {
    superUsers: superUsersOf(settings, warnings),
    isOpenWithoutRules: isOpen.toLowerCase() === 'true',
  };
}
