import type { ListenerConfig } from '../config/broker-config.ts';
import type { TlsSettings } from '../config/security/tls.ts';
import { quote } from '../host/wording.ts';
import type { Clock } from '../host/clock.ts';
import { formatSubject } from '../host/distinguished-name.ts';
import type { Logger } from '../host/logger.ts';
import type { AcceptedSocket, IncomingSocket } from '../host/net.ts';
import type { HandshakeFailure } from '../host/tls-handshake.ts';

export const HANDSHAKE_TIMEOUT_MS = 10_000;

function describeFailure({ code = '', reason, certificate }: HandshakeFailure, protocol: string): string {
  if (certificate) {
    const fix = /EXPIRED|NOT_YET|PURPOSE/.test(code)
      ? 'issue a new one'
      : "add its issuer to the broker's trust store";
    return `its certificate for ${quote(formatSubject(certificate) ?? '')} is refused (${reason}); ${fix}`;
  }
  if (/WRONG_VERSION_NUMBER|UNKNOWN_PROTOCOL|PACKET_LENGTH_TOO_LONG|HTTP/.test(code))
    return `the client does not speak TLS; set its security.protocol to ${protocol}`;
  if (code.endsWith('DID_NOT_RETURN_A_CERTIFICATE'))
    return 'the client showed no certificate, and ssl.client.auth is required; give it one from an issuer in the trust store';
  if (/ALERT_(UNKNOWN_CA|.*CERTIFICATE)/.test(code))
    return `the client refused the broker's certificate (${reason}); make it trust the issuer, and connect to a name in the certificate`;
  if (/UNSUPPORTED_PROTOCOL|NO_SHARED|VERSION_TOO_LOW/.test(code))
    return `${reason}; compare the client's ssl.enabled.protocols and ssl.cipher.suites with the broker's`;
  if (code.startsWith('ERR_SSL')) return reason;
  return "the client left before the handshake ended; check that it trusts the broker's certificate";
}

/**
 * Tracks the TLS handshakes in progress. Each ends in a secured socket or a closed one within `HANDSHAKE_TIMEOUT_MS`.
 */
export class TlsHandshakes {
  readonly #clock: Clock;
  readonly #logger: Logger;
  readonly #aborts = new Set<() => void>();

  constructor({ clock, logger }: { clock: Clock; logger: Logger }) {
    this.#clock = clock;
    this.#logger = logger;
  }

  /**
   * Starts a handshake. It later calls `done` once, with the secured socket, or with undefined if the socket was
   * closed. `problem` is given if the client was at fault.
   */
  begin(
    listener: ListenerConfig,
    tls: TlsSettings,
    accepted: AcceptedSocket,
    done: (secured: IncomingSocket | undefined, problem?: string) => void,
  ): void {
    const abort = (problem?: string): void => {
      if (!this.#aborts.delete(abort)) return;
      timer.cancel();
      accepted.refuse();
      const fields = { client: accepted.remoteAddress, listener: listener.name, problem };
      if (problem !== undefined) this.#logger.warn(fields, 'A TLS handshake failed');
      done(undefined, problem);
    };
    const timer = this.#clock.after(HANDSHAKE_TIMEOUT_MS, () =>
      abort(`the client did not finish it within ${HANDSHAKE_TIMEOUT_MS} ms`),
    );
    this.#aborts.add(abort);
    accepted.secure(tls, {
      failed: (failure) =>
        abort(failure.hasSentBytes ? describeFailure(failure, listener.protocol) : undefined),
      secured: (certificate) => {
        let principal: string | undefined;
        // On a SASL listener, the principal comes from SASL authentication and not from the certificate.
        if (certificate && !listener.sasl) {
          const subject = formatSubject(certificate);
          if (subject === undefined) return abort('its certificate is not in DER; issue a new one');
          const name = tls.principalName(subject);
          if (name === undefined)
            return abort(
              `no rule of ssl.principal.mapping.rules fits ${quote(subject)}; add one, or DEFAULT`,
            );
          principal = `User:${name}`;
        }
        this.#aborts.delete(abort);
        timer.cancel();
        done({ ...accepted, principal });
      },
    });
  }

  close(): void {
    for (const abort of this.#aborts) abort();
  }
}
