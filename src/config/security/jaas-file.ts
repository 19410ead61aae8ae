/**
 * Reads the JAAS file that KAFKA_OPTS names. That variable can hold secrets and commands, so it is never logged or run.
 */
import { readFileSync } from 'node:fs';
import { systemErrorCode } from '../../host/errors.ts';
import { decodeText } from '../../host/text.ts';
import { type Environment, readVariable } from '../environment.ts';
import { type JaasEntry, parseJaasFile } from './jaas.ts';
import { badSetting, unsupportedSetting } from '../errors.ts';
import { quote } from '../../host/wording.ts';

export const JAAS_FILE_PROPERTY = 'java.security.auth.login.config';

export interface Jaas {
  readonly entries: readonly JaasEntry[];
  /** The setting or file that the entries came from, for use in messages. */
  readonly label: string;
}

/** Returns the value of a `-Dname=value` in KAFKA_OPTS. If the name is repeated, the last value is used. */
export function javaProperty(environment: Environment, name: string): string | undefined {
  const prefix = `-D${name}=`;
  return (readVariable(environment, 'KAFKA_OPTS') ?? '')
    .split(/\s+/)
    .findLast((word) => word.startsWith(prefix))
    ?.slice(prefix.length);
}

function readText(path: string, label: string): string {
  try {
    return decodeText(readFileSync(path.startsWith('file:/') ? new URL(path) : path.replace(/^file:/, '')));
  } catch (error) {
    const code = systemErrorCode(error) ?? 'not a path';
    throw badSetting(`${label} cannot be read (${code}); mount it there, or correct the path.`);
  }
}

/**
 * Replaces each `${name}` with its Java system property, as Java does. An undefined name is an error, because the
 * literal placeholder would be a password that anyone can guess.
 */
function expandProperties(
  { module, options }: JaasEntry,
  environment: Environment,
  label: string,
): JaasEntry {
  const fill = (_: string, name: string): string => {
    const value = javaProperty(environment, name);
    if (value !== undefined) return value;
    throw unsupportedSetting(
      `${label} has a \${...} that no -D in KAFKA_OPTS defines; write the value in its place.`,
    );
  };
  return {
    module,
    options: new Map([...options].map(([name, value]) => [name, value.replace(/\$\{([^}]*)}/g, fill)])),
  };
}

/** Returns the first of these sections that the file has. */
function readSection(environment: Environment, names: readonly string[]): Jaas | undefined {
  // The path may follow a second "=", which tells Java to read no other JAAS file.
  const path = javaProperty(environment, JAAS_FILE_PROPERTY)?.replace(/^=/, '');
  if (path === undefined) return undefined;
  const label = `The JAAS file ${quote(path)} of KAFKA_OPTS`;
  const sections = parseJaasFile(readText(path, label), label);
  const entries = names.map((name) => sections.get(name)).find(Boolean);
  return entries && { entries: entries.map((entry) => expandProperties(entry, environment, label)), label };
}

/**
 * Returns the file's `<listener>.KafkaServer` section, or else its `KafkaServer` section, which serves all listeners.
 */
export function jaasFromFile(environment: Environment, listenerName: string): Jaas | undefined {
  return readSection(environment, [`${listenerName.toLowerCase()}.KafkaServer`, 'KafkaServer']);
}

/** Returns the login in the file's `KafkaClient` section, which Kafka's tools use if they have no `sasl.jaas.config`. */
export function clientJaasFromFile(environment: Environment): JaasEntry | undefined {
  return readSection(environment, ['KafkaClient'])?.entries[0];
}
