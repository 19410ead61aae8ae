import type { AuthorizerSettings } from './security/authorizer.ts';
import type { SecurityProtocol } from './listener-settings.ts';
import type { QuorumSettings } from './quorum.ts';
import type { SaslSettings } from './security/sasl.ts';
import type { TlsSettings } from './security/tls.ts';
import { brokerDefinition, brokerDefinitions } from './broker-settings.ts';
import { type Definition, SettingType, type Value } from './definition.ts';
import { ConfigSource, type DescribedSetting, type Synonym } from './described-setting.ts';
import { dynamicSettingProblem, MIN_ISR } from './dynamic-settings.ts';
import { type Policies, resolvePolicies } from './policies.ts';
import { HONOURED_SETTINGS } from './tables/honoured.ts';
import { BROKER_SYNONYMS } from './tables/topic.ts';
import { parseValue, renderValue } from './values.ts';

export type SettingName = keyof typeof HONOURED_SETTINGS;
export type SettingValue<Name extends SettingName> = Required<(typeof HONOURED_SETTINGS)[Name]>['parsed'];

export interface ListenerConfig {
  name: string;
  protocol: SecurityProtocol;
  tls: TlsSettings | undefined;
  sasl: SaslSettings | undefined;
  /** What to bind. An IPv6 address has no brackets. */
  host: string;
  port: number;
  /** What to bind if `host` does not resolve, as a container's name does not outside its network. */
  fallbackHost: string;
  /** Undefined means the address that the connection arrived on. */
  advertisedHost: string | undefined;
  /** Undefined means the bound port. */
  advertisedPort: number | undefined;
}

/** A topic to create at start, unless it exists. */
export interface TopicSpec {
  name: string;
  /** Undefined means `num.partitions`. */
  partitions: number | undefined;
  /** Undefined means one on each broker, up to 3. */
  replicas?: number | undefined;
  /** In place of that 3. */
  mostReplicas?: number | undefined;
  config: Record<string, string>;
}

type Texts = ReadonlyMap<string, string>;

/** The broker settings in the metadata log. */
export interface StoredSettings {
  readonly cluster: Texts;
  readonly own: Texts;
}

export const NOTHING_STORED: StoredSettings = { cluster: new Map(), own: new Map() };

interface Layer {
  readonly source: number;
  readonly texts: Texts;
}

type Parts = Pick<
  BrokerConfig,
  | 'strict'
  | 'form'
  | 'quorum'
  | 'brokerCount'
  | 'isBorrowed'
  | 'maxMemoryBytes'
  | 'nodeId'
  | 'clusterId'
  | 'logDirs'
  | 'listeners'
  | 'authorizer'
  | 'topics'
  | 'warnings'
>;

/** A broker's settings, merged and checked. `resolveConfig` makes one. */
export class BrokerConfig {
  /** `--strict` was given. Code that behaves differently under it tests one of the `policies`. */
  readonly strict: boolean;
  readonly policies: Policies;
  /** One broker with its controller, several with one controller in this process, or one under Kafka's controllers. */
  readonly form: 'lone' | 'local' | 'quorum';
  /** Only in the last form. */
  readonly quorum: QuorumSettings | undefined;
  /** In this process. */
  readonly brokerCount: number;
  /** The directories came by `--from`: they are never written, and none of their records may expire. */
  readonly isBorrowed: boolean;
  /** The most record data that is held in memory, over all nodes. Data on disk does not count. */
  readonly maxMemoryBytes: number;
  /** Undefined when the user set none: then the directory's own applies, or 1. */
  readonly nodeId: number | undefined;
  readonly clusterId: string | undefined;
  /** Absolute paths. */
  readonly logDirs: string[];
  /** The first is the one for clients on this machine. */
  readonly listeners: ListenerConfig[];
  readonly authorizer: AuthorizerSettings | undefined;
  readonly topics: TopicSpec[];
  /** One line each, to be logged once. */
  readonly warnings: string[];

