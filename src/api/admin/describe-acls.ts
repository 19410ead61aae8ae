import { ErrorCode, MalformedError } from '../../protocol/errors.ts';
import { DescribeAcls } from '../../protocol/messages/describe-acls.ts';
import { handler } from '../handler.ts';

const UNKNOWN = 0;

/** DescribeAcls v1-3. Web consoles ask at their start, and hide their ACL pages on this code. */
export const describeAcls = handler(DescribeAcls, (request) => {
  const { resourceTypeFilter, patternTypeFilter, operation, permissionType } = request;
  if ([resourceTypeFilter, patternTypeFilter, operation, permissionType].includes(UNKNOWN))
    throw new MalformedError('a filter of DescribeAcls has the type 0; use 1 for any');
  return {
    errorCode: ErrorCode.SECURITY_DISABLED,
    errorMessage: 'No authorizer is configured, so there are no ACLs: every client may do everything.',
  };
});
