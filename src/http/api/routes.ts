/** The areas of the API. Each is a file in this folder, and its key here is its heading in the OpenAPI file. */
import { activityRoutes } from './activity.ts';
import { adminRoutes } from './admin/routes.ts';
import { brokerRoutes } from './broker.ts';
import { kitControlRoutes, kitGroupRoutes, nodeRoutes } from './kit-controls.ts';
import { faultRoutes } from './kit-faults.ts';
import { kitRecordRoutes } from './kit-records.ts';
import { kitShareRoutes } from './kit-share.ts';
import { snapshotRoutes } from './kit-snapshots.ts';
import { kitWaitRoutes } from './kit-waits.ts';
import { findingRoutes } from './findings.ts';
import { groupActivityRoutes } from './group-activity.ts';
import { changeRoutes } from './changes.ts';
import { registryRoutes } from './registry.ts';
import { kitSeedRoutes } from './kit-seed.ts';
import { subjectRoutes } from './subjects.ts';
import { flowRoutes } from './flow.ts';
import type { ApiContext, Router } from './router.ts';
import type { Shared } from './shared.ts';

export const AREAS: Record<string, (router: Router, context: ApiContext, shared: Shared) => void> = {
  Broker: brokerRoutes,
  Activity: activityRoutes,
  Admin: adminRoutes,
  Subjects: subjectRoutes,
  'Test kit: records': kitRecordRoutes,
  'Test kit: seeds': kitSeedRoutes,
  'Test kit: schemas': registryRoutes,
  'Test kit: waits': kitWaitRoutes,
  'Test kit: groups': kitGroupRoutes,
  'Test kit: share consumers': kitShareRoutes,
  'Test kit: faults': faultRoutes,
  'Test kit: time and restarts': kitControlRoutes,
  'Test kit: snapshots': snapshotRoutes,
  'Test kit: nodes': nodeRoutes,
  'Group activity': groupActivityRoutes,
  Flow: flowRoutes,
  Findings: findingRoutes,
  Events: changeRoutes,
};
