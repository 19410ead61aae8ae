/** The route for the mistakes that the broker has seen. */
import type { ApiContext, Router } from './router.ts';
import { z } from './schemas.ts';

const Finding = z
  .object({
    code: z.string().describe('A stable name for the kind of mistake.'),
    message: z.string().describe('The evidence, and then the fix.'),
    fix: z.string(),
    topics: z.array(z.string()),
    group: z.string().nullable(),
    clientId: z.string().nullable(),
    time: z.number().describe("The broker's date when it last saw the mistake, in milliseconds since 1970."),
  })
  .openapi('Finding');

export function findingRoutes(router: Router, { kit }: ApiContext): void {
  router.json(
    {
      name: 'listFindings',
      method: 'get',
      path: '/api/findings',
      summary: "List the clients' mistakes",
      response: z.object({ findings: z.array(Finding) }),
    },
    async () => ({ findings: await kit.findings() }),
  );
}
