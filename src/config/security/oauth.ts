/**
 * Resolves how OAUTHBEARER tokens are validated: signed tokens against a JWKS (KIP-768), or unsigned ones (KIP-255).
 * Kafka accepts unsigned tokens by default, but Ottla accepts them only if the settings ask for it.
 */
import type { Environment } from '../environment.ts';
import { type Jaas, javaProperty } from './jaas-file.ts';
import type { MechanismSettings } from './mechanism-settings.ts';
import { splitList } from '../values.ts';
import { badSetting, unsupportedSetting } from '../errors.ts';
import { quote } from '../../host/wording.ts';

export interface JwksSource {
  /** The URL may contain a password, so messages show `label` instead. */
  readonly url: URL;
  readonly label: string;
  readonly refreshMs: number;
}

export interface SignedTokens {
  readonly kind: 'signed';
  readonly jwks: JwksSource;
  /** If `issuer` is undefined, any issuer is accepted. The same holds for `audiences`. */
  readonly issuer: string | undefined;
  readonly audiences: string[] | undefined;
  readonly skewMs: number;
  readonly userClaim: string;
  readonly scopeClaim: string;
}

export interface UnsignedTokens {
  readonly kind: 'unsigned';
  readonly requiredScopes: readonly string[];
  readonly skewMs: number;
  readonly userClaim: string;
  readonly scopeClaim: string;
}

export const SERVER_HANDLER_CLASS = 'sasl.server.callback.handler.class';
const PACKAGE = 'org.apache.kafka.common.security.oauthbearer';
const UNSIGNED_HANDLER = `${PACKAGE}.internals.unsecured.OAuthBearerUnsecuredValidatorCallbackHandler`;
const SIGNED_HANDLER = `${PACKAGE}.OAuthBearerValidatorCallbackHandler`;
export const OAUTH_HANDLERS = [UNSIGNED_HANDLER, SIGNED_HANDLER];
const VALIDATORS = [`${PACKAGE}.DefaultJwtValidator`, `${PACKAGE}.BrokerJwtValidator`];
const JWKS_URL = 'sasl.oauthbearer.jwks.endpoint.url';
const ALLOWED_URLS = 'org.apache.kafka.sasl.oauthbearer.allowed.urls';

type Options = ReadonlyMap<string, string>;

function unsignedTokens(options: Options): UnsignedTokens {
  const option = (name: string): string | undefined =>
    options.get(`unsecuredValidator${name}`)?.trim() || undefined;
  const skew = option('AllowableClockSkewMs') ?? '0';
  if (!/^\d{1,10}$/.test(skew))
    throw badSetting(
      'unsecuredValidatorAllowableClockSkewMs is not valid; use a whole number of milliseconds, 0 or more.',
    );
  return {
    kind: 'unsigned',
    requiredScopes: option('RequiredScope')?.split(/ +/) ?? [],
    skewMs: Number(skew),
    userClaim: option('PrincipalClaimName') ?? 'sub',
    scopeClaim: option('ScopeClaimName') ?? 'scope',
  };
}

function jwksSource(settings: MechanismSettings, options: Options, environment: Environment): JwksSource {
  const [text, label] = [settings.value(JWKS_URL), settings.label(JWKS_URL)];
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !['http:', 'https:', 'file:'].includes(url.protocol))
    throw badSetting(
      `${label} is not a URL that Ottla can read; start it with https://, http:// or file://.`,
    );
  const allowed = javaProperty(environment, ALLOWED_URLS);
  if (allowed !== undefined && !splitList(allowed).includes(text))
    throw badSetting(`${label} is not among the ${ALLOWED_URLS} of KAFKA_OPTS; add it there.`);
  if (url.protocol === 'https:' && [...options.keys()].some((name) => name.startsWith('ssl.'))) {
    throw unsupportedSetting(
      `Ottla cannot apply the ssl.* options of a JAAS entry to ${label}; remove them, and name the certificate authority's PEM file in NODE_EXTRA_CA_CERTS.`,
    );
  }
  return { url, label, refreshMs: Number(settings.value('sasl.oauthbearer.jwks.endpoint.refresh.ms')) };
}

/**
 * Returns the issuer or audience that tokens must have. As in Kafka, the setting is required unless it is explicitly
 * waived, because a token for any other service would otherwise be accepted.
 */
function expectedClaim(settings: MechanismSettings, claim: 'issuer' | 'audience'): string | undefined {
  const [name, waiver] = [`sasl.oauthbearer.expected.${claim}`, `sasl.oauthbearer.allow.unverified.${claim}`];
  const text = settings.text(name);
  if (text !== undefined || settings.value(waiver).toLowerCase() === 'true') return text;
  throw badSetting(
    `Listener ${settings.listener.name} would accept tokens of any ${claim}; set ${name}, or set ${waiver} to true.`,
  );
}

function signedTokens(settings: MechanismSettings, jwks: JwksSource): SignedTokens {
  const validator = 'sasl.oauthbearer.jwt.validator.class';
  if (!VALIDATORS.includes(settings.value(validator))) {
    throw unsupportedSetting(
      `${settings.label(validator)} names ${quote(settings.value(validator))}, which Ottla cannot run; remove it.`,
    );
  }
  const audiences = expectedClaim(settings, 'audience');
  return {
    kind: 'signed',
    jwks,
    issuer: expectedClaim(settings, 'issuer'),
    audiences: audiences === undefined ? undefined : splitList(audiences),
    skewMs: 1000 * Number(settings.value('sasl.oauthbearer.clock.skew.seconds')),
    userClaim: settings.value('sasl.oauthbearer.sub.claim.name'),
    scopeClaim: settings.value('sasl.oauthbearer.scope.claim.name'),
  };
}

export function resolveOauth(
  settings: MechanismSettings,
  jaas: Jaas | undefined,
  environment: Environment,
  warnings: string[],
): SignedTokens | UnsignedTokens {
  const { name } = settings.listener;
  const entry = jaas?.entries.find(({ module }) => module.startsWith(PACKAGE));
  const options = entry?.options ?? new Map<string, string>();
  const handler = settings.text(SERVER_HANDLER_CLASS) ?? '';
  const hasJwks = settings.text(JWKS_URL) !== undefined;
  // When a JWKS URL is set, the JAAS options named `unsecured...` apply only to the broker's own login. They do not
  // make the listener accept unsigned tokens.
  if (hasJwks && settings.prefixed(SERVER_HANDLER_CLASS)?.text.trim() !== UNSIGNED_HANDLER)
    return signedTokens(settings, jwksSource(settings, options, environment));
  if (handler === SIGNED_HANDLER)
    throw badSetting(`Listener ${name} has no keys to check its tokens against; set ${JWKS_URL}.`);
  if (handler !== UNSIGNED_HANDLER && ![...options.keys()].some((option) => option.startsWith('unsecured'))) {
    throw badSetting(
      `Listener ${name} offers OAUTHBEARER with no way to check a token; set ${JWKS_URL}, or, to accept unsigned tokens from anyone, set ${settings.prefixedName(SERVER_HANDLER_CLASS)} to ${UNSIGNED_HANDLER}.`,
    );
  }
  warnings.push(
    `Listener ${name} accepts unsigned tokens, so anyone can log in as any user; outside tests, check them against a JWKS.`,
  );
  return unsignedTokens(options);
}
