import { isBrokerSetting, probablyMeant } from './broker-settings.ts';
import { Rank, type Setting } from './settings.ts';
import { badSetting, quote } from './wording.ts';

export type Environment = Record<string, string | undefined>;

/** Kubernetes gives every pod a KAFKA_PORT once a service is named kafka, and KAFKA_HOST_NAME is as often a client's. */
const NOT_FROM_VARIABLES = ['port', 'host.name'];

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

/** The broker settings among the variables. The others belong to apps and scripts, and their values are never read. */
export function environmentSettings(environment: Environment, warnings: string[]): Setting[] {
  const settings: Setting[] = [];
  for (const variable of Object.keys(environment).sort()) {
    const [, prefix, suffix] = /^(KAFKA_(?:CFG_)?)(\w+)$/.exec(variable) ?? [];
    if (prefix === undefined || suffix === undefined) continue;
    const name = settingName(suffix);
    const isBitnami = prefix === 'KAFKA_CFG_';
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
    if (NOT_FROM_VARIABLES.includes(name) && !isBitnami) continue;
    const text = readVariable(environment, variable);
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
