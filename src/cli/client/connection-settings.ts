/** Where a command connects, and as whom: its flags, over its client.properties. */
import type { Address } from '../../client/connection.ts';
import { loginFromSettings } from '../../client/login-settings.ts';
import type { ClientSecurity } from '../../client/security.ts';
import { tlsIn } from '../../client/tls-settings.ts';
import { PROTOCOLS } from '../../config/listener-settings.ts';
import { parseProperties } from '../../config/properties.ts';
import { refusePlaceholders } from '../../config/security/security-checks.ts';
import { Rank, Settings } from '../../config/settings.ts';
import { readStoreFile } from '../../config/security/store-sources.ts';
import { badSetting } from '../../config/errors.ts';
import { quote } from '../../host/wording.ts';
import { type ClientFlags, parseAddresses } from './flags.ts';

function settingsOf({ commandConfig, mechanism, caFile }: ClientFlags): Settings {
  const settings = new Settings();
  if (commandConfig !== undefined) {
    const bytes = readStoreFile({ text: commandConfig, label: '--command-config' });
    for (const [name, text] of parseProperties(bytes))
      settings.add({ name, text, rank: Rank.FILE, label: name });
  }
  const flagged = (label: string, name: string, text: string): void =>
    settings.add({ name, text, rank: Rank.OVERRIDE, label });
  if (mechanism) flagged('--mechanism', 'sasl.mechanism', mechanism);
  if (caFile !== undefined) {
    flagged('--ca-file', 'ssl.truststore.location', caFile);
    flagged('--ca-file', 'ssl.truststore.certificates', '');
  }
  return settings;
}

function protocolIn(settings: Settings): string {
  const typed = settings.text('security.protocol') ?? 'PLAINTEXT';
  const protocol = PROTOCOLS.find((each) => each === typed.toUpperCase());
  if (protocol) return protocol;
  throw badSetting(`security.protocol cannot be ${quote(typed)}; use one of ${PROTOCOLS.join(', ')}.`);
}

/** `isAddressTyped` says that `-b` is not just its default. */
export function resolveConnectionSettings(
  flags: ClientFlags,
  isAddressTyped: boolean,
): { bootstrapServers: Address[]; security: ClientSecurity } {
  const settings = settingsOf(flags);
  refusePlaceholders(
    settings,
    (name) => /^(ssl|security)\./.test(name) || (name.startsWith('sasl.') && !flags.user),
  );
  const protocol = protocolIn(settings);
  const hasTls = protocol.endsWith('SSL') || flags.tls || flags.caFile !== undefined;
  const hasLogin = protocol.startsWith('SASL') || flags.user || flags.mechanism;
  // Kafka's own default mechanism is Kerberos, so a file that names none has not asked for PLAIN.
  const namesCleartext = protocol === 'SASL_PLAINTEXT' && settings.text('sasl.mechanism') !== undefined;
  const listed = isAddressTyped ? undefined : settings.text('bootstrap.servers');
  return {
    // As in Kafka's client, a protocol before an address says nothing.
    bootstrapServers: listed
      ? parseAddresses('bootstrap.servers', listed.replace(/\w+:\/\//g, ''))
      : flags.bootstrapServer,
    security: {
      tls: hasTls ? tlsIn(settings) : undefined,
      login: hasLogin ? loginFromSettings(settings, flags.user) : undefined,
      allowsCleartext: flags.allowCleartext ?? namesCleartext,
    },
  };
}
