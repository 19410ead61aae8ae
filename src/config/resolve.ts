import path from 'node:path';
import { resolveAuthorizer } from './security/authorizer.ts';
import { BrokerConfig, type ListenerConfig } from './broker-config.ts';
import {
  brokerDefinition,
  hasEffect,
  isBrokerSetting,
  isHonouredSecurity,
  probablyMeant,
  withoutListener,
} from './broker-settings.ts';
import { checkLocalCluster } from './cluster.ts';
import { environmentClusterId, environmentSettings } from './environment.ts';
import type { ConfigInput } from './input.ts';
import { formatAddress, resolveListeners } from './listeners.ts';
import { defaultMaxMemoryBytes } from './memory-size.ts';
import {
  isIdleSecurity,
  openListenerWarnings,
  placeholderProblems,
  refusePlaceholders,
  refuseRevocationChecks,
  requireSecuredListener,
} from './security/security-checks.ts';
import { refusePlugins } from './security/plugins.ts';
import { resolveQuorum } from './resolve-quorum.ts';
import { Rank, Settings } from './settings.ts';
import { illegalTopicDefault, topicConfigProblem } from './topic-config.ts';
import { checkTopic, mergeTopics } from './topic-specs.ts';
import { unmetExpectation } from './values.ts';
import { badSetting } from './errors.ts';
import { escapeControls, quote } from '../host/wording.ts';

function gatherSettings(
  { file, environment = {}, overrides = {} }: ConfigInput,
  warnings: string[],
): Settings {
  const settings = new Settings();
  const unknown = (name: string): string => {
    const meant = probablyMeant(name);
    return `${quote(name)}; ${meant === undefined ? 'remove it.' : `did you mean ${meant}?`}`;
  };
  for (const [name, text] of file ?? []) {
    // Kafka passes over what it does not know in a file, where plugins keep their settings too.
    if (isBrokerSetting(name))
      settings.add({ name, text, rank: Rank.FILE, label: `${name} in the properties file` });
    else if (isPlausibleName(name)) warnings.push(`Ignoring the unknown setting ${unknown(name)}`);
    else
      warnings.push(
        'Ignoring a line of the properties file that names no setting; check for a missing \\ or #.',
      );
  }
  for (const setting of environmentSettings(environment, warnings)) settings.add(setting);
  for (const [name, value] of Object.entries(overrides)) {
    if (!isBrokerSetting(name)) throw badSetting(`No broker setting is named ${unknown(name)}`);
    settings.add({ name, text: String(value), rank: Rank.OVERRIDE, label: name });
  }
  return settings;
}

/** The rest of a value that lost its continuation mark reads as a key, and it may be part of a secret. */
function isPlausibleName(name: string): boolean {
  return /^[^\s/+"]*\.[^\s/+"]*$/.test(name) || probablyMeant(name) !== undefined;
}

