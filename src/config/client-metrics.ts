/** Validates and describes the settings of client metrics subscriptions (KIP-714). */
import { KafkaError } from '../protocol/errors.ts';
import { type Definition, int, list, lookUp } from './definition.ts';
import { ConfigSource, type DescribedSetting } from './described-setting.ts';
import { renderValue, splitList, unmetExpectation } from './values.ts';
import { quote } from '../host/wording.ts';

type Overrides = ReadonlyMap<string, string>;

const CLIENT_METRICS_SETTINGS: Readonly<Record<string, Definition>> = {
  'interval.ms': int('300000'),
  match: list(''),
  metrics: list(''),
};

const INTERVAL_MS = { min: 100, max: 3_600_000 };
const SELECTOR = /^client_(id|instance_id|software_name|software_version|source_address|source_port)$/;

/**
 * Whether the text is a valid regular expression. As on Kafka it may use the Java syntax that JavaScript
 * lacks, so inline flags, atomic groups and possessive quantifiers are removed first.
 */
function isPattern(text: string): boolean {
  try {
    RegExp(
      text
        .replace(/\(\?[a-zA-Z-]+\)/g, '')
        .replace(/\(\?([a-zA-Z-]+:|>)/g, '(')
        .replace(/([*+?}])\+/g, '$1'),
    );
    return true;
  } catch {
    return false;
  }
}

function isMatcher(text: string): boolean {
  const [selector = '', pattern, ...rest] = text.split('=');
  return SELECTOR.test(selector.trim()) && !!pattern && rest.length === 0 && isPattern(pattern);
}

/** Throws a KafkaError if a subscription's settings are invalid. */
export function validateClientMetrics(overrides: Overrides): void {
  for (const [name, text] of overrides) {
    const definition = lookUp(CLIENT_METRICS_SETTINGS, name);
    if (!definition) {
      const detail = `No client metrics setting is named ${quote(name)}; use metrics, interval.ms or match.`;
      throw new KafkaError('INVALID_REQUEST', detail);
    }
    const expected = unmetExpectation(definition, text);
    if (expected !== undefined)
      throw new KafkaError('INVALID_CONFIG', `${name} cannot be ${quote(text)}; use ${expected}.`);
    const range = name === 'interval.ms' && unmetExpectation({ ...definition, ...INTERVAL_MS }, text);
    if (range) throw new KafkaError('INVALID_REQUEST', `${name} cannot be ${quote(text)}; use ${range}.`);
  }
  const malformed = splitList(overrides.get('match') ?? '').find((text) => !isMatcher(text));
  if (malformed === undefined) return;
  const detail = `match cannot hold ${quote(malformed)}; use a selector and a pattern, as in client_id=billing-.*`;
  throw new KafkaError('INVALID_CONFIG', detail);
}

export function describeClientMetrics(overrides: Overrides): DescribedSetting[] {
  return Object.entries(CLIENT_METRICS_SETTINGS).map(([name, definition]) => {
    const text = overrides.get(name);
    const isOverridden = text !== undefined && unmetExpectation(definition, text) === undefined;
    const value = isOverridden ? renderValue(definition, text) : definition.defaultText;
    const source = isOverridden ? ConfigSource.CLIENT_METRICS : ConfigSource.DEFAULT;
    return {
      name,
      value,
      readOnly: false,
      configSource: source,
      isSensitive: false,
      configType: definition.type,
      synonyms: isOverridden ? [{ name, value, source }] : [],
    };
  });
}
