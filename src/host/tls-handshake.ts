/** The server's side of a TLS handshake. */
import type { X509Certificate } from 'node:crypto';
import type net from 'node:net';
import type { SecureContext, TLSSocket } from 'node:tls';
import { messageOf } from './errors.ts';
import { isIssuedUnderSameSubject } from './same-subject.ts';

/** The server's TLS context, and its `ssl.client.auth` setting. */
export interface TlsServerOptions {
  readonly context: SecureContext;
  readonly clientAuth: 'required' | 'requested' | 'none';
  /** The certificates that the context trusts. */
  readonly trusted: readonly X509Certificate[];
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
 * say which accepted socket a handshake's result belongs to. Deno returns only the error's code.
 */
interface Verifying {
  ssl: { verifyError(): (Error & { code: string }) | string | null };
}

/**
 * Starts the handshake, and later reports exactly one result to the listener. Destroying the returned socket makes the
 * handshake fail.
 */
export function startTlsHandshake(
  accepted: net.Socket,
  { context, clientAuth, trusted }: TlsServerOptions,
  listener: HandshakeListener,
): TLSSocket {
  const socket = new (process.getBuiltinModule('node:tls').TLSSocket)(accepted, {
    isServer: true,
    secureContext: context,
    requestCert: clientAuth !== 'none',
    // In Node, this only sends an alert to a client without a certificate. Bun would also refuse certificates, before the
    // check below has seen them.
    rejectUnauthorized: clientAuth === 'required' && !process.versions.bun,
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
    if (!certificate && clientAuth === 'required')
      return fail('ERR_SSL_PEER_DID_NOT_RETURN_A_CERTIFICATE', 'peer did not return a certificate');
    const error = certificate && (socket as unknown as Verifying).ssl.verifyError();
    if (error) {
      const { code, message } = typeof error === 'string' ? { code: error, message: error } : error;
      if (!isIssuedUnderSameSubject(code, certificate, trusted)) return fail(code, message, certificate);
    }
    isSettled = true;
    listener.secured(certificate);
  });
  return socket;
}
