import { type Acl, type Acls, ANY, PatternType, WILDCARD } from '../metadata/acls.ts';
import type { DeleteAclsFilter } from '../protocol/messages/delete-acls.ts';

function matchesPattern(
  { patternTypeFilter, resourceNameFilter: name }: DeleteAclsFilter,
  acl: Acl,
): boolean {
  if (patternTypeFilter !== PatternType.MATCH)
    return [ANY, acl.patternType].includes(patternTypeFilter) && (name === null || name === acl.resourceName);
  if (name === null) return true;
  return acl.patternType === PatternType.PREFIXED
    ? name.startsWith(acl.resourceName)
    : acl.resourceName === name || acl.resourceName === WILDCARD;
}

/**
 * Returns the ACLs that match a filter. Fields are compared exactly, except that the pattern type MATCH finds every
 * literal, prefixed and wildcard ACL that applies to the name (KIP-290).
 */
export function aclsMatching(acls: Acls, filter: DeleteAclsFilter): Acl[] {
  const { principalFilter, hostFilter } = filter;
  return [...(principalFilter === null ? acls.all() : acls.forPrincipal(principalFilter))].filter(
    (acl) =>
      (filter.resourceTypeFilter === ANY || filter.resourceTypeFilter === acl.resourceType) &&
      (filter.operation === ANY || filter.operation === acl.operation) &&
      (filter.permissionType === ANY || filter.permissionType === acl.permissionType) &&
      (hostFilter === null || hostFilter === acl.host) &&
      matchesPattern(filter, acl),
  );
}
