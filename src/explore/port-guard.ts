/**
 * Stops the kafkajs consumers that come back after their run's broker has closed. Such a consumer was left running, or
 * was disconnected while it handled a crash, after which kafkajs restarts it all the same. It takes a refused connection
 * for retriable, so it would restart for ever and keep the process alive. It gives up at a response that it cannot read.
 */
import { createServer, type Socket } from 'node:net';
import timers from 'node:timers';
import type { Address } from '../broker/addresses.ts';

/** This is twice the longest backoff of kafkajs. */
const GUARD_MS = 60_000;
/** A request begins with its size, its API key and its version. */
const CORRELATION_ID_OFFSET = 8;
const CORRELATION_ID_BYTES = 4;

const { setTimeout } = timers;

/** Answers the first request with a response that has no body, and closes the connection. */
function dismiss(socket: Socket): void {
  socket.unref().on('error', () => {}); // The client may be gone already.
  socket.once('data', (request: Buffer) => {
    const correlationId = request.subarray(CORRELATION_ID_OFFSET).subarray(0, CORRELATION_ID_BYTES);
    socket.end(Buffer.concat([Buffer.of(0, 0, 0, CORRELATION_ID_BYTES), correlationId]));
  });
}

/** Listens on a closed broker's address for a while, without keeping the process alive. */
export function guardPort({ host, port }: Address): void {
  const server = createServer(dismiss).unref();
  server.on('error', () => {}); // Another program may have taken the port.
  server.listen({ host, port, exclusive: true });
  setTimeout(() => server.close(), GUARD_MS).unref();
}
