/** The client's side of TLS: opening a connection, and explaining a failed handshake. */
import { isIP, type Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { ClientError, type ClientErrorKind } from './errors.ts';
import type { ClientTls } from './security.ts';

/** Matches the TLS alerts with which a broker refuses a client's certificate, or a client without one. */
const REFUSED_BY_BROKER = /^ERR_SSL_.*ALERT_.*(CERTIFICATE|UNKNOWN_CA)/;

export function connectTls(
  host: string,
  port: number,
  { ca, identity, checksHost, versions }: ClientTls,
): Socket {
  return process
    .getBuiltinModule('node:tls')
    .connect({
      host,
      port,
      // Proxies route by this name (SNI). TLS does not allow an IP address in it.
      servername: isIP(host) ? undefined : host,
      ca,
      ...identity,
      ...versions,
      // Java trusts every certificate in a trust store, even one that is not a root.
      allowPartialTrustChain: ca !== undefined,
      // This is explicit so that NODE_TLS_REJECT_UNAUTHORIZED=0 cannot send a password to an unverified
      // broker.
      rejectUnauthorized: true,
      ...(checksHost ? {} : { checkServerIdentity: () => undefined }),
    })
    .setNoDelay();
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
