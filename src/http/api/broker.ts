/** The route that describes the broker or the local cluster as a whole. */
import { Cluster } from '../../cluster/cluster.ts';
import { allNodeAddresses, type Service } from '../../cluster/service.ts';
import { formatAddress } from '../../config/listeners.ts';
import { realRandom } from '../../host/random.ts';
import { VERSION } from '../../host/version.ts';
import { ActiveFault } from './kit-faults.ts';
import type { ApiContext, Router } from './router.ts';
import { z } from './schemas.ts';

const Listener = z
  .object({
    name: z.string(),
    protocol: z.string(),
    address: z.string(),
    saslMechanisms: z.array(z.string()),
    hasGeneratedCertificate: z.boolean().describe("Whether its clients must trust the broker's `ca`."),
    requiresClientCertificate: z.boolean(),
  })
  .openapi('Listener');

const Node = z
  .object({
    id: z.int(),
    state: z.enum(['up', 'down', 'isolated']),
    listeners: z.array(Listener),
  })
  .openapi('BrokerNode');

const Broker = z
  .object({
    version: z.string().describe("Ottla's version."),
    clusterId: z.string(),
    startId: z
      .string()
      .describe('Changes at each start, restart and restore. An offset may then hold another record.'),
    brokers: z.array(z.string()).describe('The bootstrap servers, one for each node.'),
    ca: z
      .string()
      .describe('The certificate that TLS clients must trust. It is empty unless the broker generated one.'),
    form: z
      .enum(['lone', 'local', 'quorum'])
      .describe("One broker, a local cluster, or a broker under Kafka's controllers."),
    profile: z.enum(['dev', 'strict']),
    kafkaVersion: z.string().optional().describe('The release of Kafka that clients see, if one was named.'),
    nodes: z.array(Node).describe('The brokers that run in this process.'),
    activeFaults: z
      .array(ActiveFault)
      .describe('The injected faults that can still apply, each with its options.'),
    timeShiftMs: z.int().describe("How far the broker's date has been advanced."),
  })
  .openapi('Broker');

/** Returns the id and the state of each broker that runs in this process. */
export function nodeStates(service: Service): Omit<z.infer<typeof Node>, 'listeners'>[] {
  if (!(service instanceof Cluster)) return [{ id: service.nodeId, state: 'up' }];
  return service.nodeIds.map((id) => {
    if (!service.broker(id)) return { id, state: 'down' };
    return { id, state: service.switchboard.isIsolated(id) ? 'isolated' : 'up' };
  });
}

export function brokerRoutes(router: Router, { kit, underTest, controls }: ApiContext): void {
  const startIds = new WeakMap<Service, string>();
  function describeBroker(service: Service): z.infer<typeof Broker> {
    if (!startIds.has(service)) startIds.set(service, realRandom(8).toString('hex'));
    const { form, strict, kafkaVersion, listeners } = underTest.config;
    const addresses = allNodeAddresses(service);
    return {
      version: VERSION,
      clusterId: service.clusterId,
      startId: startIds.get(service)!,
      brokers: kit.brokers,
      ca: kit.ca,
      form,
      profile: strict ? 'strict' : 'dev',
      kafkaVersion,
      nodes: nodeStates(service).map((node, index) => ({
        ...node,
        listeners: addresses[index]!.map(({ name, host, port }, position) => {
          const { protocol, tls, sasl } = listeners[position]!;
          return {
            name,
            protocol,
            address: formatAddress(host, port),
            saslMechanisms: sasl?.mechanisms.map((mechanism) => mechanism.name) ?? [],
            hasGeneratedCertificate: tls?.ca !== undefined,
            requiresClientCertificate: tls?.clientAuth === 'required',
          };
        }),
      })),
      activeFaults: controls.faults
        .list()
        .flatMap(({ id, options, hits, isActive }) => (isActive ? { id, ...options, hits } : [])),
      timeShiftMs: underTest.clock.shiftMs,
    };
  }

  router.json(
    {
      name: 'describeBroker',
      method: 'get',
      path: '/api/broker',
      summary: 'Describe the broker',
      response: Broker,
    },
    () => underTest.use(describeBroker),
  );
}
