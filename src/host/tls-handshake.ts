/** The server's side of a TLS handshake. */
import type net from 'node:net';
import type { SecureContext, TLSSocket } from 'node:tls';
import { messageOf } from './errors.ts';

export interface TlsTerms {
  readonly context: SecureContext;
  readonly clientAuth: 'required' | 'requested' | 'none';
}

export interface HandshakeFailure {
  /** OpenSSL's, as `ERR_SSL_NO_SHARED_CIPHER` or `CERT_HAS_EXPIRED`. Undefined if the client just left. */
  readonly code: string | undefined;
  readonly reason: string;
  /** The client's, in DER, if that is what was refused. */
  readonly certificate?: Buffer;
  /** False for a check of the port, which sends nothing. */
  readonly hasSpoken: boolean;
}

export interface HandshakeWatcher {
  /** `certificate` is the client's, in DER, and is trusted. */
  secured(certificate: Buffer | undefined): void;
  failed(failure: HandshakeFailure): void;
}

/** What `tls.Server` asks to set `authorized`. That class cannot say which accepted socket an outcome belongs to. */
interface Verifying {
  ssl: { verifyError(): (Error & { code: string }) | null };
}

/** Tells the watcher one outcome, later. Destroying the socket that it returns makes that a failure. */
export function shakeHands(
  accepted: net.Socket,
  { context, clientAuth }: TlsTerms,
  watcher: HandshakeWatcher,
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
    const hasSpoken = code?.startsWith('ERR_SSL') || accepted.bytesRead > 0;
    socket.destroy();
    watcher.failed({ code, reason, certificate, hasSpoken });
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
    watcher.secured(certificate);
  });
  return socket;
}
