/**
 * Resolves the TLS and SASL settings with which a broker connects to other brokers and to controllers. As in Kafka,
 * they come from the settings of the listener that it connects to.
 */
import type { SecurityInput } from './input.ts';
import { javaProperty } from './jaas-file.ts';
import type { ListenerSettings } from '../listener-settings.ts';
import { MechanismSettings } from './mechanism-settings.ts';
import { readJaas, MECHANISMS } from './sasl.ts';
import { refusePlugins } from './plugins.ts';
import { Rank, type Setting, Settings } from '../settings.ts';
import { storeSettings } from './store-sources.ts';
import { resolveVersions } from './tls-versions.ts';
import { badSetting, unsupportedSetting } from '../errors.ts';
import { quote } from '../../host/wording.ts';

export interface OutboundSettings {
  readonly listenerName: string;
  /** The connection's settings, under the names that Kafka's clients use for them. */
  readonly settings: Settings;
  /** This is undefined if the listener does not use TLS. */
  readonly tlsVersions: ReturnType<typeof resolveVersions> | undefined;
  /** The options of the broker's own JAAS login. This is undefined if the listener does not use SASL. */
  readonly jaasOptions: ReadonlyMap<string, string> | undefined;
  /**
   * The `Setting.label` of each setting that these connections use. These settings must not be reported as having no
   * effect.
   */
  readonly labels: ReadonlySet<string>;
}

const STORE_SETTINGS = [
  ...['type', 'location', 'password', 'key', 'certificate.chain'].map((name) => `ssl.keystore.${name}`),
  ...['type', 'location', 'password', 'certificates'].map((name) => `ssl.truststore.${name}`),
  'ssl.key.password',
];
const HOST_CHECK = 'ssl.endpoint.identification.algorithm';
const LOGIN_SETTINGS = [
  'sasl.login.callback.handler.class',
  'sasl.oauthbearer.client.credentials.client.id',
  'sasl.oauthbearer.client.credentials.client.secret',
  'sasl.oauthbearer.jwt.retriever.class',
  'sasl.oauthbearer.scope',
  'sasl.oauthbearer.token.endpoint.url',
];

function readMechanism(listener: ListenerSettings, setting: string, all: Settings): MechanismSettings {
  const name = all.text(setting) ?? 'GSSAPI';
  if (MECHANISMS.includes(name)) return new MechanismSettings(name, listener);
  throw unsupportedSetting(
    `Ottla cannot log in to listener ${listener.name} by ${quote(name)}; set ${all.label(setting)} to one of ${MECHANISMS.join(', ')}.`,
  );
}

function readLoginOptions(mechanism: MechanismSettings, input: SecurityInput): ReadonlyMap<string, string> {
  for (const name of ['sasl.login.class', 'sasl.client.callback.handler.class']) {
    const named = mechanism.text(name);
    if (named === undefined) continue;
    throw unsupportedSetting(
      `${mechanism.label(name)} names ${quote(named)}, and Ottla cannot run Java classes; remove it.`,
    );
  }
  const family = `.${mechanism.name.replace(/-.*/, '').toLowerCase()}.`;
  const options = readJaas(mechanism, input)?.entries.find(({ module }) => module.includes(family))?.options;
  if (mechanism.name === 'OAUTHBEARER') return options ?? new Map();
  if (options?.get('username') && options.get('password')) return options;
  throw badSetting(
    `This broker has no login of its own for listener ${mechanism.listener.name}; give ${mechanism.prefixedName('sasl.jaas.config')} a username and a password.`,
  );
}

export function resolveOutbound(
  listener: ListenerSettings,
  mechanismSetting: string,
  all: Settings,
  input: SecurityInput,
  warnings: string[],
): OutboundSettings {
  const { name: listenerName, protocol, hasTls, hasSasl } = listener;
  refusePlugins(all, [{ name: listenerName, protocol }], false);
  const settings = new Settings();
  const labels = new Set<string>();
  const copy = (name: string, found: Pick<Setting, 'text' | 'label'> | undefined): void => {
    if (!found) return;
    settings.add({ name, text: found.text, label: found.label, rank: Rank.OVERRIDE });
    labels.add(found.label);
  };
  if (hasTls) {
    const revocation = 'com.sun.net.ssl.checkRevocation';
    if (javaProperty(input.environment ?? {}, revocation)?.toLowerCase() === 'true') {
      throw unsupportedSetting(
        `KAFKA_OPTS sets ${revocation}, and Ottla would trust a revoked certificate of another node; remove it.`,
      );
    }
    const stores = storeSettings(listener, input.environment ?? {});
    for (const name of STORE_SETTINGS) copy(name, stores(name));
    copy(HOST_CHECK, listener.get(HOST_CHECK));
    for (const name of ['ssl.enabled.protocols', 'ssl.cipher.suites']) labels.add(listener.label(name));
  }
  const mechanism = hasSasl ? readMechanism(listener, mechanismSetting, all) : undefined;
  if (mechanism) {
    copy('sasl.mechanism', all.get(mechanismSetting));
    for (const name of LOGIN_SETTINGS) copy(name, mechanism.prefixed(name) ?? listener.get(name));
    copy('sasl.jaas.config', mechanism.prefixed('sasl.jaas.config'));
  }
  return {
    listenerName,
    settings,
    tlsVersions: hasTls ? resolveVersions(listener, warnings) : undefined,
    jaasOptions: mechanism && readLoginOptions(mechanism, input),
    labels,
  };
}
