/** Decides where a command connects and how it logs in. Flags override the file given by `--command-config`. */
import type { Address } from '../../client/connection.ts';
import { loginFromJaasOptions, loginFromSettings } from '../../client/login-settings.ts';
import type { ClientSecurity, Login } from '../../client/security.ts';
import { tlsFromSettings } from '../../client/tls-settings.ts';
import type { Environment } from '../../config/environment.ts';
import { PROTOCOLS } from '../../config/listener-settings.ts';
import { parseProperties } from '../../config/properties.ts';
import { clientJaasFromFile } from '../../config/security/jaas-file.ts';
import { refusePlaceholders } from '../../config/security/security-checks.ts';
import { Rank, Settings } from '../../config/settings.ts';
import { readStoreFile } from '../../config/security/store-sources.ts';
import { badSetting } from '../../config/errors.ts';
import { quote } from '../../host/wording.ts';
import { type ClientFlags, parseAddresses } from './flags.ts';

export function collectSettings({ commandConfig, mechanism, caFile }: ClientFlags): Settings {
  const settings = new Settings();
  if (commandConfig !== undefined) {
    const bytes = readStoreFile({ text: commandConfig, label: '--command-config' });
    for (const [name, text] of parseProperties(bytes))
      settings.add({ name, text, rank: Rank.FILE, label: name });
  }
  const addFlag = (label: string, name: string, text: string): void =>
    settings.add({ name, text, rank: Rank.OVERRIDE, label });
  if (mechanism) addFlag('--mechanism', 'sasl.mechanism', mechanism);
  if (caFile !== undefined) {
    addFlag('--ca-file', 'ssl.truststore.location', caFile);
    addFlag('--ca-file', 'ssl.truststore.certificates', '');
  }
  return settings;
}

function readSecurityProtocol(settings: Settings): string {
  const text = settings.text('security.protocol') ?? 'PLAINTEXT';
  const protocol = PROTOCOLS.find((each) => each === text.toUpperCase());
  if (protocol) return protocol;
  throw badSetting(`security.protocol cannot be ${quote(text)}; use one of ${PROTOCOLS.join(', ')}.`);
}

function readLogin(settings: Settings, { user }: ClientFlags, environment: Environment): Login {
  const entry = user || settings.text('sasl.jaas.config') ? undefined : clientJaasFromFile(environment);
  return entry ? loginFromJaasOptions(settings, entry.options) : loginFromSettings(settings, user);
}

/**
 * `hasBootstrapFlag` says that the user gave `-b`. If not, the file's `bootstrap.servers` overrides the
 * flag's default. The KAFKA_OPTS in `environment` may name a JAAS file with the login.
 */
export function resolveConnectionSettings(
  flags: ClientFlags,
  hasBootstrapFlag: boolean,
  environment: Environment = {},
): { bootstrapServers: Address[]; security: ClientSecurity } {
  const settings = collectSettings(flags);
  refusePlaceholders(
    settings,
    (name) => /^(ssl|security)\./.test(name) || (name.startsWith('sasl.') && !flags.user),
  );
  const protocol = readSecurityProtocol(settings);
  const hasTls = protocol.endsWith('SSL') || flags.tls || flags.caFile !== undefined;
  const hasLogin = protocol.startsWith('SASL') || flags.user || flags.mechanism;
  // A file with SASL_PLAINTEXT permits sending a password in cleartext only if it also sets `sasl.mechanism`. Without
  // that setting Kafka's client would use GSSAPI, so the user has not agreed to send a PLAIN password.
  const asksForCleartext = protocol === 'SASL_PLAINTEXT' && settings.text('sasl.mechanism') !== undefined;
  const serversInFile = hasBootstrapFlag ? undefined : settings.text('bootstrap.servers');
  return {
    // As in Kafka's client, a prefix such as `SASL_SSL://` before an address is ignored.
    bootstrapServers: serversInFile
      ? parseAddresses('bootstrap.servers', serversInFile.replace(/\w+:\/\//g, ''))
      : flags.bootstrapServer,
    security: {
      tls: hasTls ? tlsFromSettings(settings) : undefined,
      login: hasLogin ? readLogin(settings, flags, environment) : undefined,
      allowsCleartext: flags.allowCleartext ?? asksForCleartext,
    },
  };
}
