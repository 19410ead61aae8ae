import { isBrokerSetting, probablyMeant } from './broker-settings.ts';
import { isClientSettingToo } from './client-names.ts';
import { Rank, type Setting } from './settings.ts';
import { badSetting } from './errors.ts';
import { quote } from '../host/wording.ts';

export type Environment = Record<string, string | undefined>;

/** Kubernetes gives every pod a KAFKA_PORT once a service is named kafka, and KAFKA_HOST_NAME is as often a client's. */
const NOT_FROM_VARIABLES = ['port', 'host.name'];

/** Kafka's images read these, though they name no setting. */
const IMAGE_VARIABLE =
  /^KAFKA_(CREATE_TOPICS|KRAFT_CLUSTER_ID|SSL_(KEY|TRUST)STORE_FILENAME|SSL_(KEY|KEYSTORE|TRUSTSTORE)_CREDENTIALS)$/;

/** Undefined if it is blank, which is what compose makes of an unset `${NAME}`. */
export function readVariable(environment: Environment, variable: string): string | undefined {
  // Quotes reach us from env files and from compose's `- NAME="value"`.
  return environment[variable]?.trim().replace(/^(["'])([^]*)\1$/, '$2') || undefined;
}

function settingName(suffix: string): string {
  return suffix.toLowerCase().replace(/_{1,3}/g, (run) => '._-'.charAt(run.length - 1));
}

function variableSuffix(name: string): string {
  return name.toUpperCase().replaceAll('.', '_');
}

/** wurstmeister's image fills these in by running shell commands. A blank host and port 0 mean "the listener's own". */
function withoutCommands(variable: string, text: string, warnings: string[]): string {
  const plain = text.replaceAll('_{HOSTNAME_COMMAND}', '').replaceAll('_{PORT_COMMAND}', '0');
  if (plain !== text) {
    warnings.push(
      `${variable} holds a _{..._COMMAND}, which Ottla never runs, so the listener's own address stands in; write the host and port there if clients need others.`,
    );
  }
  return plain;
}

interface Variable {
  readonly variable: string;
  readonly prefix: string;
  /** The setting that it would name. */
  readonly name: string;
}

const BITNAMI_PREFIX = 'KAFKA_CFG_';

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
 * The names of the variables that count, and of those that are left to an app. A shell often has an app's
 * KAFKA_COMPRESSION_TYPE, so a name that clients use too counts only beside one that only brokers have. The Dockerfile
 * sets KAFKA_LOG_DIRS, so in the image all of them count.
 */
export function sortVariables(environment: Environment): { applied: string[]; passedOver: string[] } {
  const found = kafkaVariables(environment).filter(
    (each) =>
      (namesSetting(each) || IMAGE_VARIABLE.test(each.variable)) && readVariable(environment, each.variable),
  );
  const isForBroker = found.some(
    ({ variable, prefix, name }) =>
      prefix === BITNAMI_PREFIX || IMAGE_VARIABLE.test(variable) || !isClientSettingToo(name),
  );
  const names = found.map(({ variable }) => variable);
  const clusterId = readVariable(environment, 'CLUSTER_ID') ? ['CLUSTER_ID'] : [];
  return isForBroker
    ? { applied: [...clusterId, ...names], passedOver: [] }
    : { applied: clusterId, passedOver: names };
}

/** The broker settings among the variables. The others belong to apps and scripts, and their values are never read. */
export function environmentSettings(environment: Environment, warnings: string[]): Setting[] {
  const settings: Setting[] = [];
  const { applied } = sortVariables(environment);
  for (const { variable, prefix, name } of kafkaVariables(environment)) {
    const isBitnami = prefix === BITNAMI_PREFIX;
    if (!isBrokerSetting(name)) {
      const meant = probablyMeant(name);
      if (meant !== undefined) {
        warnings.push(
          `Ignoring ${variable}, which names no broker setting; did you mean ${prefix}${variableSuffix(meant)}?`,
        );
      } else if (isBitnami) {
        warnings.push(`Ignoring ${variable}, which names no broker setting; remove it.`);
      }
      continue;
    }
    const text = applied.includes(variable) ? readVariable(environment, variable) : undefined;
    if (text === undefined) continue;
    settings.push({
      name,
      text: withoutCommands(variable, text, warnings),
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
      warnings.push(`Ottla never runs ${variable}; put its result in ${replacement} if you need it.`);
    }
  }
  return settings;
}

export function environmentClusterId(environment: Environment): string | undefined {
  for (const variable of ['KAFKA_KRAFT_CLUSTER_ID', 'CLUSTER_ID']) {
    const id = readVariable(environment, variable);
    if (id === undefined) continue;
    // Kafka takes any text, though its tools make 22 characters of base64url.
    if (/^[\w.+/=-]{1,255}$/.test(id)) return id;
    throw badSetting(
      `${variable} cannot be ${quote(id)}; use letters, digits, "-" and "_", or unset it to get a random id.`,
    );
  }
  return undefined;
}
