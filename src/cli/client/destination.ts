/** Where a command connects, and as whom: its flags, over its client.properties. */
import { readFileSync } from 'node:fs';
import type { Address } from '../../client/connection.ts';
import { loginIn } from '../../client/login-settings.ts';
import type { ClientSecurity } from '../../client/security.ts';
import { tlsIn } from '../../client/tls-settings.ts';
import { PROTOCOLS } from '../../config/listener-settings.ts';
import { parseProperties } from '../../config/properties.ts';
import { Rank, Settings } from '../../config/settings.ts';
import { badSetting, quote } from '../../config/wording.ts';
import { systemErrorCode } from '../../host/errors.ts';
import { type ClientFlags, parseAddresses } from './flags.ts';

function readFlagged(flag: string, path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const code = systemErrorCode(error);
    const why = code === 'ENOENT' ? 'there is no such file' : `the system answers ${code}`;
    throw badSetting(`Cannot read ${quote(path)}: ${why}; check the path after ${flag}.`);
  }
}

function settingsOf({ commandConfig, mechanism }: ClientFlags): Settings {
  const settings = new Settings();
  if (commandConfig !== undefined) {
    for (const [name, text] of parseProperties(readFlagged('--command-config', commandConfig)))
      settings.add({ name, text, rank: Rank.FILE, label: name });
  }
  if (mechanism)
    settings.add({ name: 'sasl.mechanism', text: mechanism, rank: Rank.OVERRIDE, label: '--mechanism' });
  return settings;
}

function protocolIn(settings: Settings): string {
  const typed = settings.text('security.protocol') ?? 'PLAINTEXT';
  const protocol = PROTOCOLS.find((each) => each === typed.toUpperCase());
  if (protocol) return protocol;
  throw badSetting(`security.protocol cannot be ${quote(typed)}; use one of ${PROTOCOLS.join(', ')}.`);
}

function readCa(path: string): string {
  const pem = readFlagged('--ca-file', path).toString();
  if (pem.includes('-----BEGIN CERTIFICATE-----')) return pem;
  throw badSetting(
    `${quote(path)} has no certificate in PEM; give --ca-file one that has, or name a PKCS12 store in --command-config.`,
  );
}

/** `isAddressTyped` says that `-b` is not just its default. */
export function destinationOf(
  flags: ClientFlags,
  isAddressTyped: boolean,
): { seeds: Address[]; security: ClientSecurity } {
  const settings = settingsOf(flags);
  const protocol = protocolIn(settings);
  const ca = flags.caFile === undefined ? undefined : readCa(flags.caFile);
  const hasTls = protocol.endsWith('SSL') || flags.tls || ca !== undefined;
  const hasLogin = protocol.startsWith('SASL') || flags.user || flags.mechanism;
  const listed = isAddressTyped ? undefined : settings.text('bootstrap.servers');
  return {
    // As in Kafka's client, a protocol before an address says nothing.
    seeds: listed
      ? parseAddresses('bootstrap.servers', listed.replace(/\w+:\/\//g, ''))
      : flags.bootstrapServer,
    security: {
      tls: hasTls ? tlsIn(settings, ca) : undefined,
      login: hasLogin ? loginIn(settings, flags.user) : undefined,
    },
  };
}
