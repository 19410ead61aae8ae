import type { AuthorizerSettings } from './security/authorizer.ts';
import type { CompatibilityLevel } from '../schemas/levels.ts';
import type { KafkaVersion } from './kafka-version.ts';
import type { SecurityProtocol } from './listener-settings.ts';
import type { QuorumSettings } from './quorum.ts';
import type { SaslSettings } from './security/sasl.ts';
import type { TlsSettings } from './security/tls.ts';
import { brokerDefinition, brokerDefinitions, stripListenerPrefix } from './broker-settings.ts';
import { type Definition, SettingType, type Value } from './definition.ts';
import { ConfigSource, type DescribedSetting, type Synonym } from './described-setting.ts';
import { dynamicSettingProblem, MIN_ISR, type StaticSetup } from './dynamic-settings.ts';
import { type Policies, type PolicyInputs, resolvePolicies } from './policies.ts';
import { SUPPORTED_SETTINGS } from './tables/supported.ts';
import { BROKER_SYNONYMS } from './tables/topic.ts';
import { parseValue, renderValue } from './values.ts';

export type SettingName = keyof typeof SUPPORTED_SETTINGS;
export type SettingValue<Name extends SettingName> = Required<(typeof SUPPORTED_SETTINGS)[Name]>['parsed'];

export interface ListenerConfig {
  name: string;
  protocol: SecurityProtocol;
  tls: TlsSettings | undefined;
  sasl: SaslSettings | undefined;
  /** The host to bind. An IPv6 address is written without brackets. */
  host: string;
  port: number;
  /** The host to bind if `host` does not resolve, as happens to a container's name outside its network. */
  fallbackHost: string;
  /** If this is undefined, the broker advertises the local address that each connection arrived on. */
  advertisedHost: string | undefined;
  /** If this is undefined, the broker advertises the port that it has bound. */
  advertisedPort: number | undefined;
  /**
   * The address of the container's gateway, if the listener has no advertised host. A client with this address has come
   * through a published port and may have no route to the container, so the broker advertises `localhost` to it.
   */
  gateway?: string | undefined;
}

/** A topic that the broker creates at start-up, unless it already exists. */
export interface TopicSpec {
  name: string;
  /** If this is undefined, the topic gets `num.partitions` partitions. */
  partitions: number | undefined;
  /** The replication factor. If this is undefined, the topic gets one replica on each broker, up to `maxReplicas`. */
  replicas?: number | undefined;
  /** The highest replication factor to choose when `replicas` is undefined. The default is 3. */
  maxReplicas?: number | undefined;
  config: Record<string, string>;
}

/** Unparsed setting values, by setting name. */
type Texts = ReadonlyMap<string, string>;

/** The dynamic broker settings (KIP-226), which admin requests change and the metadata log stores. */
export interface DynamicSettings {
  /** The cluster-wide defaults. */
  readonly cluster: Texts;
  /** The settings for this broker only. */
  readonly own: Texts;
}

export const NO_DYNAMIC_SETTINGS: DynamicSettings = { cluster: new Map(), own: new Map() };

/** The settings that come from one `ConfigSource`. */
interface Layer {
  readonly source: number;
  readonly texts: Texts;
}

type ResolvedFields = PolicyInputs &
  Pick<
    BrokerConfig,
    | 'form'
    | 'quorum'
    | 'brokerCount'
    | 'maxMemoryBytes'
    | 'kafkaVersion'
    | 'nodeId'
    | 'clusterId'
    | 'logDirs'
    | 'listeners'
    | 'authorizer'
    | 'topics'
    | 'defaultCompatibility'
    | 'warnings'
  >;

/**
 * A broker's settings, merged and validated. This is the counterpart of Kafka's `KafkaConfig` and
 * `DynamicBrokerConfig`, and `resolveConfig` creates it.
 *
 * A setting takes its value from the first of these that has one: the dynamic settings of this broker, the dynamic
 * defaults of the cluster, the static settings given at start-up, and Kafka's default. All parts of a broker share one
 * instance, so code that calls `get` at each use sees a dynamic change at once.
 */
