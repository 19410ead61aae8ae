/** The server's side of a TLS handshake. */
import type net from 'node:net';
import type { SecureContext, TLSSocket } from 'node:tls';
import { messageOf } from './errors.ts';

/** The server's TLS context, and its `ssl.client.auth` setting. */
export interface TlsServerOptions {
  readonly context: SecureContext;
  readonly clientAuth: 'required' | 'requested' | 'none';
}

export interface HandshakeFailure {
  /**
   * OpenSSL's code, such as `ERR_SSL_NO_SHARED_CIPHER` or `CERT_HAS_EXPIRED`. It is undefined if the client just
   * disconnected.
   */
  readonly code: string | undefined;
  readonly reason: string;
  /** The client's certificate in DER, if the certificate was the reason for the failure. */
  readonly certificate?: Buffer;
  /** False if the client sent nothing, as a health check of the port does. */
  readonly hasSentBytes: boolean;
}

export interface HandshakeListener {
  /** Called on success. `certificate` is the client's verified certificate in DER, if it sent one. */
  secured(certificate: Buffer | undefined): void;
  failed(failure: HandshakeFailure): void;
}

/**
 * The private API that `tls.Server` uses to set `authorized`. `tls.Server` itself is not used here, because it cannot
 * say which accepted socket a handshake's result belongs to.
 */
interface Verifying {
  ssl: { verifyError(): (Error & { code: string }) | null };
}

/**
 * Starts the handshake, and later reports exactly one result to the listener. Destroying the returned socket makes the
 * handshake fail.
 */
export function startTlsHandshake(
  accepted: net.Socket,
  { context, clientAuth }: TlsServerOptions,
  listener: HandshakeListener,
): TLSSocket {
  const socket = new (process.getBuiltinModule('node:tls').TLSSocket)(accepted, {
    isServer: true,
    secureContext: context,
    requestCert: clientAuth !== 'none',
    rejectUnauthorized: clientAuth === 'required',
  });
  let isSettled = false;
  const fail = (code: string | undefined, reason: string, certificate?: Buffer): void => {
    if (isSettled) return;
    isSettled = true;
    const hasSentBytes = code?.startsWith('ERR_SSL') || accepted.bytesRead > 0;
    socket.destroy();
    listener.failed({ code, reason, certificate, hasSentBytes });
  };
  socket.on('error', (error: Error & { code?: string; reason?: string }) =>
    fail(error.code, error.reason ?? messageOf(error)),
  );
  for (const event of ['end', 'close']) socket.once(event, () => fail(undefined, 'the client left'));
  socket.once('secure', () => {
    if (isSettled || socket.destroyed) return;
    const certificate = socket.getPeerX509Certificate()?.raw;
    if (certificate || clientAuth === 'required') {
      const error = (socket as unknown as Verifying).ssl.verifyError();
      if (error) return fail(error.code, error.message, certificate);
    }
    isSettled = true;
    listener.secured(certificate);
  });
  return socket;
}
