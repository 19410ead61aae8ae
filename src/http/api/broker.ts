/** The route that describes the broker or the local cluster as a whole. */
import { VERSION } from '../../host/version.ts';
import type { ApiContext, Router } from './router.ts';
import { z } from './schemas.ts';

const Broker = z
  .object({
    version: z.string().describe("Ottla's version."),
    brokers: z.array(z.string()).describe('The bootstrap servers, one for each node.'),
    ca: z
      .string()
      .describe('The certificate that TLS clients must trust. It is empty unless the broker generated one.'),
    form: z
      .enum(['lone', 'local', 'quorum'])
      .describe("One broker, a local cluster, or a broker under Kafka's controllers."),
    profile: z.enum(['dev', 'strict']),
  })
  .openapi('Broker');

export function brokerRoutes(router: Router, { kit, underTest }: ApiContext): void {
  router.json(
    {
      name: 'describeBroker',
      method: 'get',
      path: '/api/broker',
      summary: 'Describe the broker',
      response: Broker,
    },
    () =>
      underTest.use(() => {
        const { form, strict } = underTest.config;
        const profile = strict ? ('strict' as const) : ('dev' as const);
        return { version: VERSION, brokers: kit.brokers, ca: kit.ca, form, profile };
      }),
  );
}
