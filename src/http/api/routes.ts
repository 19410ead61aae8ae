/** The areas of the API. Each is a file in this folder, and its key here is its heading in the OpenAPI file. */
import { activityRoutes } from './activity.ts';
import { adminRoutes } from './admin/routes.ts';
import { brokerRoutes } from './broker.ts';
import type { ApiContext, Router } from './router.ts';

export const AREAS: Record<string, (router: Router, context: ApiContext) => void> = {
  Broker: brokerRoutes,
  Activity: activityRoutes,
  Admin: adminRoutes,
};
