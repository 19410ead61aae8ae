/**
 * Reads broker settings from `KAFKA_*` environment variables, as the Docker images of Apache, Confluent, Bitnami and
 * wurstmeister do.
 */
import { isBrokerSetting, suggestBrokerSetting } from './broker-settings.ts';
import { isClientSettingToo } from './client-names.ts';
import { unescape } from './properties.ts';
import { Rank, type Setting } from './settings.ts';
import { badSetting } from './errors.ts';
import { quote } from '../host/wording.ts';

export type Environment = Record<string, string | undefined>;

/**
 * Ottla's Dockerfile sets this variable to `/`. The paths and unprefixed variables of Kafka's Docker images count only
 * if it is set, so that they never affect a broker that a developer starts in a shell.
 */
export const IMAGE_ROOT_VARIABLE = 'OTTLA_IMAGE_ROOT';

/**
 * These settings are not read from plain `KAFKA_*` variables. Kubernetes sets KAFKA_PORT in every pod once a service is
 * named kafka, and KAFKA_HOST_NAME often belongs to a client.
 */
const NOT_FROM_VARIABLES = ['port', 'host.name'];

/** Kafka's Docker images read these variables, although they do not name a broker setting. */
const IMAGE_VARIABLE =
  /^KAFKA_(CREATE_TOPICS|KRAFT_CLUSTER_ID|SSL_(KEY|TRUST)STORE_FILENAME|SSL_(KEY|KEYSTORE|TRUSTSTORE)_CREDENTIALS)$/;

/**
 * Returns a variable's value. Returns undefined if it is blank, because Docker Compose turns an unset `${NAME}` into
 * "".
 */