export class BrokerConfig {
  /**
   * Whether `--strict` was given. Code whose behaviour depends on that flag should test one of the `policies` instead.
   */
  readonly strict: boolean;
  readonly policies: Policies;
  /**
   * How the broker is deployed. `lone` is a single broker with an embedded controller. `local` is a cluster whose
   * brokers and controller all run in this process. `quorum` is a broker that joins Kafka's own KRaft controllers.
   */
  readonly form: 'lone' | 'local' | 'quorum';
  /** How to reach Kafka's controllers. This is defined only when `form` is `quorum`. */
  readonly quorum: QuorumSettings | undefined;
  /** The number of brokers that run in this process. */
  readonly brokerCount: number;
  /**
   * Whether the log directories were given with `--from`. The broker then keeps its writes in memory, leaves the
   * directories untouched, and lets none of their records expire.
   */
  readonly isScratchCopy: boolean;
  /** The limit on record data held in memory, summed over all nodes. Data on disk does not count. */
  readonly maxMemoryBytes: number;
  /** The release of Kafka whose requests, versions and features clients get, if the user named one. */
  readonly kafkaVersion?: KafkaVersion | undefined;
  /** This is undefined if the user set no id. The broker then uses the id stored in its data directory, or else 1. */
  readonly nodeId: number | undefined;
  readonly clusterId: string | undefined;
  /** The log directories, as absolute paths. */
  readonly logDirs: string[];
  /** The listeners, sorted so that the first is the one that clients on this machine should use. */
  readonly listeners: ListenerConfig[];
  readonly authorizer: AuthorizerSettings | undefined;
  readonly topics: TopicSpec[];
  /** The schema registry's level where no config sets one, if it is not BACKWARD. */
  readonly defaultCompatibility?: CompatibilityLevel | undefined;
  /** Warnings about the settings, one line each. The broker logs them once at start-up. */
  readonly warnings: string[];

  readonly #staticTexts: Texts;
  #dynamic = NO_DYNAMIC_SETTINGS;
  #unlimitedByDefault: readonly SettingName[] = [];
  /**
   * The sources of setting values, in order of precedence: this broker's dynamic settings, the cluster's dynamic
   * defaults, and the static settings.
   */
  #layers: Layer[] = [];
  /** The values are parsed in advance, because request handlers read them on hot paths. */
  readonly #values = new Map<string, Value | null>();
  readonly #watchers = new Set<() => void>();

  /** `texts` holds the static settings, which the caller must already have validated. */
  constructor(texts: Texts, fields: ResolvedFields, dynamic = NO_DYNAMIC_SETTINGS) {
    this.strict = fields.strict;
    this.policies = resolvePolicies(fields);
    this.form = fields.form;
    this.quorum = fields.quorum;
    this.brokerCount = fields.brokerCount;
    this.isScratchCopy = fields.isScratchCopy;
    this.maxMemoryBytes = fields.maxMemoryBytes;
    this.kafkaVersion = fields.kafkaVersion;
    this.defaultCompatibility = fields.defaultCompatibility;
    this.nodeId = fields.nodeId;
    this.clusterId = fields.clusterId;
    this.logDirs = fields.logDirs;
    this.listeners = fields.listeners;
    this.authorizer = fields.authorizer;
    this.topics = fields.topics;
    this.warnings = fields.warnings;
    this.#staticTexts = texts;
    this.#merge(dynamic);
  }

  /** Returns a setting's parsed value. The value of a dynamic setting can change between two calls. */
  get<Name extends SettingName>(name: Name): SettingValue<Name> {
    return this.#values.get(name) as SettingValue<Name>;
  }

