import { adminHandlers } from './admin/index.ts';
import { apiVersions } from './api-versions.ts';
import { fetch } from './fetch/fetch.ts';
import { findCoordinator } from './find-coordinator.ts';
import { groupHandlers } from './group/index.ts';
import type { Handler } from './handler.ts';
import { listOffsets } from './list-offsets.ts';
import { metadata } from './metadata.ts';
import { produce } from './produce.ts';
import { loginHandlers } from './security/login.ts';
import { quotaHandlers } from './security/quotas.ts';
import { transactionHandlers } from './transaction/index.ts';

const SERVED: Handler[] = [
  produce,
  fetch,
  listOffsets,
  metadata,
  findCoordinator,
  ...adminHandlers,
  ...groupHandlers,
  ...transactionHandlers,
  ...loginHandlers,
  ...quotaHandlers,
];

/** Every request that a broker serves. ApiVersions answers from this list, so nothing else can be advertised. */
export const HANDLERS: readonly Handler[] = [...SERVED, apiVersions(SERVED)];
