/** Describes the settings of topics, groups and brokers, and alters those of topics and groups. */
import type { Node } from '../../api/handler.ts';
import type { View } from '../../cluster/view.ts';
import { SettingType } from '../../config/definition.ts';
import { ConfigSource } from '../../config/described-setting.ts';
import { TOPIC_SETTINGS } from '../../config/tables/topic.ts';
import { AlterConfigOp } from '../../controller/config-edits.ts';
import { UserError } from '../../host/errors.ts';
import { ResourceType } from '../../metadata/image.ts';
import { DescribeConfigs } from '../../protocol/messages/describe-configs.ts';
import { IncrementalAlterConfigs } from '../../protocol/messages/incremental-alter-configs.ts';
import { compareNames, quoteIfNeeded } from '../names.ts';
import { callNode, nameOfCode, throwIfRefused } from './requests.ts';
import { requireTopic } from './topics.ts';

type SourceName = keyof typeof ConfigSource;

export interface Setting {
  name: string;
  /** It is null if the setting has no value, or if it is a secret. */
  value: string | null;
  source: SourceName;
  type: keyof typeof SettingType | null;
  isReadOnly: boolean;
  isSensitive: boolean;
  /** What the setting does in Ottla. It is null for a name that Ottla does not know. */
  documentation: string | null;
  /** Every value that could apply, in order of precedence. */
  synonyms: { name: string; value: string | null; source: SourceName }[];
}

/** DescribeConfigs itself leaves out the values of secrets. */
async function describeSettings(node: Node, resourceType: number, resourceName: string): Promise<Setting[]> {
  const resources = [{ resourceType, resourceName, configurationKeys: null }];
  const result = (
    await callNode(node, DescribeConfigs, { resources, includeSynonyms: true, includeDocumentation: true })
  ).results[0]!;
  throwIfRefused('read the settings', result);
  return result.configs
    .map(({ name, value, configSource, configType, readOnly, isSensitive, documentation, synonyms }) => ({
      name,
      value,
      source: nameOfCode(ConfigSource, configSource),
      type: configType === 0 ? null : nameOfCode(SettingType, configType),
      isReadOnly: readOnly,
      isSensitive,
      documentation,
      synonyms: synonyms.map((each) => ({ ...each, source: nameOfCode(ConfigSource, each.source) })),
    }))
    .sort((a, b) => compareNames(a.name, b.name));
}

export function describeTopicSettings(view: View, name: string): Promise<Setting[]> {
  return describeSettings(view.forwardingNode, ResourceType.TOPIC, requireTopic(name, view).name);
}

export function describeGroupSettings(view: View, groupId: string): Promise<Setting[]> {
  return describeSettings(view.forwardingNode, ResourceType.GROUP, groupId);
}

/** The default is any running node. */
export async function describeBrokerSettings(
  view: View,
  nodeId?: number,
): Promise<{ node: number; settings: Setting[] }> {
  const node = nodeId === undefined ? view.forwardingNode : view.nodes.find((each) => each.nodeId === nodeId);
  if (!node) {
    const known = view.nodes.map((each) => each.nodeId).join(', ') || 'none';
    const code = view.image.brokers.has(nodeId!) ? 'OTTLA_NODE_DOWN' : 'OTTLA_NOT_FOUND';
    throw new UserError(
      code,
      `Node ${nodeId} is not running here; nodes whose settings can be read: ${known}.`,
    );
  }
  return {
    node: node.nodeId,
    settings: await describeSettings(node, ResourceType.BROKER, String(node.nodeId)),
  };
}

/**
 * Returns the settings that are set on the topic itself. A setting that Ottla does not know, which another broker may
 * have stored, is left out because it may be a secret.
 */
export function topicOverrides({ image }: View, name: string): Record<string, string> {
  const known = [...image.configs(ResourceType.TOPIC, name)].filter(([key]) =>
    Object.hasOwn(TOPIC_SETTINGS, key),
  );
  return Object.fromEntries(known.sort(([a], [b]) => compareNames(a, b)));
}

/** The new values by name. A null value returns its setting to the broker's default. */
export type SettingChanges = Readonly<Record<string, string | number | boolean | null>>;

/** Makes all the changes or none. `action` completes the sentence "Cannot …". */
async function alterSettings(
  view: View,
  resource: { resourceType: number; resourceName: string },
  changes: SettingChanges,
  action: string,
): Promise<void> {
  const configs = Object.entries(changes).map(([name, value]) => ({
    name,
    value: value === null ? null : String(value),
    configOperation: value === null ? AlterConfigOp.DELETE : AlterConfigOp.SET,
  }));
  const resources = [{ ...resource, configs }];
  const { responses } = await callNode(view.forwardingNode, IncrementalAlterConfigs, { resources });
  throwIfRefused(action, responses[0]!);
  await view.settled();
}

export async function alterTopicSettings(view: View, name: string, changes: SettingChanges): Promise<void> {
  const resource = { resourceType: ResourceType.TOPIC, resourceName: requireTopic(name, view).name };
  await alterSettings(view, resource, changes, `alter the topic ${name}`);
}

/** The group need not exist. */
export function alterGroupSettings(view: View, groupId: string, changes: SettingChanges): Promise<void> {
  const resource = { resourceType: ResourceType.GROUP, resourceName: groupId };
  return alterSettings(view, resource, changes, `configure group ${quoteIfNeeded(groupId)}`);
}
