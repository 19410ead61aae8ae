/** The client's side of TLS: dialling, and what a failed handshake means. */
import { isIP, type Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { UserError } from '../host/errors.ts';
import type { ClientTls } from './security.ts';

/** What a broker says of a client's certificate, or of the lack of one. */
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
      // Proxies route by this name, and an address is not allowed there.
      servername: isIP(host) ? undefined : host,
      ca,
      ...identity,
      ...versions,
      // Java trusts whatever is in a trust store, whether it is a root or not.
      allowPartialTrustChain: ca !== undefined,
      // Or NODE_TLS_REJECT_UNAUTHORIZED could hand a password to anyone.
      rejectUnauthorized: true,
      ...(checksHost ? {} : { checkServerIdentity: () => undefined }),
    })
    .setNoDelay();
}

/** What to do about a broker that does not take this client's certificate. */
export function identityFix({ identity }: ClientTls): string {
  return identity
    ? "check that its trust store has the issuer of the client's certificate"
    : 'give a client certificate by ssl.keystore.location in --command-config';
}

function distrust(code: string | undefined, { ca }: ClientTls): string {
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return 'it is for another host; use a name that it has, or leave ssl.endpoint.identification.algorithm empty in --command-config';
  if (code === 'CERT_HAS_EXPIRED' || code === 'CERT_NOT_YET_VALID')
    return "it is not valid today; renew it, or check this machine's clock";
  return ca === undefined
    ? "no public authority has signed it; name its issuer's PEM file with --ca-file"
    : `none of the given authorities has signed it (${code}); name its issuer's PEM file with --ca-file`;
}

/** For a socket's error that is about a certificate. Trying again would not help. */
export function certificateError(
  address: string,
  socket: Socket,
  { code }: NodeJS.ErrnoException,
  tls: ClientTls,
): UserError | undefined {
  if ((socket as TLSSocket).authorizationError as unknown)
    return new UserError(
      'OTTLA_UNTRUSTED',
      `Cannot trust the certificate of ${address}: ${distrust(code, tls)}.`,
    );
  if (!REFUSED_BY_BROKER.test(code ?? '')) return undefined;
  const problem = tls.identity ? "refuses the client's certificate" : 'asks who the client is';
  return new UserError('OTTLA_LOGIN_FAILED', `The broker at ${address} ${problem}; ${identityFix(tls)}.`);
}
