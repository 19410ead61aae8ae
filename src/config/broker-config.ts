import { brokerDefinition, brokerDefinitions } from './broker-settings.ts';
import { type Definition, SettingType, type Value } from './definition.ts';
import { ConfigSource, type DescribedSetting, type Synonym } from './described-setting.ts';
import { HONOURED_SETTINGS } from './tables/honoured.ts';
import { BROKER_SYNONYMS } from './tables/topic.ts';
import { parseValue, renderValue, unmetExpectation } from './values.ts';

export type SettingName = keyof typeof HONOURED_SETTINGS;
export type SettingValue<Name extends SettingName> = Required<(typeof HONOURED_SETTINGS)[Name]>['parsed'];

export interface ListenerConfig {
  name: string;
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
  config: Record<string, string>;
}

type Texts = ReadonlyMap<string, string>;

type Parts = Pick<
  BrokerConfig,
  'strict' | 'isBorrowed' | 'nodeId' | 'clusterId' | 'logDirs' | 'listeners' | 'topics' | 'warnings'
>;

/** A broker's settings, merged and checked. `resolveConfig` makes one. */
export class BrokerConfig {
  readonly strict: boolean;
  /** The directories came by `--from`: they are never written, and none of their records may expire. */
  readonly isBorrowed: boolean;
  /** Undefined when the user set none: then the directory's own applies, or 1. */
  readonly nodeId: number | undefined;
  readonly clusterId: string | undefined;
  /** Absolute paths. */
  readonly logDirs: string[];
  /** The first is the one for clients on this machine. */
  readonly listeners: ListenerConfig[];
  readonly topics: TopicSpec[];
  /** One line each, to be logged once. */
  readonly warnings: string[];

  readonly #texts: Texts;
  /** Parsed ahead, because request handlers read these. */
  readonly #values = new Map<string, Value | null>();

  /** Of the settings that came from the metadata log. */
  readonly #storedSources: ReadonlyMap<string, number>;
  #lastUnder: { cluster: Texts; own: Texts; config: BrokerConfig } | undefined;

  /** `texts` holds what was set, and all of it is legal. */
  constructor(texts: Texts, parts: Parts, storedSources: ReadonlyMap<string, number> = new Map()) {
    this.#storedSources = storedSources;
    this.strict = parts.strict;
    this.isBorrowed = parts.isBorrowed;
    this.nodeId = parts.nodeId;
    this.clusterId = parts.clusterId;
    this.logDirs = parts.logDirs;
    this.listeners = parts.listeners;
    this.topics = parts.topics;
    this.warnings = parts.warnings;
    this.#texts = texts;
    for (const [name, definition] of Object.entries(HONOURED_SETTINGS)) {
      const text = texts.get(name) ?? definition.defaultText;
      this.#values.set(name, text === null ? null : parseValue(definition, text));
    }
  }

  get<Name extends SettingName>(name: Name): SettingValue<Name> {
    return this.#values.get(name) as SettingValue<Name>;
  }

  /** A setting's value, or its default, spelled as Kafka describes it. Null for a secret. */
  text(name: string): string | null {
    return describedValue(this.#texts, name);
  }

  synonyms(name: string): Synonym[] {
    return this.#synonymsIn(this.#texts, name);
  }

  /** With the defaults for topics that were set at run time, for the whole cluster and for this broker. They win. */
  under(cluster: Texts, own: Texts): BrokerConfig {
    if (this.#lastUnder?.cluster === cluster && this.#lastUnder.own === own) return this.#lastUnder.config;
    const [texts, sources] = [new Map(this.#texts), new Map<string, number>()];
    const topicDefaults = Object.values(BROKER_SYNONYMS).flat();
    for (const [stored, source] of [
      [cluster, ConfigSource.CLUSTER_DEFAULT],
      [own, ConfigSource.BROKER],
    ] as const) {
      for (const [name, text] of stored) {
        const definition = topicDefaults.includes(name) ? brokerDefinition(name) : undefined;
        if (!definition || unmetExpectation(definition, text) !== undefined) continue;
        texts.set(name, text);
        sources.set(name, source);
      }
    }
    this.#lastUnder = {
      cluster,
      own,
      config: sources.size === 0 ? this : new BrokerConfig(texts, this, sources),
    };
    return this.#lastUnder.config;
  }

  #synonymsIn(texts: Texts, name: string): Synonym[] {
    return synonymsOf(texts, name).map((synonym) =>
      synonym.source === ConfigSource.STATIC_BROKER
        ? { ...synonym, source: this.#storedSources.get(synonym.name) ?? synonym.source }
        : synonym,
    );
  }

  /** `runtime` holds what is known only after the start, such as `node.id`. */
  describe(runtime: Record<string, string>): DescribedSetting[] {
    const texts = new Map([...this.#texts, ...Object.entries(runtime)]);
    const nodeId = texts.get('node.id');
    if (nodeId !== undefined) texts.set('broker.id', nodeId);

    const listed = brokerDefinitions().flatMap(([name, { internal }]) => (internal ? [] : [name]));
    return [...new Set([...listed, ...texts.keys()])].map((name) => {
      const definition = brokerDefinition(name);
      const synonyms = this.#synonymsIn(texts, name);
      return {
        name,
        value: describedValue(texts, name),
        readOnly: !definition?.dynamic,
        configSource: synonyms[0]?.source ?? ConfigSource.DEFAULT,
        isSensitive: !isPublic(definition),
        configType: definition?.type ?? 0,
        synonyms,
      };
    });
  }
}

/** A setting of unknown type may be a plugin's password. */
function isPublic(definition: Definition | undefined): definition is Definition {
  return definition !== undefined && definition.type !== SettingType.PASSWORD;
}

function describedValue(texts: Texts, name: string): string | null {
  const definition = brokerDefinition(name);
  if (!isPublic(definition)) return null;
  const text = texts.get(name);
  return text === undefined ? definition.defaultText : renderValue(definition, text);
}

/** The same setting in each of its units, strongest first. */
function unitsOf(name: string): readonly string[] {
  // It backs log.flush.interval.ms, but has a meaning of its own too.
  if (name === 'log.flush.scheduler.interval.ms') return [name];
  return Object.values(BROKER_SYNONYMS).find((names) => names.includes(name)) ?? [name];
}

function synonymsOf(texts: Texts, name: string): Synonym[] {
  const names = unitsOf(name);
  const synonyms: Synonym[] = [];
  // A new Kafka cluster makes the value that it starts with the default of the whole cluster.
  if (name === 'min.insync.replicas') {
    synonyms.push({ name, value: describedValue(texts, name), source: ConfigSource.CLUSTER_DEFAULT });
  }
  for (const each of names) {
    const text = texts.get(each);
    if (text === undefined) continue;
    const value = isPublic(brokerDefinition(each)) ? text : null;
    synonyms.push({ name: each, value, source: ConfigSource.STATIC_BROKER });
  }
  for (const each of names) {
    const value = brokerDefinition(each)?.defaultText ?? null;
    if (value !== null) synonyms.push({ name: each, value, source: ConfigSource.DEFAULT });
  }
  // Kafka starts at the name that was asked for, so a value given only in another unit shows none.
  const first = synonyms.findIndex((synonym) => synonym.name === name);
  return first === -1 ? [] : synonyms.slice(first);
}
