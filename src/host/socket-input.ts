/** The two ways to read an accepted socket. Only this file touches Node's private `_handle`. */
import net from 'node:net';

export interface Sink {
  /**
   * Returns the buffer for the next read. The buffer is never empty, and the sink must not touch it until `received` is
   * called.
   */
  room(): Buffer;
  received(byteCount: number): void;
}

interface WithHandle {
  _handle?: { fd?: number; useUserBuffer?: unknown } | null;
}

export function isEncrypted(socket: net.Socket): boolean {
  return 'encrypted' in socket;
}

/**
 * Returns the socket's file descriptor, or undefined on Windows. It also returns undefined for a TLS socket, because
 * bytes written to the descriptor would be sent unencrypted.
 */
export function descriptorOf(socket: net.Socket): number | undefined {
  if (isEncrypted(socket)) return undefined;
  const fd = (socket as WithHandle)._handle?.fd;
  return fd !== undefined && fd >= 0 ? fd : undefined;
}

/**
 * Lets the kernel copy straight into the sink's buffer, which takes a third less CPU than a new buffer per read. Node
 * accepts `onread` only when a socket is constructed, so this builds and returns a new socket around the paused
 * socket's handle. Returns undefined for a TLS socket, or if the runtime's sockets have no such handle.
 */
export function readInPlace(accepted: net.Socket, sink: Sink): net.Socket | undefined {
  const handle = (accepted as WithHandle)._handle;
  if (isEncrypted(accepted) || typeof handle?.useUserBuffer !== 'function') return undefined;
  (accepted as WithHandle)._handle = null;
  accepted.destroy();
  const onread = { buffer: () => sink.room(), callback: (byteCount: number) => sink.received(byteCount) };
  return new net.Socket({ handle, onread, readable: true, writable: true } as net.SocketConstructorOpts);
}

/** The fallback for `readInPlace`: it copies the chunk of each `data` event into the sink. */
export function readByEvents(socket: net.Socket, sink: Sink): net.Socket {
  socket.on('data', (chunk: Buffer) => {
    for (let done = 0; done < chunk.length && !socket.destroyed;) {
      const byteCount = chunk.copy(sink.room(), 0, done);
      done += byteCount;
      sink.received(byteCount);
    }
    // This extra call of `room` lets the sink release a buffer that it has finished with. With `readInPlace`, Node
    // makes the same call after each read.
    if (!socket.destroyed) sink.room();
  });
  return socket.resume();
}