  readonly #texts: Texts;
  #stored = NOTHING_STORED;
  #liftedDefaults: readonly SettingName[] = [];
  /** Strongest first: this broker's own settings, the cluster's, and those of the start. */
  #layers: Layer[] = [];
  /** Parsed ahead, because request handlers read these. */
  readonly #values = new Map<string, Value | null>();
  readonly #watchers = new Set<() => void>();

  /** `texts` holds what was set, and all of it is legal. */
  constructor(texts: Texts, parts: Parts, stored = NOTHING_STORED) {
    this.strict = parts.strict;
    this.policies = resolvePolicies(parts);
    this.form = parts.form;
    this.quorum = parts.quorum;
    this.brokerCount = parts.brokerCount;
    this.isBorrowed = parts.isBorrowed;
    this.maxMemoryBytes = parts.maxMemoryBytes;
    this.nodeId = parts.nodeId;
    this.clusterId = parts.clusterId;
    this.logDirs = parts.logDirs;
    this.listeners = parts.listeners;
    this.authorizer = parts.authorizer;
    this.topics = parts.topics;
    this.warnings = parts.warnings;
    this.#texts = texts;
    this.#merge(stored);
  }

  /** A setting that Kafka calls dynamic can change between two calls. */
  get<Name extends SettingName>(name: Name): SettingValue<Name> {
    return this.#values.get(name) as SettingValue<Name>;
  }

