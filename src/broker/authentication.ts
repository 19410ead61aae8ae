import type { Node } from '../api/handler.ts';
import type { SaslMechanism, SaslSettings } from '../config/security/sasl.ts';
import { invariant } from '../host/errors.ts';
import type { Random } from '../host/random.ts';
import { tokenSecret } from '../metadata/delegation-tokens.ts';
import type { DispatchFactory } from '../network/connection.ts';
import type { Dispatch } from '../network/dispatch.ts';
import { SCRAM_MECHANISMS } from '../protocol/scram.ts';
import type { Mechanism } from '../security/sasl/exchange.ts';
import { Jwks } from '../security/sasl/jwks.ts';
import {
  type SaslListener,
  SaslServerAuthenticator,
  type EnabledMechanism,
} from '../security/sasl/authenticator.ts';
import { oauthBearer } from '../security/sasl/oauth.ts';
import { plain } from '../security/sasl/plain.ts';
import { scram } from '../security/sasl/scram.ts';
import { signedTokens, unsignedTokens } from '../security/sasl/tokens.ts';
import type { Teardown } from './teardown.ts';

/**
 * Sets up the SASL mechanisms of every listener, and returns the function that gives each new connection its
 * dispatcher. On a SASL listener a connection must log in first. On any other listener it goes straight to `dispatch`.
 */
export async function setUpAuthentication(
  { config, image, clock, logger, events }: Node,
  random: Random,
  dispatch: Dispatch,
  teardown: Teardown,
): Promise<DispatchFactory> {
  async function createMechanism({ name, verifier }: SaslMechanism): Promise<Mechanism> {
    if (verifier.kind === 'plain') return plain(verifier.passwords);
    if (verifier.kind === 'unsigned') return oauthBearer(unsignedTokens(verifier));
    if (verifier.kind === 'signed') {
      const jwks = await Jwks.open(verifier.jwks, clock, logger);
      teardown.push(() => jwks.close());
      return oauthBearer(signedTokens(verifier, jwks));
    }
    const mechanism = SCRAM_MECHANISMS.find((each) => each.name === name);
    invariant(mechanism !== undefined, 'only known mechanisms are enabled');
    return scram(mechanism, {
      image,
      passwords: verifier.passwords,
      tokenSecret: tokenSecret(config),
      clock,
      random,
    });
  }

  const saslListeners = new Map<SaslSettings, SaslListener>();
  for (const { sasl: settings } of config.listeners) {
    if (!settings) continue;
    const enabledMechanisms = new Map<string, EnabledMechanism>();
    for (const each of settings.mechanisms)
      enabledMechanisms.set(each.name, {
        begin: await createMechanism(each),
        maxSessionMs: each.maxSessionMs,
      });
    saslListeners.set(settings, { settings, enabledMechanisms, dispatch, clock, logger, events });
  }
  return ({ sasl }, connection) => {
    if (!sasl) return dispatch;
    const listener = saslListeners.get(sasl);
    invariant(listener !== undefined, 'every SASL listener has been set up');
    return new SaslServerAuthenticator(listener, connection).dispatch;
  };
}
