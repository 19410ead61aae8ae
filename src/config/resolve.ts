import path from 'node:path';
import { resolveAuthorizer } from './security/authorizer.ts';
import { BrokerConfig, type ListenerConfig } from './broker-config.ts';
import {
  brokerDefinition,
  hasEffect,
  isBrokerSetting,
  isSupportedSecuritySetting,
  suggestBrokerSetting,
  stripListenerPrefix,
} from './broker-settings.ts';
import { checkLocalCluster } from './cluster.ts';
import { whereSettingBelongs } from './misplaced.ts';
import { environmentClusterId, environmentSettings } from './environment.ts';
import type { ConfigInput } from './input.ts';
import { formatAddress, resolveListeners } from './listeners.ts';
import { defaultMaxMemoryBytes } from './memory-size.ts';
import {
  isUnusedSecuritySetting,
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

/** The dev profile's defaults. They remove a wait, and the floors that would keep a test from asking for short times. */
const DEV_DEFAULTS = {
  'group.initial.rebalance.delay.ms': '0',
  'group.share.min.heartbeat.interval.ms': '1',
  'group.share.min.record.lock.duration.ms': '1000',
  'group.share.min.session.timeout.ms': '1',
  'group.streams.min.heartbeat.interval.ms': '1',
  'group.streams.min.session.timeout.ms': '1',
};

export function gatherSettings(
  { file, environment = {}, imageSettings = [], overrides = {} }: ConfigInput,
  warnings: string[],
): Settings {
  const settings = new Settings();
  const describeUnknown = (name: string): string => {
    const suggestion = suggestBrokerSetting(name);
    const fix = suggestion ? `did you mean ${suggestion}?` : whereSettingBelongs(name);
    return `${quote(name)}; ${fix ?? 'remove it.'}`;
  };
  for (const [name, text] of file ?? []) {
    // Kafka ignores unknown names in the file, because plugins keep their settings there too.
    if (isBrokerSetting(name))
      settings.add({ name, text, rank: Rank.FILE, label: `${name} in the properties file` });
    else if (isPlausibleName(name)) warnings.push(`Ignoring the unknown setting ${describeUnknown(name)}`);
    else
      warnings.push(
        'Ignoring a line of the properties file that names no setting; check for a missing \\ or #.',
      );
  }
  for (const setting of environmentSettings(environment, warnings)) settings.add(setting);
  for (const setting of imageSettings) settings.add(setting);
  for (const [name, value] of Object.entries(overrides)) {
    if (!isBrokerSetting(name)) throw badSetting(`No broker setting is named ${describeUnknown(name)}`);
    settings.add({ name, text: String(value), rank: Rank.OVERRIDE, label: name });
  }
  return settings;
}

/**
 * Whether an unknown key looks like a setting's name, and so is safe to log. If a line lacks its trailing backslash,
 * the rest of the value is read as a key, and it may be part of a secret.
 */
function isPlausibleName(name: string): boolean {
  return /^[^\s/+"]*\.[^\s/+"]*$/.test(name) || suggestBrokerSetting(name) !== undefined;
}

/** In a properties file, quotes and a trailing comment are part of the value. */
function syntaxHint(text: string): string {
  if (/\s#/.test(text)) return ', and put the comment on a line of its own';
  return /^["']/.test(text) ? ', without quotes' : '';
}

function checkValues(settings: Settings): void {
  for (const { name, text, label } of settings.all()) {
    const overridden = isSupportedSecuritySetting(name)
      ? brokerDefinition(stripListenerPrefix(name))
      : undefined;
    // When a setting has a listener's prefix, Kafka accepts its choices in any letter case.
    const definition = brokerDefinition(name) ?? (overridden && { ...overridden, ignoreCase: true });
    // The error below shows the value. It can never show a password, because any text is valid for a password setting.
    const expected = definition && unmetExpectation(definition, text);
    if (expected === undefined) continue;
    throw badSetting(`${label} cannot be ${quote(text)}; use ${expected}${syntaxHint(text)}.`);
  }
}

function resolveNodeId(settings: Settings): number | undefined {
  const nodeId = settings.get('node.id');
  const brokerId = settings.get('broker.id');
  // With ZooKeeper, broker.id=-1 asked for any free id, so it counts as unset.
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

/**
 * Resolves the listeners and the authorizer. A placeholder of a config provider (KIP-297) is an error only if the
 * broker has security turned on, or if the settings are invalid anyway. Otherwise it only causes a warning.
 */
function resolveListenersAndAuthorizer(
  settings: Settings,
  input: ConfigInput,
  warnings: string[],
): { listeners: ListenerConfig[]; authorizer: ReturnType<typeof resolveAuthorizer> } {
  let access;
  try {
    checkValues(settings);
    access = {
      listeners: resolveListeners(settings, input, warnings).map((each) => ({
        ...each,
        gateway: input.gateway,
      })),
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

/**
 * Merges and validates all sources of settings. In order of precedence, they are: flags, overrides, environment
 * variables, the properties file, the dev profile, and Kafka's defaults. Throws a UserError if a setting is invalid.
 */
export function resolveConfig(input: ConfigInput = {}): BrokerConfig {
  const { strict = false, environment = {} } = input;
  const warnings = [...(input.imageWarnings ?? [])];
  const settings = gatherSettings(input, warnings);
  const { listeners, authorizer } = resolveListenersAndAuthorizer(settings, input, warnings);
  const hasAuthorizer = authorizer !== undefined;
  requireSecuredListener(input, settings, listeners);
  refusePlugins(settings, listeners, hasAuthorizer);
  refuseRevocationChecks(input, listeners);
  warnings.push(...openListenerWarnings(input, listeners));
  const quorum = resolveQuorum(settings, input, listeners, warnings);
  const nodeId = resolveNodeId(settings);
  const fromDirs = input.from?.map((directory) => absolutePath('The directory to start from', directory));
  const logDirs = fromDirs ? [...new Set(fromDirs)] : resolveLogDirs(settings, input.dataDir);

  const texts = new Map<string, string>([
    ['process.roles', 'broker,controller'],
    ['listeners', listeners.map((each) => `${each.name}://${formatAddress(each.host, each.port)}`).join(',')],
  ]);
  const { brokers: brokerCount = 1 } = input;
  if (!strict) for (const [name, text] of Object.entries(DEV_DEFAULTS)) texts.set(name, text);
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
  const outboundLabels = new Set(quorum && [...quorum.toControllers.labels, ...quorum.toBrokers.labels]);
  const isUsed = (name: string): boolean =>
    outboundLabels.has(settings.label(name)) ||
    (hasEffect(name) && !isUnusedSecuritySetting(name, listeners, hasAuthorizer));
  refusePlaceholders(settings, (name) => outboundLabels.has(settings.label(name)));
  warnings.push(...placeholderProblems(settings, isUsed));
  const ignored = settings.all().flatMap(({ name }) => (isUsed(name) ? [] : [escapeControls(name)]));
  if (ignored.length > 0)
    warnings.push(`These settings have no effect in Ottla: ${ignored.sort().join(', ')}.`);

  const config = new BrokerConfig(texts, {
    strict,
    form: quorum ? 'quorum' : input.brokers === undefined ? 'lone' : 'local',
    quorum,
    brokerCount,
    isScratchCopy: fromDirs !== undefined,
    maxMemoryBytes: input.maxMemoryBytes ?? defaultMaxMemoryBytes(),
    kafkaVersion: input.kafkaVersion,
    nodeId,
    clusterId: environmentClusterId(environment),
    logDirs,
    listeners,
    authorizer,
    topics: mergeTopics(environment, input.topics ?? []).filter(
      ({ name }) => !input.seededNames?.includes(name),
    ),
    defaultCompatibility: input.defaultCompatibility,
    warnings: [...new Set(warnings)],
  });
  if (config.form === 'local') checkLocalCluster(config, settings);
  checkTopicDefaults(config, settings);
  for (const topic of config.topics) checkTopic(config, topic);
  return config;
}
