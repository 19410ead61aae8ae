import { type Acl, type Acls, ANY, Pattern, WILDCARD } from '../metadata/acls.ts';
import type { DeleteAclsFilter } from '../protocol/messages/delete-acls.ts';

function matchesPattern(
  { patternTypeFilter, resourceNameFilter: name }: DeleteAclsFilter,
  acl: Acl,
): boolean {
  if (patternTypeFilter !== Pattern.MATCH)
    return [ANY, acl.patternType].includes(patternTypeFilter) && (name === null || name === acl.resourceName);
  if (name === null) return true;
  return acl.patternType === Pattern.PREFIXED
    ? name.startsWith(acl.resourceName)
    : acl.resourceName === name || acl.resourceName === WILDCARD;
}

/** Every field is compared exactly, except that the pattern type MATCH finds all the rules that cover a name. */
export function aclsMatching(acls: Acls, filter: DeleteAclsFilter): Acl[] {
  const { principalFilter, hostFilter } = filter;
  return [...(principalFilter === null ? acls.all() : acls.of(principalFilter))].filter(
    (acl) =>
      (filter.resourceTypeFilter === ANY || filter.resourceTypeFilter === acl.resourceType) &&
      (filter.operation === ANY || filter.operation === acl.operation) &&
      (filter.permissionType === ANY || filter.permissionType === acl.permissionType) &&
      (hostFilter === null || hostFilter === acl.host) &&
      matchesPattern(filter, acl),
  );
}
