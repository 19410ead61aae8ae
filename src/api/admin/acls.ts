/**
 * DescribeAcls, CreateAcls and DeleteAcls, all v1-3. Without an authorizer they return SECURITY_DISABLED, which web
 * consoles check at startup to hide their ACL pages.
 */
import { createAclsErrorResponse, deleteAclsErrorResponse } from '../../controller/acls.ts';
import type { Acl } from '../../metadata/acls.ts';
import { KafkaError, MalformedError } from '../../protocol/errors.ts';
import { CreateAcls } from '../../protocol/messages/create-acls.ts';
import { DeleteAcls, type DeleteAclsFilter } from '../../protocol/messages/delete-acls.ts';
import { DescribeAcls } from '../../protocol/messages/describe-acls.ts';
import { aclsMatching } from '../../security/acl-filters.ts';
import { handler } from '../handler.ts';

const UNKNOWN = 0;

const disabled = (): KafkaError =>
  new KafkaError(
    'SECURITY_DISABLED',
    'No authorizer is configured, so every client may do everything; for ACLs set authorizer.class.name.',
  );

function checkTypes(...codes: number[]): void {
  if (codes.includes(UNKNOWN))
    throw new MalformedError('an ACL or an ACL filter has a field with the value 0 (UNKNOWN)');
}

function checkFilter(filter: DeleteAclsFilter): void {
  checkTypes(filter.resourceTypeFilter, filter.patternTypeFilter, filter.operation, filter.permissionType);
}

export const describeAcls = handler(DescribeAcls, (request, { node }) => {
  checkFilter(request);
  if (!node.authorizer) return { errorCode: disabled().code, errorMessage: disabled().detail };
  const resources = new Map<string, Acl & { acls: Acl[] }>();
  for (const acl of aclsMatching(node.image.acls, request)) {
    const key = `${acl.resourceType} ${acl.patternType} ${acl.resourceName}`;
    const resource = resources.get(key) ?? { ...acl, acls: [] };
    resource.acls.push(acl);
    resources.set(key, resource);
  }
  return { resources: [...resources.values()] };
});

export const createAcls = handler(CreateAcls, (request, context) => {
  const { node, version } = context;
  for (const rule of request.creations)
    checkTypes(rule.resourceType, rule.resourcePatternType, rule.operation, rule.permissionType);
  return node.authorizer
    ? node.controller.forward(CreateAcls, request, version, context)
    : createAclsErrorResponse(disabled(), request);
});

export const deleteAcls = handler(DeleteAcls, (request, context) => {
  const { node, version } = context;
  request.filters.forEach(checkFilter);
  return node.authorizer
    ? node.controller.forward(DeleteAcls, request, version, context)
    : deleteAclsErrorResponse(disabled(), request);
});
