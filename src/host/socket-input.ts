/** The two ways to read an accepted socket. Only this file touches Node's private `_handle`. */
import net from 'node:net';

export interface Sink {
  /** Where the next bytes go. It is never empty, and stays untouched until they have come. */
  room(): Buffer;
  received(byteCount: number): void;
}

interface WithHandle {
  _handle?: { fd?: number; useUserBuffer?: unknown } | null;
}

export function isEncrypted(socket: net.Socket): boolean {
  return 'encrypted' in socket;
}

/** Windows has none. Nor has a TLS socket, since bytes written to the one beneath it would go out in the clear. */
export function descriptorOf(socket: net.Socket): number | undefined {
  if (isEncrypted(socket)) return undefined;
  const fd = (socket as WithHandle)._handle?.fd;
  return fd !== undefined && fd >= 0 ? fd : undefined;
}

/**
 * Has the kernel copy straight into the sink, which takes a third less CPU than a fresh buffer per read. Node offers
 * `onread` only to a socket's maker, so this makes a new socket around the paused one's handle, and returns it.
 * Undefined for a TLS socket, or if this runtime's sockets are built otherwise.
 */
export function readInPlace(accepted: net.Socket, sink: Sink): net.Socket | undefined {
  const handle = (accepted as WithHandle)._handle;
  if (isEncrypted(accepted) || typeof handle?.useUserBuffer !== 'function') return undefined;
  (accepted as WithHandle)._handle = null;
  accepted.destroy();
  const onread = { buffer: () => sink.room(), callback: (byteCount: number) => sink.received(byteCount) };
  return new net.Socket({ handle, onread, readable: true, writable: true } as net.SocketConstructorOpts);
}

export function readByEvents(socket: net.Socket, sink: Sink): net.Socket {
  socket.on('data', (chunk: Buffer) => {
    for (let done = 0; done < chunk.length && !socket.destroyed;) {
      const byteCount = chunk.copy(sink.room(), 0, done);
      done += byteCount;
      sink.received(byteCount);
    }
    // As Node does after a read in place. The sink then lets go of a buffer that it has finished with.
    if (!socket.destroyed) sink.room();
  });
  return socket.resume();
}
