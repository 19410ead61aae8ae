/** Validates and describes the settings of one group, as Kafka's `GroupConfig` does. */
import type { BrokerConfig } from './broker-config.ts';
import { brokerDefinition } from './broker-settings.ts';
import { type Definition, lookUp } from './definition.ts';
import { ConfigSource, type DescribedSetting, type Synonym } from './described-setting.ts';
import { whereSettingBelongs } from './misplaced.ts';
import { GROUP_SETTINGS } from './tables/group.ts';
import { renderValue, splitList, unmetExpectation } from './values.ts';
import { closestName, quote } from '../host/wording.ts';

type Overrides = ReadonlyMap<string, string>;

const ASSIGNOR = 'streams.assignor.name';
const OFFSET_RESET =
  /^(earliest|latest|by_duration:P(?=.)(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+([.,]\d{0,9})?S)?)?)$/;

/** Returns the name of the broker setting that gives a group setting its default, if there is one. */
function brokerSettingName(name: string): string | undefined {
  if (name === ASSIGNOR) return 'group.streams.assignors';
  return brokerDefinition(`group.${name}`) && `group.${name}`;
}

function inheritedText(broker: BrokerConfig, name: string, { defaultText }: Definition): string | null {
  const brokerName = brokerSettingName(name);
  if (brokerName === undefined) return defaultText;
  const text = broker.text(brokerName);
  return name === ASSIGNOR ? (splitList(text ?? '')[0] ?? null) : text;
}

const limitName = (name: string, bound: string): string =>
  `group.${name.replace(/\.(num\.)?/, `.${bound}.`)}`;

/**
 * Adds the limits that the broker's settings put on a group setting. For example, `consumer.session.timeout.ms` must
 * lie between `group.consumer.min.session.timeout.ms` and `group.consumer.max.session.timeout.ms`.
 */
function withBrokerLimits(broker: BrokerConfig, name: string, definition: Definition): Definition {
  if (name === ASSIGNOR)
    return { ...definition, choices: splitList(broker.text('group.streams.assignors') ?? '') };
  const [min, max] = ['min', 'max'].map((bound) => broker.text(limitName(name, bound)));
  return { ...definition, ...(min && { min: Number(min) }), ...(max && { max: Number(max) }) };
}

/** Like `unmetExpectation`, for the rules that a `Definition` cannot express. */
function specialExpectation(name: string, text: string): string | undefined {
  if (
    name === 'share.auto.offset.reset' &&
    !OFFSET_RESET.test(text.trim().replace(/:.*/, (rest) => rest.toUpperCase()))
  )
    return 'earliest, latest or a duration such as by_duration:PT1H';
  if (name === 'errors.deadletterqueue.topic.name' && text.trim().startsWith('__'))
    return 'a name that does not start with "__"';
  if (name === 'streams.rack.aware.assignment.tags' && new Set(splitList(text)).size < splitList(text).length)
    return 'each tag once';
  return undefined;
}

function unknownGroupSetting(name: string): string {
  const known = Object.keys(GROUP_SETTINGS);
  // People often type a client's name for a setting, such as auto.offset.reset, or the broker's, which starts with "group.".
  const prefixed = known.filter((each) => each.replace(/^\w+\./, '') === name).join(' or ');
  const suggestion = prefixed || closestName(name.replace(/^group\./, ''), known);
  const fix = suggestion ? `did you mean ${suggestion}?` : whereSettingBelongs(name);
  return `No group setting is named ${quote(name)}; ${fix ?? 'remove it.'}`;
}

/** Returns a message with the cause and the fix if a group cannot have these settings, and undefined if it can. */
export function groupConfigProblem(broker: BrokerConfig, overrides: Overrides): string | undefined {
  for (const [name, text] of overrides) {
    const definition = lookUp(GROUP_SETTINGS, name);
    if (!definition) return unknownGroupSetting(name);
    const limited = withBrokerLimits(broker, name, definition);
    const expected = unmetExpectation(limited, text) ?? specialExpectation(name, text);
    if (expected === undefined) continue;
    const maxName = limitName(name, 'max');
    const isAboveMax = brokerDefinition(maxName) && Number(text) > Number(limited.max);
    return `${name} cannot be ${quote(text)}; use ${expected}${isAboveMax ? `, or raise the broker's ${maxName}` : ''}.`;
  }
  for (const kind of ['consumer', 'share', 'streams']) {
    const names = [`${kind}.session.timeout.ms`, `${kind}.heartbeat.interval.ms`];
    const [sessionMs, heartbeatMs] = names.map((name) =>
      Number(overrides.get(name) ?? broker.text(`group.${name}`)),
    ) as [number, number];
    if (names.some((name) => overrides.has(name)) && sessionMs <= heartbeatMs)
      return `${names[0]} (${sessionMs}) is not above ${names[1]} (${heartbeatMs}); raise the first or lower the second.`;
  }
  return undefined;
}

export function describeGroupConfig(broker: BrokerConfig, overrides: Overrides): DescribedSetting[] {
  return Object.entries(GROUP_SETTINGS).flatMap(([name, definition]) => {
    const text = overrides.get(name);
    const isOverridden = text !== undefined && unmetExpectation(definition, text) === undefined;
    if (definition.internal && !isOverridden) return [];
    const value = isOverridden ? renderValue(definition, text) : inheritedText(broker, name, definition);
    const brokerName = brokerSettingName(name);
    const synonyms: Synonym[] =
      brokerName === undefined
        ? [{ name, value: definition.defaultText, source: ConfigSource.DEFAULT }]
        : broker.synonyms(brokerName);
    if (isOverridden) synonyms.unshift({ name, value, source: ConfigSource.GROUP });
    const configSource = synonyms[0]?.source ?? ConfigSource.DEFAULT;
    return {
      name,
      value,
      readOnly: false,
      configSource,
      isSensitive: false,
      configType: definition.type,
      synonyms,
    };
  });
}
