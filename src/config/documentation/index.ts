/**
 * The one line that says what a setting does in Ottla, for DescribeConfigs and the console. A line is shown only if
 * its setting takes effect. A broker setting that gives a default or a bound to topics or groups needs no line of its own.
 */
import { brokerDefinition, hasEffect, stripListenerPrefix } from '../broker-settings.ts';
import { lookUp } from '../definition.ts';
import { GROUP_SETTINGS } from '../tables/group.ts';
import { BROKER_SYNONYMS, TOPIC_SETTINGS } from '../tables/topic.ts';
import { BROKER_LINES } from './broker.ts';
import { CLIENT_METRICS_LINES, GROUP_LINES } from './group.ts';
import { SECURITY_LINES } from './security.ts';
import { TOPIC_LINES } from './topic.ts';

export const NO_EFFECT = 'Ottla checks and stores this setting, but it has no effect.';

/** These take effect only under Kafka's controllers. */
const OUTBOUND_SETTING = /^(ssl\.endpoint\.identification\.algorithm|sasl\.mechanism\..+\.protocol)$/;

function derivedLine(name: string): string | undefined {
  const topicName = Object.keys(BROKER_SYNONYMS).find((key) => BROKER_SYNONYMS[key]![0] === name);
  if (topicName)
    return (
      TOPIC_LINES[topicName] && `The default of the topic setting ${topicName}. ${TOPIC_LINES[topicName]}`
    );
  const [, type, bound, rest] = /^group\.(\w+)\.(?:(min|max)\.)?(.+)$/.exec(name) ?? [];
  const groupName = `${type}.${rest}`;
  const line = lookUp(GROUP_LINES, groupName);
  if (!line) return undefined;
  if (!bound) return `The default of the group setting ${groupName}. ${line}`;
  return `The ${bound === 'min' ? 'lowest' : 'highest'} value that a group's ${groupName} may have.`;
}

/** Returns undefined for a name that Ottla does not know. */
export function brokerSettingLine(fullName: string): string | undefined {
  const name = stripListenerPrefix(fullName);
  if (!hasEffect(fullName) && !OUTBOUND_SETTING.test(name)) return brokerDefinition(name) && NO_EFFECT;
  return lookUp(BROKER_LINES, name) ?? lookUp(SECURITY_LINES, name) ?? derivedLine(name);
}

/** A setting whose default comes from a broker setting takes effect exactly if that one does. */
function lineOrNoEffect(line: string | undefined, brokerName: string | undefined): string | undefined {
  if (brokerName === undefined || !brokerDefinition(brokerName)) return line ?? NO_EFFECT;
  return hasEffect(brokerName) ? line : NO_EFFECT;
}

export function topicSettingLine(name: string): string | undefined {
  if (!Object.hasOwn(TOPIC_SETTINGS, name)) return undefined;
  return lineOrNoEffect(TOPIC_LINES[name], BROKER_SYNONYMS[name]?.[0]);
}

export function groupSettingLine(name: string): string | undefined {
  if (!Object.hasOwn(GROUP_SETTINGS, name)) return undefined;
  return lineOrNoEffect(GROUP_LINES[name], `group.${name}`);
}

export function clientMetricsSettingLine(name: string): string | undefined {
  return lookUp(CLIENT_METRICS_LINES, name);
}
