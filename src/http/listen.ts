import { createServer, type RequestListener, type Server as HttpServer } from 'node:http';
import { bindPort, type Server } from '../host/bind.ts';
import { Net } from '../host/net.ts';
import { listenOn, type ListenTarget } from '../network/listen.ts';

/** This limit, for each bound socket, keeps HTTP clients from using up the file descriptors that logs and clients need. */
const MAX_CONNECTIONS = 64;
const IDLE_TIMEOUT_MS = 30_000;

/** Serves HTTP on the same addresses that a Kafka listener with this host would bind. Rejects with a UserError. */
export function listenHttp(target: ListenTarget, handleRequest: RequestListener): Promise<Server> {
  const create = (): HttpServer => {
    const server = createServer(handleRequest);
    server.maxConnections = MAX_CONNECTIONS;
    server.timeout = IDLE_TIMEOUT_MS;
    return server;
  };
  return listenOn(new Net(), target, (host) => bindPort(create, host, target.port));
}
