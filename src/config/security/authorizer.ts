import type { Settings } from '../settings.ts';
import { badSetting, unsupportedSetting } from '../errors.ts';
import { quote } from '../../host/wording.ts';

export interface AuthorizerSettings {
  readonly superUsers: ReadonlySet<string>;
  /** Whether everyone may access a resource that has no ACLs. */
  readonly allowEveryoneIfNoAclFound: boolean;
}

export const STANDARD_AUTHORIZER = 'org.apache.kafka.metadata.authorizer.StandardAuthorizer';
/**
 * The authorizer of ZooKeeper clusters, and its name before Kafka 2.4. It made the same decisions as
 * StandardAuthorizer, so Ottla treats them alike.
 */
const ZOOKEEPER_AUTHORIZERS = [
  'kafka.security.authorizer.AclAuthorizer',
  'kafka.security.auth.SimpleAclAuthorizer',
];

const CLASS_NAME = 'authorizer.class.name';
const SUPER_USERS = 'super.users';
const ALLOW_IF_NO_ACL = 'allow.everyone.if.no.acl.found';

function readSuperUsers(settings: Settings, warnings: string[]): Set<string> {
  const users = (settings.text(SUPER_USERS) ?? '').split(';').flatMap((user) => user.trim() || []);
  // Commas do not separate super users, because a certificate's subject contains commas.
  const joined = users.find((user) => /,\s*User:/.test(user));
  if (joined !== undefined)
    warnings.push(
      `${settings.label(SUPER_USERS)} has ${quote(joined)}, which counts as one user; separate users with ";".`,
    );
  const bare = users.find((user) => !user.includes(':'));
  if (bare === undefined) return new Set(users);
  throw badSetting(
    `${settings.label(SUPER_USERS)} has ${quote(bare)}, which is not a principal; write the list as User:alice;User:bob.`,
  );
}

/** Returns undefined if no authorizer is set, in which case every client may do everything. */
export function resolveAuthorizer(settings: Settings, warnings: string[]): AuthorizerSettings | undefined {
  const className = settings.text(CLASS_NAME);
  if (className === undefined) return undefined;
  if (className !== STANDARD_AUTHORIZER && !ZOOKEEPER_AUTHORIZERS.includes(className)) {
    throw unsupportedSetting(
      `${settings.label(CLASS_NAME)} is ${quote(className)}, and Ottla runs no Java classes; for ACLs use ${STANDARD_AUTHORIZER}.`,
    );
  }
  const allowIfNoAcl = settings.text(ALLOW_IF_NO_ACL) ?? 'false';
  // Kafka silently treats any other value as false.
  if (!/^(true|false)$/i.test(allowIfNoAcl))
    warnings.push(
      `${settings.label(ALLOW_IF_NO_ACL)} is ${quote(allowIfNoAcl)}, which counts as false; use true or false.`,
    );
  return {
    superUsers: readSuperUsers(settings, warnings),
    allowEveryoneIfNoAclFound: allowIfNoAcl.toLowerCase() === 'true',
  };
}
