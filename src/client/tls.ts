/** The client's side of TLS: opening a connection, and explaining a failed handshake. */
import { isIP, type Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { isIssuedUnderSameSubject, parseTrusted } from '../host/same-subject.ts';
import { ClientError, type ClientErrorKind } from './errors.ts';
import type { ClientTls } from './security.ts';

/** Matches the TLS alerts with which a broker refuses a client's certificate, or a client without one. */
const REFUSED_BY_BROKER = /^ERR_SSL_.*ALERT_.*(CERTIFICATE|UNKNOWN_CA)/;

/** Returns the code of the reason to refuse the broker's certificate, or undefined if there is none. */
function refusalCode(
  socket: TLSSocket,
  host: string,
  { ca = '', checksHost }: ClientTls,
): string | undefined {
  if (socket.authorized) return undefined;
  // Despite its declared type, this is an error's code.
  const code = String(socket.authorizationError);
  const certificate = socket.getPeerCertificate();
  if (!isIssuedUnderSameSubject(code, certificate.raw, parseTrusted(ca))) return code;
  // Node checks the host name only in a certificate that OpenSSL has accepted.
  const mismatch = checksHost && process.getBuiltinModule('node:tls').checkServerIdentity(host, certificate);
  return mismatch ? 'ERR_TLS_CERT_ALTNAME_INVALID' : undefined;
}

/** Nothing that is written to the returned socket is sent before the broker's certificate has been verified. */
export function connectTls(host: string, port: number, tls: ClientTls): Socket {
  const { ca, identity, checksHost, versions } = tls;
  const socket = process.getBuiltinModule('node:tls').connect({
    host,
    port,
    // Proxies route by this name (SNI). TLS does not allow an IP address in it.
    servername: isIP(host) ? undefined : host,
    ca,
    ...identity,
    ...versions,
    // Java trusts every certificate in a trust store, even one that is not a root.
    allowPartialTrustChain: ca !== undefined,
    // Node still verifies the certificate, but `refusalCode` has the last word, whatever NODE_TLS_REJECT_UNAUTHORIZED says.
    rejectUnauthorized: false,
    ...(checksHost ? {} : { checkServerIdentity: () => undefined }),
  });
  socket.cork();
  socket.once('secureConnect', () => {
    const code = refusalCode(socket, host, tls);
    Object.assign(socket, { authorized: code === undefined, authorizationError: code });
    if (code === undefined) socket.uncork();
    else socket.destroy(Object.assign(new Error(code), { code }));
  });
  return socket.setNoDelay();
}

function describeUntrusted(
  code: string | undefined,
  { ca }: ClientTls,
): [kind: ClientErrorKind, why: string] {
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return ['certificate-for-other-host', 'it is for another host'];
  if (code === 'CERT_HAS_EXPIRED' || code === 'CERT_NOT_YET_VALID')
    return ['certificate-out-of-date', 'it is not valid today'];
  const why =
    ca === undefined
      ? 'no public authority has signed it'
      : `none of the given authorities has signed it (${code})`;
  return ['certificate-issuer-unknown', why];
}

/**
 * Returns an error if a socket failed because of the broker's certificate or the client's, and undefined
 * otherwise. The error is not a ConnectionError, because a retry would not help.
 */
export function certificateError(
  address: string,
  socket: Socket,
  { code }: NodeJS.ErrnoException,
  tls: ClientTls,
): ClientError | undefined {
  if ((socket as TLSSocket).authorizationError as unknown) {
    const [kind, why] = describeUntrusted(code, tls);
    return new ClientError(kind, `Cannot trust the certificate of ${address}: ${why}`);
  }
  if (!REFUSED_BY_BROKER.test(code ?? '')) return undefined;
  return tls.identity
    ? new ClientError(
        'client-certificate-refused',
        `The broker at ${address} refuses the client's certificate`,
      )
    : new ClientError(
        'client-certificate-required',
        `The broker at ${address} requires a client certificate`,
      );
}