export function readVariable(environment: Environment, variable: string): string | undefined {
  // Env files and Docker Compose's `- NAME="value"` leave the quotes in the value.
  return environment[variable]?.trim().replace(/^(["'])([^]*)\1$/, '$2') || undefined;
}

/** Converts a variable's name to a setting's name: `_` becomes `.`, `__` becomes `_`, and `___` becomes `-`. */
export function settingName(suffix: string): string {
  return suffix.toLowerCase().replace(/_{1,3}/g, (run) => '._-'.charAt(run.length - 1));
}

function variableSuffix(name: string): string {
  return name.toUpperCase().replaceAll('.', '_');
}

/** Returns a setting's value. A blank variable counts as unset, except for the one setting that a blank turns off. */
function readSetting(environment: Environment, { variable, name }: Variable): string | undefined {
  const isBlankAValue =
    name.endsWith('ssl.endpoint.identification.algorithm') && environment[variable] !== undefined;
  return readVariable(environment, variable) ?? (isBlankAValue ? '' : undefined);
}

/**
 * Kafka's images paste a value into a properties file, so compose files use that format's `\` escapes and continued
 * lines. Outside the image, a backslash may belong to a Windows path or a password. There the escapes are decoded only
 * if the value could not be valid as it stands.
 */
function withoutEscapes(environment: Environment, { variable, name }: Variable, text: string): string {
  const joined = text.replace(/\\(?:\r?\n[ \t]*|[^])/g, (escape) => (escape.includes('\n') ? '' : escape));
  const isEscaped =
    environment[IMAGE_ROOT_VARIABLE] ||
    (/(sasl\.jaas\.config|listeners|protocol\.map|enabled\.mechanisms)$/.test(name) &&
      joined.replace(/"(?:[^"\\]|\\[^])*"|'[^']*'/g, '').includes('\\'));
  return isEscaped ? unescape(joined, variable) : joined;
}

/**
 * Replaces the placeholders that the wurstmeister/kafka Docker image fills in by running shell commands. The host
 * becomes blank and the port becomes 0, which both mean that the listener's own address is used.
 */
function withoutCommands(variable: string, text: string, warnings: string[]): string {
  const plain = text.replaceAll('_{HOSTNAME_COMMAND}', '').replaceAll('_{PORT_COMMAND}', '0');
  if (plain !== text) {
    warnings.push(
      `${variable} holds a _{..._COMMAND}, which Ottla never runs outside its image, so the listener's own address is used; if clients need another address, write its host and port there.`,
    );
  }
  return plain;
}

interface Variable {
  readonly variable: string;
  readonly prefix: string;
  /** The name of the setting that the variable would set. */
  readonly name: string;
}

export const BITNAMI_PREFIX = 'KAFKA_CFG_';

/** Whether `image/translate.ts` has anything to do. Outside the image, only Bitnami's variables need it. */
export function needsTranslation(environment: Environment): boolean {
  return Object.keys(environment).some(
    (variable) =>
      (variable === IMAGE_ROOT_VARIABLE ||
        variable.startsWith(BITNAMI_PREFIX) ||
        variable === 'KAFKA_CLIENT_USERS') &&
      readVariable(environment, variable),
  );
}

function kafkaVariables(environment: Environment): Variable[] {
  return Object.keys(environment)
    .sort()
    .flatMap((variable) => {
      const [, prefix, suffix] = /^(KAFKA_(?:CFG_)?)(\w+)$/.exec(variable) ?? [];
      return prefix && suffix ? { variable, prefix, name: settingName(suffix) } : [];
    });
}

function namesSetting({ prefix, name }: Variable): boolean {
  return isBrokerSetting(name) && (prefix === BITNAMI_PREFIX || !NOT_FROM_VARIABLES.includes(name));
}

/**
 * Splits the `KAFKA_*` variables into those that the broker applies and those that it ignores.
 *
 * A developer's shell often has variables that are meant for an application, such as KAFKA_COMPRESSION_TYPE. So a name
 * that clients use too is applied only if a variable that only brokers use is also set. In Ottla's image, all
 * variables are applied.
 */
export function classifyVariables(environment: Environment): { applied: string[]; ignored: string[] } {
  const found = kafkaVariables(environment).filter(
    (each) =>
      (namesSetting(each) || IMAGE_VARIABLE.test(each.variable)) &&
      readSetting(environment, each) !== undefined,
  );
  const isForBroker =
    environment[IMAGE_ROOT_VARIABLE] ||
    found.some(
      ({ variable, prefix, name }) =>
        prefix === BITNAMI_PREFIX || IMAGE_VARIABLE.test(variable) || !isClientSettingToo(name),
    );
  const names = found.map(({ variable }) => variable);
  const clusterId = readVariable(environment, 'CLUSTER_ID') ? ['CLUSTER_ID'] : [];
  return isForBroker
    ? { applied: [...clusterId, ...names], ignored: [] }
    : { applied: clusterId, ignored: names };
}

/** Returns the broker settings among the variables. The values of all other variables are never read. */
export function environmentSettings(environment: Environment, warnings: string[]): Setting[] {
  const settings: Setting[] = [];
  const { applied } = classifyVariables(environment);
  for (const each of kafkaVariables(environment)) {
    const { variable, prefix, name } = each;
    const isBitnami = prefix === BITNAMI_PREFIX;
    if (!isBrokerSetting(name)) {
      const suggestion = suggestBrokerSetting(name);
      if (suggestion !== undefined) {
        warnings.push(
          `Ignoring ${variable}, which names no broker setting; did you mean ${prefix}${variableSuffix(suggestion)}?`,
        );
      } else if (isBitnami) {
        warnings.push(`Ignoring ${variable}, which names no broker setting; remove it.`);
      }
      continue;
    }
    const text = applied.includes(variable) ? readSetting(environment, each) : undefined;
    if (text === undefined) continue;
    settings.push({
      name,
      text: withoutCommands(variable, withoutEscapes(environment, each, text), warnings),
      rank: isBitnami ? Rank.BITNAMI_VARIABLE : Rank.VARIABLE,
      label: variable,
    });
  }

  for (const [variable, replacement] of [
    ['HOSTNAME_COMMAND', 'KAFKA_ADVERTISED_LISTENERS'],
    ['BROKER_ID_COMMAND', 'KAFKA_BROKER_ID'],
    ['RACK_COMMAND', 'KAFKA_BROKER_RACK'],
  ] as const) {
    if (environment[variable] && !environment[replacement]) {
      warnings.push(
        `Ottla never runs ${variable} outside its image; put its result in ${replacement} if you need it.`,
      );
    }
  }
  return settings;
}

export function environmentClusterId(environment: Environment): string | undefined {
  for (const variable of ['KAFKA_KRAFT_CLUSTER_ID', 'CLUSTER_ID']) {
    const id = readVariable(environment, variable);
    if (id === undefined) continue;
    // Kafka accepts any text as a cluster id, although its tools generate 22 characters of base64url.
    if (/^[\w.+/=-]{1,255}$/.test(id)) return id;
    throw badSetting(
      `${variable} cannot be ${quote(id)}; use letters, digits, "-" and "_", or unset it to get a random id.`,
    );
  }
  return undefined;
}
