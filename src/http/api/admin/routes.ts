/** The routes over `admin/local/`: topics, records, groups, transactions, ACLs and users. */
import { PacedView, type ViewAccess } from '../../../admin/local/paced-view.ts';
import { RecordCounter } from '../../../admin/local/record-counter.ts';
import type { ApiContext, Router } from '../router.ts';
import type { AdminContext } from './common.ts';
import { groupRoutes } from './groups.ts';
import { recordRoutes } from './records.ts';
import { securityRoutes } from './security.ts';
import { topicRoutes } from './topics.ts';

export function adminRoutes(router: Router, { kit, underTest, controls }: ApiContext): void {
  const counter = new RecordCounter();
  const use: ViewAccess = (work) => underTest.use((_, view) => work(view));
  const context: AdminContext = {
    kit,
    use,
    serde: controls.serde,
    read: async (signal) => ({ counter, paced: await PacedView.open(use, signal) }),
  };
  for (const addRoutes of [topicRoutes, recordRoutes, groupRoutes, securityRoutes])
    addRoutes(router, context);
}