/** In a properties file, quotes and a trailing comment are part of the value. */
function syntaxHint(text: string): string {
  if (/\s#/.test(text)) return ', and put the comment on a line of its own';
  return /^["']/.test(text) ? ', without quotes' : '';
}

function checkValues(settings: Settings): void {
  for (const { name, text, label } of settings.all()) {
    const overridden = isHonouredSecurity(name) ? brokerDefinition(withoutListener(name)) : undefined;
    // Under a listener's prefix, Kafka takes a choice in any case.
    const definition = brokerDefinition(name) ?? (overridden && { ...overridden, anyCase: true });
    // Any text is a legal password, so no secret reaches this message.
    const expected = definition && unmetExpectation(definition, text);
    if (expected === undefined) continue;
    throw badSetting(`${label} cannot be ${quote(text)}; use ${expected}${syntaxHint(text)}.`);
  }
}

function resolveNodeId(settings: Settings): number | undefined {
  const nodeId = settings.get('node.id');
  const brokerId = settings.get('broker.id');
  // Under ZooKeeper, -1 asked for any free id.
  if (brokerId === undefined || Number(brokerId.text) === -1) return nodeId && Number(nodeId.text);
  if (nodeId && nodeId.rank > brokerId.rank) return Number(nodeId.text);
  const id = Number(brokerId.text);
  if (id < 0) throw badSetting(`${brokerId.label} cannot be ${id}; use a whole number from 0.`);
  if (nodeId?.rank === brokerId.rank && Number(nodeId.text) !== id) {
    throw badSetting(
      `${nodeId.label} is ${Number(nodeId.text)} but ${brokerId.label} is ${id}; remove one of them.`,
    );
  }
  return id;
}

function absolutePath(label: string, directory: string): string {
  // oxlint-disable-next-line no-control-regex
  if (directory.trim() === '' || /[\0-\x1f]/.test(directory)) {
    throw badSetting(
      `${label} cannot be ${quote(directory)}; name a directory, with / or \\\\ for a backslash in a properties file.`,
    );
  }
  return path.resolve(directory);
}

function resolveLogDirs(settings: Settings, dataDir: string | undefined): string[] {
  const name = ['log.dirs', 'log.dir'].find((each) => settings.get(each) !== undefined);
  if (dataDir !== undefined || name === undefined)
    return [absolutePath('The data directory', dataDir ?? 'ottla-data')];
  return [...new Set(settings.list(name).map((directory) => absolutePath(settings.label(name), directory)))];
}

function checkTopicDefaults(config: BrokerConfig, settings: Settings): void {
  const illegal = illegalTopicDefault(config);
  const setting = illegal && settings.get(illegal.name);
  if (setting)
    throw badSetting(`${setting.label} cannot be ${quote(setting.text)}; use ${illegal.expected}.`);
  const problem = topicConfigProblem(config, new Map());
  if (problem !== undefined) throw badSetting(`The log.cleaner settings conflict: ${problem}`);
}

/** A provider's placeholder stops only a broker that has something to guard, or that could not start with it anyway. */
function resolveAccess(
  settings: Settings,
  input: ConfigInput,
  warnings: string[],
): { listeners: ListenerConfig[]; authorizer: ReturnType<typeof resolveAuthorizer> } {
  let access;
  try {
    checkValues(settings);
    access = {
      listeners: resolveListeners(settings, input, warnings),
      authorizer: resolveAuthorizer(settings, warnings),
    };
  } catch (error) {
    refusePlaceholders(settings, hasEffect);
    throw error;
  }
  if (access.authorizer || access.listeners.some(({ protocol }) => protocol !== 'PLAINTEXT'))
    refusePlaceholders(settings, hasEffect);
  return access;
}

/** Merges every source of settings, strongest first: flags, overrides, variables, the file, the dev profile, Kafka's defaults. */
export function resolveConfig(input: ConfigInput = {}): BrokerConfig {
  const { strict = false, environment = {} } = input;
  const warnings: string[] = [];
  const settings = gatherSettings(input, warnings);
  const { listeners, authorizer } = resolveAccess(settings, input, warnings);
  const hasAuthorizer = authorizer !== undefined;
  requireSecuredListener(input, settings, listeners);
  refusePlugins(settings, listeners, hasAuthorizer);
  refuseRevocationChecks(input, listeners);
  warnings.push(...openListenerWarnings(input, listeners));
  const quorum = resolveQuorum(settings, input, listeners, warnings);
  const nodeId = resolveNodeId(settings);
  const borrowed = input.from?.map((directory) => absolutePath('The directory to start from', directory));
  const logDirs = borrowed ? [...new Set(borrowed)] : resolveLogDirs(settings, input.dataDir);

  const texts = new Map<string, string>([
    ['process.roles', 'broker,controller'],
    ['listeners', listeners.map((each) => `${each.name}://${formatAddress(each.host, each.port)}`).join(',')],
  ]);
  const { brokers: brokerCount = 1 } = input;
  if (!strict) texts.set('group.initial.rebalance.delay.ms', '0');
  if (!strict && brokerCount > 1) texts.set('default.replication.factor', String(Math.min(brokerCount, 3)));
  for (const { name, text } of settings.all()) texts.set(name, text);
  texts.set('log.dirs', logDirs.join(','));
  if (nodeId !== undefined) texts.set('node.id', String(nodeId));
  const metadataDir = settings.text('metadata.log.dir');
  if (metadataDir === undefined) texts.delete('metadata.log.dir');
  else texts.set('metadata.log.dir', absolutePath(settings.label('metadata.log.dir'), metadataDir));

  const replicas = Number(settings.text('default.replication.factor') ?? 1);
  if (replicas > brokerCount && !quorum) {
    if (!strict) texts.set('default.replication.factor', String(brokerCount));
    const outcome = strict
      ? `topics that rely on it cannot be created; set it to ${brokerCount}`
      : `topics get ${brokerCount} ${brokerCount === 1 ? 'replica' : 'replicas'}`;
    warnings.push(
      `${settings.label('default.replication.factor')} is ${replicas} and there ${brokerCount === 1 ? 'is one broker' : `are ${brokerCount} brokers`}, so ${outcome}.`,
    );
  }
  const outward = new Set(quorum && [...quorum.toControllers.labels, ...quorum.toBrokers.labels]);
  const isRead = (name: string): boolean =>
    outward.has(settings.label(name)) || (hasEffect(name) && !isIdleSecurity(name, listeners, hasAuthorizer));
  refusePlaceholders(settings, (name) => outward.has(settings.label(name)));
  warnings.push(...placeholderProblems(settings, isRead));
  const ignored = settings.all().flatMap(({ name }) => (isRead(name) ? [] : [escapeControls(name)]));
  if (ignored.length > 0)
    warnings.push(`These settings have no effect in Ottla: ${ignored.sort().join(', ')}.`);

  const config = new BrokerConfig(texts, {
    strict,
    form: quorum ? 'quorum' : input.brokers === undefined ? 'lone' : 'local',
    quorum,
    brokerCount,
    isBorrowed: borrowed !== undefined,
    maxMemoryBytes: input.maxMemoryBytes ?? defaultMaxMemoryBytes(),
    nodeId,
    clusterId: environmentClusterId(environment),
    logDirs,
    listeners,
    authorizer,
    topics: mergeTopics(environment, input.topics ?? []).filter(
      ({ name }) => !input.seededNames?.includes(name),
    ),
    warnings: [...new Set(warnings)],
  });
  if (config.form === 'local') checkLocalCluster(config, settings);
  checkTopicDefaults(config, settings);
  for (const topic of config.topics) checkTopic(config, topic);
  return config;
}
