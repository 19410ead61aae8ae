/**
 * Decides who may use the HTTP server. It must let in nobody whom the broker would refuse, and unlike the Kafka port,
 * it can be reached by any web page that the user opens. Three rules apply to every request, before it is routed:
 *
 * - Host. A page can point its own name at 127.0.0.1 (DNS rebinding), and the browser then treats this server as that
 *   page's own. Such a name is a public one, so it has a dot, and it is refused unless the user has named it.
 * - Origin. A browser names the page's origin in every request that is not a GET or a HEAD, also for a form.
 * - Token. A secured broker has one. It is never kept in a cookie, which a browser would send for any page. The schema
 *   registry has its own rule in place of this one, in `registry/access.ts`.
 */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isIPv6 } from 'node:net';
import { quote } from '../host/wording.ts';
import { HttpError } from './errors.ts';

const normalizeName = (name: string): string => name.toLowerCase().replace(/\.$/, '');

/** Both tokens are hashed, so that the comparison takes the same time whatever their lengths are. */
const digest = (token: string): Buffer => createHash('sha256').update(token).digest();

export const bearerToken = ({ headers }: IncomingMessage): string | undefined =>
  /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];

export class AccessRules {
  readonly #allowedNames: ReadonlySet<string>;
  readonly #tokenDigest: Buffer | undefined;

  constructor(allowedNames: readonly string[], token: string | undefined) {
    this.#allowedNames = new Set(['localhost', ...allowedNames].map(normalizeName));
    this.#tokenDigest = token === undefined ? undefined : digest(token);
  }

  /** Throws unless the request names this server, and comes from a program or from one of this server's own pages. */
  checkSource({ headers }: IncomingMessage): void {
    const { host = '', origin } = headers;
    if (!this.#isAllowedHost(host)) {
      const fix =
        "use the IP address, or allow the name with --http-allow-host or the http option's allowHosts";
      throw new HttpError(403, 'OTTLA_FORBIDDEN_HOST', `The Host ${quote(host)} is not allowed; ${fix}.`);
    }
    // The scheme is https if a proxy in front of this server ends TLS.
    const isOwnOrigin = origin?.toLowerCase().replace(/^https?:\/\//, '//') === `//${host.toLowerCase()}`;
    // A page that loads an image or a frame sends no Origin. Of a foreign page, only a link may lead here.
    const isEmbedded =
      ['cross-site', 'same-site'].includes(headers['sec-fetch-site'] as string) &&
      headers['sec-fetch-dest'] !== 'document';
    if (origin === undefined ? isEmbedded : !isOwnOrigin) {
      const page = origin === undefined ? 'another origin' : quote(origin);
      const message = `A page of ${page} may not use this broker; call it from a program, or from the broker's own pages.`;
      throw new HttpError(403, 'OTTLA_FORBIDDEN_ORIGIN', message);
    }
  }

  get hasToken(): boolean {
    return this.#tokenDigest !== undefined;
  }

  isToken(given: string): boolean {
    return this.#tokenDigest !== undefined && timingSafeEqual(digest(given), this.#tokenDigest);
  }

  /** Throws if the server has a token, and it is neither in the Authorization header nor in `linkToken`. */
  checkToken(request: IncomingMessage, linkToken: string | null): void {
    if (!this.hasToken) return;
    const given = bearerToken(request) ?? linkToken;
    if (given !== null && this.isToken(given)) return;
    const problem = given === null ? 'This broker requires a token' : 'The token is wrong';
    const fix = `take it from the link in the broker's ready line or from broker.url, and send "Authorization: Bearer TOKEN"`;
    throw new HttpError(401, 'OTTLA_UNAUTHORIZED', `${problem}; ${fix}.`, { 'www-authenticate': 'Bearer' });
  }

  #isAllowedHost(host: string): boolean {
    const [, ipv6, name] = /^(?:\[(.+)\]|([\w.-]+))(?::\d{1,5})?$/.exec(host) ?? [];
    if (name === undefined) return ipv6 !== undefined && isIPv6(ipv6);
    // A name with a final dot, such as "example.", is a top-level domain, and is looked up in the public DNS.
    if (!name.includes('.') || /^\d{1,3}(\.\d{1,3}){3}$/.test(name)) return true;
    return this.#allowedNames.has(normalizeName(name));
  }
}
