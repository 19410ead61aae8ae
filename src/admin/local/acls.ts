/** Lists, creates and deletes ACLs, with Kafka's names in place of the protocol's codes. */
import type { View } from '../../cluster/view.ts';
import { type Acl, AclPermissionType, AclResourceType, PatternType } from '../../metadata/acls.ts';
import { CreateAcls } from '../../protocol/messages/create-acls.ts';
import { DeleteAcls } from '../../protocol/messages/delete-acls.ts';
import { Operation } from '../../security/operations.ts';
import { compareNames } from '../names.ts';
import { callNode, nameOfCode, throwIfRefused } from './requests.ts';

export interface NamedAcl {
  readonly principal: string;
  readonly resourceType: keyof typeof AclResourceType;
  readonly resourceName: string;
  readonly patternType: 'LITERAL' | 'PREFIXED';
  readonly operation: keyof typeof Operation;
  readonly permission: keyof typeof AclPermissionType;
  readonly host: string;
}

function withNames(acl: Omit<Acl, 'id'>): NamedAcl {
  return {
    principal: acl.principal,
    resourceType: nameOfCode(AclResourceType, acl.resourceType),
    resourceName: acl.resourceName,
    patternType: acl.patternType === PatternType.PREFIXED ? 'PREFIXED' : 'LITERAL',
    operation: nameOfCode(Operation, acl.operation),
    permission: nameOfCode(AclPermissionType, acl.permissionType),
    host: acl.host,
  };
}

function withCodes({
  resourceType,
  patternType,
  operation,
  permission,
  ...names
}: NamedAcl): Omit<Acl, 'id'> {
  return {
    ...names,
    resourceType: AclResourceType[resourceType],
    patternType: PatternType[patternType],
    operation: Operation[operation],
    permissionType: AclPermissionType[permission],
  };
}

/** Without an authorizer, a data directory may still hold ACLs, but they have no effect. */
export function listAcls(view: View): { isEnforced: boolean; acls: NamedAcl[] } {
  const keyed = Array.from(view.image.acls.all(), withNames).map((acl) => ({
    acl,
    key: Object.values(acl).join('\0'),
  }));
  return {
    isEnforced: view.forwardingNode.authorizer !== undefined,
    acls: keyed.sort((a, b) => compareNames(a.key, b.key)).map(({ acl }) => acl),
  };
}

/** As in Kafka, each ACL succeeds or fails by itself, and one that exists already is no error. */
export async function createAcls(view: View, acls: readonly NamedAcl[]): Promise<void> {
  const creations = acls.map(withCodes).map((acl) => ({ ...acl, resourcePatternType: acl.patternType }));
  const { results } = await callNode(view.forwardingNode, CreateAcls, { creations });
  await view.settled();
  const made = results.filter(({ errorCode }) => errorCode === 0).length;
  for (const [index, result] of results.entries())
    throwIfRefused(`create ACL ${index}${made > 0 ? `, but created ${made} of the others` : ''}`, result);
}

/** Deletes exactly these ACLs, and returns those that existed. A `*` in one is a name, and matches no other ACL. */
export async function deleteAcls(view: View, acls: readonly NamedAcl[]): Promise<NamedAcl[]> {
  const filters = acls.map(withCodes).map((acl) => ({
    ...acl,
    resourceTypeFilter: acl.resourceType,
    resourceNameFilter: acl.resourceName,
    patternTypeFilter: acl.patternType,
    principalFilter: acl.principal,
    hostFilter: acl.host,
  }));
  const { filterResults } = await callNode(view.forwardingNode, DeleteAcls, { filters });
  await view.settled();
  for (const [index, result] of filterResults.entries()) throwIfRefused(`delete ACL ${index}`, result);
  return filterResults.flatMap(({ matchingAcls }) => matchingAcls.map(withNames));
}
