/** The routes over `admin/local/`: topics, records, groups, transactions, ACLs and users. */
import type { ApiContext, Router } from '../router.ts';
import type { Shared } from '../shared.ts';
import type { AdminContext } from './common.ts';
import { groupRoutes } from './groups.ts';
import { recordRoutes } from './records.ts';
import { securityRoutes } from './security.ts';
import { topicRoutes } from './topics.ts';

export function adminRoutes(
  router: Router,
  { kit, underTest, controls }: ApiContext,
  { use, read }: Shared,
): void {
  const context: AdminContext = { kit, use, read, serde: controls.serde, activity: underTest.activity };
  for (const addRoutes of [topicRoutes, recordRoutes, groupRoutes, securityRoutes])
    addRoutes(router, context);
}
