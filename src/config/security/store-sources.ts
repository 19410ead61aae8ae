/**
 * Finds key stores, trust stores and their passwords in settings, in files, and in the environment variables of Kafka's
 * Docker images.
 */
import fs from 'node:fs';
import path from 'node:path';
import { messageOf, systemErrorCode } from '../../host/errors.ts';
import { decodeText, isUndecoded, NOT_UTF8 } from '../../host/text.ts';
import { lookUp } from '../definition.ts';
import { type Environment, readVariable } from '../environment.ts';
import type { ListenerSettings } from '../listener-settings.ts';
import { Rank, type Setting } from '../settings.ts';
import { badSetting } from '../errors.ts';
import { quote } from '../../host/wording.ts';

/** Returns a setting with its value trimmed, or undefined if it is unset or blank. */
export type StoreSettings = (name: string) => Pick<Setting, 'text' | 'label'> | undefined;

const SECRETS_DIRECTORY = '/etc/kafka/secrets';

/**
 * Each of these variables names a file in the secrets directory, which is either a store or a file that holds a
 * password.
 */
const IMAGE_VARIABLES = {
  'ssl.keystore.location': 'KAFKA_SSL_KEYSTORE_FILENAME',
  'ssl.keystore.password': 'KAFKA_SSL_KEYSTORE_CREDENTIALS',
  'ssl.key.password': 'KAFKA_SSL_KEY_CREDENTIALS',
  'ssl.truststore.location': 'KAFKA_SSL_TRUSTSTORE_FILENAME',
  'ssl.truststore.password': 'KAFKA_SSL_TRUSTSTORE_CREDENTIALS',
};

/** Reads a file. If that fails, throws the message that `refusal` builds from the system's error code. */
function readOrRefuse(file: string, refusal: (code: string) => string): Buffer {
  try {
    return fs.readFileSync(file);
  } catch (error) {
    // The system's error is not attached as a cause. It contains the path, and the user may have put a secret there.
    throw badSetting(refusal(systemErrorCode(error) ?? (file.includes('\0') ? 'EINVAL' : messageOf(error))));
  }
}

export function readStoreFile({ text, label }: Pick<Setting, 'text' | 'label'>): Buffer {
  if (text.includes('-----') || text.length > 1024)
    throw badSetting(`${label} holds a store's content; put that in a file, and give the file's path.`);
  return readOrRefuse(
    text,
    (code) =>
      `${label} names ${quote(path.resolve(text))}, which cannot be read (${code}); give the path of a readable file.`,
  );
}

function readImageVariable(environment: Environment, name: string): ReturnType<StoreSettings> {
  const label = lookUp(IMAGE_VARIABLES, name);
  const given = label && readVariable(environment, label);
  if (!label || !given) return undefined;
  const file = path.isAbsolute(given) ? given : path.join(SECRETS_DIRECTORY, given);
  if (name.endsWith('.location')) return { text: file, label };
  const bytes = readOrRefuse(
    file,
    (code) =>
      `${label} names a file that cannot be read (${code}); give the name of a file in ${SECRETS_DIRECTORY} that holds the password, or its absolute path.`,
  );
  const password = decodeText(bytes);
  if (isUndecoded(password)) throw badSetting(`The password in the file that ${label} names ${NOT_UTF8}.`);
  return { text: password, label: `the file of ${label}` };
}

export function storeSettings(listener: ListenerSettings, environment: Environment): StoreSettings {
  // Kafka's Docker images read the variables in `IMAGE_VARIABLES` only if an SSL listener is advertised. Those
  // variables then override the plain `KAFKA_SSL_*` ones.
  const imageTakesPrecedence = readVariable(environment, 'KAFKA_ADVERTISED_LISTENERS')?.includes('SSL://');
  return (name) => {
    const setting = listener.get(name);
    const settingWins =
      setting && (listener.prefixed(name) || setting.rank === Rank.OVERRIDE || !imageTakesPrecedence);
    const found = settingWins ? setting : (readImageVariable(environment, name) ?? setting);
    return found?.text.trim() ? { text: found.text.trim(), label: found.label } : undefined;
  };
}
