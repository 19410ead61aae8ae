/**
 * OffsetCommit v2-10 stores a group's offsets in `__consumer_offsets`.
 *
 * v2-4 may set a retention time. v6 adds leader epochs, and v7 adds static members. From v9 a member of an unknown
 * group gets GROUP_ID_NOT_FOUND instead of ILLEGAL_GENERATION. v10 names topics by id.
 */
import { commitOffsets } from '../../coordinator/group/commit.ts';
import { OffsetCommit } from '../../protocol/messages/offset-commit.ts';
import { handler } from '../handler.ts';
import { storeOffsets } from './store-offsets.ts';

export const offsetCommit = handler(OffsetCommit, (request, context) =>
  storeOffsets(request, context.version >= 10, context.node, (records) =>
    context.node.groups.run(
      request.groupId,
      (machine) => commitOffsets(machine, request, records, context),
      (errorCode) => errorCode,
    ),
  ),
);