  /**
   * Returns a setting's value or its default, formatted as in DescribeConfigs. Returns null for a sensitive setting.
   */
  text(name: string): string | null {
    return describedValue(this.#layers, name);
  }

  /** Whether the setting has a static or a dynamic value, and not just its default. */
  isSet(name: SettingName): boolean {
    return findText(this.#layers, name) !== undefined;
  }

  get staticSetup(): StaticSetup {
    const { listeners, authorizer, quorum } = this;
    return { staticTexts: this.#staticTexts, listeners, hasAuthorizer: !!authorizer, isUnderKafka: !!quorum };
  }

  isSetAtStart(name: SettingName): boolean {
    return this.#staticTexts.has(name);
  }

  /** Makes `get` return Infinity for each of these limits that is not set. DescribeConfigs still shows the defaults. */
  makeDefaultsUnlimited(names: readonly SettingName[]): void {
    this.#unlimitedByDefault = names;
    if (names.length > 0) this.#merge(this.#dynamic);
  }

  /** Returns every value that could apply to the setting, in order of precedence, as DescribeConfigs lists them. */
  synonyms(name: string): Synonym[] {
    return listSynonyms(this.#layers, name);
  }

  /**
   * Applies the dynamic settings from the metadata log, and notifies the watchers. Returns false if they are the ones
   * that already apply.
   */
  applyDynamicSettings(dynamic: DynamicSettings): boolean {
    if (dynamic.cluster === this.#dynamic.cluster && dynamic.own === this.#dynamic.own) return false;
    this.#merge(dynamic);
    for (const watcher of this.#watchers) watcher();
    return true;
  }

  /** Returns a copy that has other dynamic settings, so that a change can be validated before it is applied. */
  withDynamicSettings(dynamic: DynamicSettings): BrokerConfig {
    return new BrokerConfig(this.#staticTexts, this, dynamic);
  }

  /**
   * Returns a copy with some fields replaced and without dynamic settings, for example for one node of a local cluster.
   */
  with(changes: Partial<ResolvedFields>, rack?: string): BrokerConfig {
    const fields: ResolvedFields = Object.assign({}, this, changes);
    const texts = new Map(this.#staticTexts).set('log.dirs', fields.logDirs.join(','));
    if (rack !== undefined) texts.set('broker.rack', rack);
    return new BrokerConfig(texts, fields);
  }

  /** Calls `onChange` whenever the setting's value changes. Returns a function that stops watching. */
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

  /**
   * Lists all settings for DescribeConfigs. `runtime` holds values that are known only after start-up, such as
   * `node.id`.
   */
  describe(runtime: Record<string, string>): DescribedSetting[] {
    const texts = new Map([...this.#staticTexts, ...Object.entries(runtime)]);
    const nodeId = texts.get('node.id');
    if (nodeId !== undefined) texts.set('broker.id', nodeId);
    const layers = this.#layers.map((layer) =>
      layer.texts === this.#staticTexts ? { ...layer, texts } : layer,
    );

    const listed = brokerDefinitions().flatMap(([name, { internal }]) => (internal ? [] : [name]));
    const names = new Set([...listed, ...layers.flatMap((layer) => [...layer.texts.keys()])]);
    return [...names].map((name) =>
      describeSetting(name, describedValue(layers, name), listSynonyms(layers, name)),
    );
  }

  /** Lists the cluster-wide dynamic defaults for DescribeConfigs, with each value exactly as it was given. */
  describeClusterDefaults(): DescribedSetting[] {
    const layers = this.#layers.filter(({ source }) => source === ConfigSource.CLUSTER_DEFAULT);
    return [...(layers[0]?.texts ?? [])].map(([name, text]) =>
      describeSetting(
        name,
        redactSettingValue(name, text),
        listSynonyms(layers, name).filter(({ source }) => source === ConfigSource.CLUSTER_DEFAULT),
      ),
    );
  }

  #merge(dynamic: DynamicSettings): void {
    const staticLayer = { source: ConfigSource.STATIC_BROKER, texts: this.#staticTexts };
    // A new Kafka cluster stores its static min.insync.replicas as the cluster-wide default, so Ottla reports the same.
    const minIsr = [MIN_ISR, describedValue([staticLayer], MIN_ISR) as string] as const;
    this.#dynamic = dynamic;
    this.#layers = [
      { source: ConfigSource.BROKER, texts: new Map(applicableSettings(dynamic.own, this.staticSetup)) },
      {
        source: ConfigSource.CLUSTER_DEFAULT,
        texts: new Map([minIsr, ...applicableSettings(dynamic.cluster, this.staticSetup)]),
      },
      staticLayer,
    ];
    for (const [name, definition] of Object.entries(SUPPORTED_SETTINGS)) {
      const text = findText(this.#layers, name) ?? definition.defaultText;
      this.#values.set(name, text === null ? null : parseValue(definition, text));
    }
    for (const name of this.#unlimitedByDefault) if (!this.isSet(name)) this.#values.set(name, Infinity);
  }
}

/**
 * Leaves out the dynamic settings that Ottla cannot apply. A directory that Kafka wrote can hold such settings, and
 * they stay in the metadata log for Kafka.
 */
function applicableSettings(dynamic: Texts, setup: StaticSetup): [string, string][] {
  return [...dynamic].filter(([name, text]) => dynamicSettingProblem(name, text, setup) === undefined);
}

function findText(layers: readonly Layer[], name: string): string | undefined {
  return layers.find(({ texts }) => texts.has(name))?.texts.get(name);
}

function describeSetting(name: string, value: string | null, synonyms: Synonym[]): DescribedSetting {
  const definition = brokerDefinition(stripListenerPrefix(name));
  return {
    name,
    value,
    readOnly: !brokerDefinition(name)?.dynamic,
    configSource: synonyms[0]?.source ?? ConfigSource.DEFAULT,
    isSensitive: !isPublic(definition),
    configType: definition?.type ?? 0,
    synonyms,
  };
}

/** A setting with no known definition counts as sensitive, because it may be a plugin's password. */
function isPublic(definition: Definition | undefined): definition is Definition {
  return definition !== undefined && definition.type !== SettingType.PASSWORD;
}

/** Returns a broker setting's value in a form that is safe to show. Returns null for a sensitive setting. */
export function redactSettingValue(name: string, text: string): string | null {
  if (!isPublic(brokerDefinition(stripListenerPrefix(name)))) return null;
  // A URL can have a password before its host.
  return name.endsWith('.url') ? text.replace(/\/\/[^/]*@/, '//[hidden]@') : text;
}

function describedValue(layers: readonly Layer[], name: string): string | null {
  const definition = brokerDefinition(stripListenerPrefix(name));
  if (!isPublic(definition)) return null;
  const text = findText(layers, name);
  return text === undefined
    ? definition.defaultText
    : redactSettingValue(name, renderValue(definition, text));
}

/** Returns the names of a setting in all its units, such as `log.retention.ms` and `.hours`, in order of precedence. */
function namesInAllUnits(name: string): readonly string[] {
  // This setting is the fallback for log.flush.interval.ms, but it also has a meaning of its own.
  if (name === 'log.flush.scheduler.interval.ms') return [name];
  return Object.values(BROKER_SYNONYMS).find((names) => names.includes(name)) ?? [name];
}

function listSynonyms(layers: readonly Layer[], name: string): Synonym[] {
  const names = namesInAllUnits(name);
  const synonyms: Synonym[] = [];
  for (const { source, texts } of layers) {
    for (const each of names) {
      const text = texts.get(each);
      if (text === undefined) continue;
      synonyms.push({ name: each, value: redactSettingValue(each, text), source });
    }
  }
  for (const each of names) {
    const value = brokerDefinition(each)?.defaultText ?? null;
    if (value !== null) synonyms.push({ name: each, value, source: ConfigSource.DEFAULT });
  }
  // Kafka's list of synonyms begins at the first entry with the requested name. So the list is empty if the setting has
  // a value only in another unit, such as `log.retention.hours` when `log.retention.ms` is requested.
  const first = synonyms.findIndex((synonym) => synonym.name === name);
  return first === -1 ? [] : synonyms.slice(first);
}
