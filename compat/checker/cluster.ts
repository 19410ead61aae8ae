/** Finds out what is behind an address: its nodes, its API versions and whether it has an authorizer. */
import { once, setMaxListeners } from 'node:events';
import { connect } from 'node:net';
import { type Address, Connection } from '../../src/client/connection.ts';
import { ConnectionError } from '../../src/client/errors.ts';
import { logIn, refuseCleartext } from '../../src/client/login.ts';
import type { ClientSecurity } from '../../src/client/security.ts';
import { connectTls } from '../../src/client/tls.ts';
import { formatAddress } from '../../src/config/listeners.ts';
import { UserError } from '../../src/host/errors.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { encodeRequest } from '../../src/protocol/frames.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { DescribeAcls } from '../../src/protocol/messages/describe-acls.ts';
import { Metadata, type MetadataResponseBroker } from '../../src/protocol/messages/metadata.ts';
import { commonVersion, type Target } from '../harness/target.ts';
import { within } from '../harness/wait.ts';
import { CLIENT_ID, Wire } from '../harness/wire.ts';

export type Node = MetadataResponseBroker;

export interface Cluster {
  /** The home node, which the scenarios see as the only one. It gets every request that has no leader or coordinator. */
  readonly target: Target;
  readonly nodes: readonly Node[];
  readonly security: ClientSecurity;
  readonly hasAuthorizer: boolean;
}

/** The broker cannot be checked, or has stopped answering. */
export class BrokerError extends UserError {
  constructor(message: string) {
    super('OTTLA_UNREACHABLE', message);
  }
}

const ANY = 1;
const TOPIC = 2;
const ANSWER_TIMEOUT_MS = 30_000;
/** The client waits only a few seconds for a new connection, and a busy node must not pass for a dead one. */
const CONNECTION_ATTEMPTS = 4;

/** Tries the addresses in turn. Ottla's own client connects here, because its errors explain TLS and logins. */
export async function discover(addresses: readonly Address[], security: ClientSecurity): Promise<Cluster> {
  let failure: unknown;
  for (const address of addresses) {
    try {
      const cluster = await withConnection(address, security, false, (first) =>
        describe(first, address, security),
      );
      await Promise.all(
        cluster.nodes.map(({ nodeId }) =>
          withConnection(
            addressOf(cluster, nodeId),
            security,
            cluster.nodes.length > 1,
            ({ opened }) => opened,
          ),
        ),
      );
      return cluster;
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
      failure ??= error;
    }
  }
  throw failure;
}

async function withConnection<T>(
  address: Address,
  security: ClientSecurity,
  isAdvertised: boolean,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const connection = new Connection(address, { security, isAdvertised });
    try {
      return await within(ANSWER_TIMEOUT_MS, `The first requests to ${connection.address}`, work(connection));
    } catch (error) {
      const isUnreachable = error instanceof ConnectionError && error.kind.endsWith('-unreachable');
      if (attempt === CONNECTION_ATTEMPTS || !isUnreachable) throw error;
    } finally {
      connection.close();
    }
  }
}

async function describe(
  connection: Connection,
  address: Address,
  security: ClientSecurity,
): Promise<Cluster> {
  const { apiKeys: apis } = await connection.call(ApiVersions, {}, 0);
  if (!(await connection.supports(Metadata)))
    throw new BrokerError(
      `${connection.address} does not advertise Metadata; name a broker, and not a controller.`,
    );
  const { brokers: nodes, controllerId, clusterId } = await connection.call(Metadata, { topics: [] });
  // A broker that does not forward admin requests takes them only on its controller.
  const home = nodes.find(({ nodeId }) => nodeId === controllerId) ?? nodes[0];
  if (!home) throw new BrokerError(`${connection.address} lists no broker; wait until it has started.`);
  const advertised = { host: home.host, port: home.port };
  // A lone broker is reached where the user said, so that one behind a port map works whatever it advertises.
  const reached = nodes.length === 1 ? address : advertised;
  const target = {
    kind: 'other',
    address: reached,
    advertised,
    nodeId: home.nodeId,
    clusterId,
    apis,
  } as const;
  return { target, nodes, security, hasAuthorizer: await hasAuthorizer(connection) };
}

async function hasAuthorizer(connection: Connection): Promise<boolean> {
  if (!(await connection.supports(DescribeAcls))) return false;
  const reply = await connection
    .call(DescribeAcls, {
      resourceTypeFilter: TOPIC,
      resourceNameFilter: 'ottla-compat',
      patternTypeFilter: ANY,
      principalFilter: null,
      hostFilter: null,
      operation: ANY,
      permissionType: ANY,
    })
    // A broker that fails this request may have an authorizer, and then no scenario may try to create an ACL.
    .catch(() => undefined);
  return reply?.errorCode !== ErrorCode.SECURITY_DISABLED;
}

function addressOf({ target, nodes }: Cluster, nodeId: number): Address {
  return nodeId === target.nodeId ? target.address : nodes.find((node) => node.nodeId === nodeId)!;
}

/** Rejects unless every node answers Metadata on a new connection. */
export async function requireAlive(cluster: Cluster, timeoutMs: number): Promise<void> {
  const end = new AbortController();
  setMaxListeners(0, end.signal);
  async function probe(nodeId: number): Promise<void> {
    const wire = await dial(cluster, nodeId, end.signal);
    const version = commonVersion(cluster.target.apis, Metadata);
    wire.write(encodeRequest(Metadata, { version, correlationId: 0, clientId: CLIENT_ID }, { topics: [] }));
    await wire.read();
  }
  await Promise.all(
    cluster.nodes.map(({ nodeId }) => within(timeoutMs, `A request to node ${nodeId}`, probe(nodeId))),
  ).finally(() => end.abort());
}

/** Connects to a node and logs in. The connection closes when `signal` aborts. */
export async function dial(cluster: Cluster, nodeId: number, signal: AbortSignal): Promise<Wire> {
  signal.throwIfAborted();
  const { security, target } = cluster;
  const { host, port } = addressOf(cluster, nodeId);
  const socket = security.tls ? connectTls(host, port, security.tls) : connect({ host, port, noDelay: true });
  const wire = new Wire({ host, port }, socket);
  signal.addEventListener('abort', () => wire.close());
  await once(socket, security.tls ? 'secureConnect' : 'connect', { signal });
  if (security.login) {
    const address = formatAddress(host, port);
    refuseCleartext(address, socket.remoteAddress, security);
    await logIn(address, security.login, (api, request) =>
      wire.call(api, commonVersion(target.apis, api), request),
    );
  }
  return wire;
}