  /** A setting's value, or its default, spelled as Kafka describes it. Null for a secret. */
  text(name: string): string | null {
    return describedValue(this.#layers, name);
  }

  /** Whether the user or the cluster has given it a value. */
  isSet(name: SettingName): boolean {
    return textIn(this.#layers, name) !== undefined;
  }

  isSetAtStart(name: SettingName): boolean {
    return this.#texts.has(name);
  }

  /** From now on `get` gives Infinity for these limits, unless they are set. They are described as before. */
  liftDefaults(names: readonly SettingName[]): void {
    this.#liftedDefaults = names;
    if (names.length > 0) this.#merge(this.#stored);
  }

  synonyms(name: string): Synonym[] {
    return synonymsOf(this.#layers, name);
  }

  /** Puts the settings of the metadata log over those of the start. Returns whether they are new. */
  overlay(stored: StoredSettings): boolean {
    if (stored.cluster === this.#stored.cluster && stored.own === this.#stored.own) return false;
    this.#merge(stored);
    for (const watcher of this.#watchers) watcher();
    return true;
  }

  /** What `overlay` would make of this. */
  under(stored: StoredSettings): BrokerConfig {
    return new BrokerConfig(this.#texts, this, stored);
  }

  /** For one node of a cluster. */
  with(changes: Partial<Parts>, rack?: string): BrokerConfig {
    const parts: Parts = Object.assign({}, this, changes);
    const texts = new Map(this.#texts).set('log.dirs', parts.logDirs.join(','));
    if (rack !== undefined) texts.set('broker.rack', rack);
    return new BrokerConfig(texts, parts);
  }

  /** Calls back whenever the setting takes another value. Returns what ends that. */
  watch(name: SettingName, onChange: () => void): () => void {
    let known = this.text(name);
    const watcher = (): void => {
      if (known === this.text(name)) return;
      known = this.text(name);
      onChange();
    };
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  /** `runtime` holds what is known only after the start, such as `node.id`. */
  describe(runtime: Record<string, string>): DescribedSetting[] {
    const texts = new Map([...this.#texts, ...Object.entries(runtime)]);
    const nodeId = texts.get('node.id');
    if (nodeId !== undefined) texts.set('broker.id', nodeId);
    const layers = this.#layers.map((layer) => (layer.texts === this.#texts ? { ...layer, texts } : layer));

    const listed = brokerDefinitions().flatMap(([name, { internal }]) => (internal ? [] : [name]));
    const names = new Set([...listed, ...layers.flatMap((layer) => [...layer.texts.keys()])]);
    return [...names].map((name) => described(name, describedValue(layers, name), synonymsOf(layers, name)));
  }

  /** What was set at run time for all brokers, spelled as it was given. */
  describeClusterDefaults(): DescribedSetting[] {
    const layers = this.#layers.filter(({ source }) => source === ConfigSource.CLUSTER_DEFAULT);
    return [...(layers[0]?.texts ?? [])].map(([name, text]) =>
      described(
        name,
        shownText(name, text),
        synonymsOf(layers, name).filter(({ source }) => source === ConfigSource.CLUSTER_DEFAULT),
      ),
    );
  }

  #merge(stored: StoredSettings): void {
    const start = { source: ConfigSource.STATIC_BROKER, texts: this.#texts };
    // A new Kafka cluster makes the value that it starts with the default of the whole cluster.
    const minIsr = [MIN_ISR, describedValue([start], MIN_ISR) as string] as const;
    this.#stored = stored;
    this.#layers = [
      { source: ConfigSource.BROKER, texts: new Map(usable(stored.own)) },
      { source: ConfigSource.CLUSTER_DEFAULT, texts: new Map([minIsr, ...usable(stored.cluster)]) },
      start,
    ];
    for (const [name, definition] of Object.entries(HONOURED_SETTINGS)) {
      const text = textIn(this.#layers, name) ?? definition.defaultText;
      this.#values.set(name, text === null ? null : parseValue(definition, text));
    }
    for (const name of this.#liftedDefaults) if (!this.isSet(name)) this.#values.set(name, Infinity);
  }
}

/** A directory of Kafka's can hold others, which are kept for Kafka. */
function usable(stored: Texts): [string, string][] {
  return [...stored].filter(([name, text]) => dynamicSettingProblem(name, text) === undefined);
}

function textIn(layers: readonly Layer[], name: string): string | undefined {
  return layers.find(({ texts }) => texts.has(name))?.texts.get(name);
}

function described(name: string, value: string | null, synonyms: Synonym[]): DescribedSetting {
  const definition = brokerDefinition(name);
  return {
    name,
    value,
    readOnly: !definition?.dynamic,
    configSource: synonyms[0]?.source ?? ConfigSource.DEFAULT,
    isSensitive: !isPublic(definition),
    configType: definition?.type ?? 0,
    synonyms,
  };
}

/** A setting of unknown type may be a plugin's password. */
function isPublic(definition: Definition | undefined): definition is Definition {
  return definition !== undefined && definition.type !== SettingType.PASSWORD;
}

/** A broker setting's text, as it may be shown. Null for a secret. */
export function shownText(name: string, text: string): string | null {
  if (!isPublic(brokerDefinition(name))) return null;
  // A URL can have a password before its host.
  return name.endsWith('.url') ? text.replace(/\/\/[^/]*@/, '//[hidden]@') : text;
}

function describedValue(layers: readonly Layer[], name: string): string | null {
  const definition = brokerDefinition(name);
  if (!isPublic(definition)) return null;
  const text = textIn(layers, name);
  return text === undefined ? definition.defaultText : shownText(name, renderValue(definition, text));
}

/** The same setting in each of its units, strongest first. */
function unitsOf(name: string): readonly string[] {
  // It backs log.flush.interval.ms, but has a meaning of its own too.
  if (name === 'log.flush.scheduler.interval.ms') return [name];
  return Object.values(BROKER_SYNONYMS).find((names) => names.includes(name)) ?? [name];
}

function synonymsOf(layers: readonly Layer[], name: string): Synonym[] {
  const names = unitsOf(name);
  const synonyms: Synonym[] = [];
  for (const { source, texts } of layers) {
    for (const each of names) {
      const text = texts.get(each);
      if (text === undefined) continue;
      synonyms.push({ name: each, value: shownText(each, text), source });
    }
  }
  for (const each of names) {
    const value = brokerDefinition(each)?.defaultText ?? null;
    if (value !== null) synonyms.push({ name: each, value, source: ConfigSource.DEFAULT });
  }
  // Kafka starts at the name that was asked for, so a value given only in another unit shows none.
  const first = synonyms.findIndex((synonym) => synonym.name === name);
  return first === -1 ? [] : synonyms.slice(first);
}
