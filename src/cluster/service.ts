/** A service is either one broker or a local cluster. This file is for the callers that can run both. */
import { Broker, type BrokerOptions } from '../broker/broker.ts';
import { Cluster, type ClusterOptions } from './cluster.ts';
import type { Address } from '../broker/addresses.ts';
import { View } from './view.ts';

export type Service = Broker | Cluster;

export interface ServiceOptions
  extends Omit<BrokerOptions, 'deploy' | 'prepare'>, Pick<ClusterOptions, 'ports'> {
  /** Runs when everything is loaded, before any client is served. If it throws, the start fails. */
  readonly prepare?: (view: View) => Promise<void>;
}

export function startService({ ports, prepare: given, ...options }: ServiceOptions): Promise<Service> {
  const prepare =
    given && ((nodeOrCluster: ConstructorParameters<typeof View>[0]) => given(new View(nodeOrCluster)));
  return options.config.form === 'local'
    ? Cluster.start({ ...options, ports, prepare })
    : Broker.start({ ...options, net: ports?.[0] ?? options.net, prepare });
}

/** Returns the brokers that are running. */
export const runningBrokers = (service: Service): Broker[] =>
  service instanceof Cluster ? service.brokers : [service];

export const createView = (service: Service): View =>
  new View(service instanceof Cluster ? service : service.node);

/** Returns the listeners' addresses for each node, whether it is running or not. */
export function allNodeAddresses(service: Service): (readonly Address[])[] {
  return service instanceof Cluster
    ? service.nodeIds.map((id) => service.nodeAddresses(id))
    : [service.addresses];
}
