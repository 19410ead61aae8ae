import { adminHandlers } from './admin/index.ts';
import { apiVersions } from './api-versions.ts';
import { fetch } from './fetch/fetch.ts';
import { findCoordinator } from './find-coordinator.ts';
import { groupHandlers } from './group/index.ts';
import { ANYONE, type Guarded, guarded, IN_HANDLER } from './guards/guard.ts';
import * as topics from './guards/topics.ts';
import { listOffsets } from './list-offsets.ts';
import { metadata } from './metadata.ts';
import { produce } from './produce.ts';
import { loginHandlers } from './security/login.ts';
import { quotaHandlers } from './security/quotas.ts';
import { transactionHandlers } from './transaction/index.ts';

const SERVED: Guarded[] = [
  guarded(produce, IN_HANDLER),
  guarded(fetch, IN_HANDLER),
  guarded(listOffsets, topics.listOffsets),
  guarded(metadata, IN_HANDLER),
  guarded(findCoordinator, IN_HANDLER),
  ...adminHandlers,
  ...groupHandlers,
  ...transactionHandlers,
  ...loginHandlers,
  ...quotaHandlers,
];

/** Every request that a broker serves, with its check. ApiVersions answers from this list, so nothing else can be advertised. */
export const HANDLERS: readonly Guarded[] = [...SERVED, guarded(apiVersions(SERVED), ANYONE)];
