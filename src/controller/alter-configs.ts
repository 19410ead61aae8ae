/**
 * AlterConfigs v0-2 and IncrementalAlterConfigs v0-1. Each resource succeeds or fails on its own and as a whole, and
 * all that succeed are written as one batch.
 */
import { hasEffect } from '../config/broker-settings.ts';
import { MIN_ISR } from '../config/dynamic-settings.ts';
import { quote } from '../host/wording.ts';
import type { Logger } from '../host/logger.ts';
import { type MetadataImage, NO_ELIGIBLE_LEADERS, NO_LEADER, ResourceType } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import { checkResourceName } from '../metadata/resources.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import type {
  AlterConfigsRequest,
  AlterConfigsResourceResponse,
  AlterConfigsResponse,
} from '../protocol/messages/alter-configs.ts';
import type { IncrementalAlterConfigsRequest } from '../protocol/messages/incremental-alter-configs.ts';
import { repeatedIn } from '../protocol/repeated.ts';
import { applyEdits, checkEdits, type Edit, Operation } from './config-edits.ts';
import { configResource, type ConfigRules } from './config-resources.ts';
import type { ControllerDecision } from './state.ts';

/** Kafka's bound on the records of one decision. */
export const MAX_RECORDS = 10_000;

export interface AlterRules extends ConfigRules {
  readonly logger: Logger;
}

interface Named {
  readonly resourceType: number;
  readonly resourceName: string;
}

interface Alteration extends Named {
  readonly configs: readonly Edit[];
}

type Changes = Map<string, string | null>;
type Reply = Init<AlterConfigsResponse>;

function resultOf(
  { resourceType, resourceName }: Named,
  error?: KafkaError,
): Init<AlterConfigsResourceResponse> {
  return {
    resourceType,
    resourceName,
    errorCode: error?.code,
    errorMessage: error ? (error.detail ?? error.message) : null,
  };
}

export function refuseAlterations(error: KafkaError, { resources }: { resources: readonly Named[] }): Reply {
  return { responses: resources.map((resource) => resultOf(resource, error)) };
}

/** A setting that the request leaves out goes back to its default. */
export function replaceConfigs(
  image: MetadataImage,
  { resources, validateOnly }: AlterConfigsRequest,
  rules: AlterRules,
): ControllerDecision<Reply> {
  const alterations = resources.map((resource) => ({
    ...resource,
    configs: resource.configs.map((setting) => ({ ...setting, configOperation: Operation.SET })),
  }));
  return decide(image, alterations, validateOnly, rules, (alteration) => {
    const { resourceType, resourceName, configs } = alteration;
    const kept = new Set(configs.map(({ name }) => name));
    const known = storedOf(
      image,
      resourceType,
      configResource(image, resourceType, resourceName, rules).name,
    );
    const removals = known
      .filter((name) => !kept.has(name))
      .map((name) => ({ name, value: null, configOperation: Operation.DELETE }));
    return [...configs, ...removals];
  });
}

export function amendConfigs(
  image: MetadataImage,
  { resources, validateOnly }: IncrementalAlterConfigsRequest,
  rules: AlterRules,
): ControllerDecision<Reply> {
  return decide(image, resources, validateOnly, rules, (alteration) => {
    if (alteration.resourceType !== ResourceType.BROKER_LOGGER) return alteration.configs;
    checkLoggers(alteration, rules.nodeId);
    return undefined;
  });
}

/** The cluster always has `min.insync.replicas`, stored or not. */
function storedOf(image: MetadataImage, type: number, name: string): string[] {
  const names = new Set(image.configs(type, name).keys());
  return [...(type === ResourceType.BROKER && name === '' ? names.add(MIN_ISR) : names)];
}

function checkLoggers({ resourceType, resourceName, configs: [edit] }: Alteration, nodeId: number): void {
  checkResourceName(resourceType, resourceName, nodeId);
  if (!edit) return;
  if (edit.configOperation > Operation.DELETE)
    throw new KafkaError('INVALID_REQUEST', "A logger's level is not a list; set or delete it.");
  const detail = `Ottla has no logger ${quote(edit.name)}; choose the level at the start, with --log-level.`;
  throw new KafkaError('INVALID_CONFIG', detail);
}

/** `editsOf` gives undefined where there is nothing to store. */
function decide(
  image: MetadataImage,
  alterations: readonly Alteration[],
  validateOnly: boolean,
  rules: AlterRules,
  editsOf: (alteration: Alteration) => readonly Edit[] | undefined,
): ControllerDecision<Reply> {
  const tooMany = (): KafkaError =>
    new KafkaError(
      'POLICY_VIOLATION',
      `One request may alter at most ${MAX_RECORDS} resources or settings; split it.`,
    );
  if (alterations.length > MAX_RECORDS) throw tooMany();
  // "1" and "+01" are one broker.
  const keyOf = ({ resourceType, resourceName }: Named): string =>
    `${resourceType}:${resourceType === ResourceType.BROKER ? resourceName.replace(/^\+?0*(?=\d)/, '') : resourceName}`;
  const repeated = repeatedIn(alterations.map(keyOf));
  const records: MetadataRecord[] = [];
  const idle: string[] = [];
  let changeCount = 0;
  const responses = alterations.map((alteration) => {
    const { resourceType } = alteration;
    try {
      if (repeated.has(keyOf(alteration)))
        throw new KafkaError('INVALID_REQUEST', 'The request names this resource twice; keep one.');
      checkEdits(alteration.configs);
      const edits = editsOf(alteration);
      if (!edits) return resultOf(alteration);
      const { resourceName, changes } = plan(image, alteration, edits, rules);
      changeCount += changes.size;
      for (const [name, value] of validateOnly || changeCount > MAX_RECORDS ? [] : changes) {
        records.push(metadataRecord('ConfigRecord', { resourceType, resourceName, name, value }));
        if (name === MIN_ISR)
          for (const record of forgetEligible(image, resourceType, resourceName)) records.push(record);
        if (resourceType === ResourceType.BROKER && value !== null && !hasEffect(name)) idle.push(name);
      }
      return resultOf(alteration);
    } catch (error) {
      return resultOf(alteration, refusal(error));
    }
  });
  if (changeCount > MAX_RECORDS) throw tooMany();
  const settled = (error: KafkaError | undefined): undefined => {
    if (!error && idle.length > 0)
      rules.logger.warn({ settings: idle }, 'These settings are stored, but have no effect in Ottla');
  };
  return { records, reply: { responses }, settled };
}

/**
 * Under another minimum a leader may commit what the eligible replicas lack. A partition without a leader commits
 * nothing, and keeps its list: Kafka clears that too, and then only an unclean election can bring it back.
 */
function forgetEligible(image: MetadataImage, resourceType: number, name: string): MetadataRecord[] {
  const topics = resourceType === ResourceType.TOPIC ? [image.topic(name)] : [...image.topics()];
  return topics
    .flatMap((topic) => topic?.partitions ?? [])
    .filter(({ leader, eligibleLeaderReplicas }) => leader !== NO_LEADER && eligibleLeaderReplicas?.length)
    .map(({ topicId, partitionId }) =>
      metadataRecord('PartitionChangeRecord', { topicId, partitionId, ...NO_ELIGIBLE_LEADERS }),
    );
}

function plan(
  image: MetadataImage,
  { resourceType, resourceName }: Named,
  edits: readonly Edit[],
  rules: ConfigRules,
): { resourceName: string; changes: Changes } {
  const resource = configResource(image, resourceType, resourceName, rules);
  const stored = image.configs(resourceType, resource.name);
  const settings = applyEdits(stored, edits, resource.definitionOf);
  const asked: Changes = new Map(edits.map(({ name }) => [name, settings.get(name) ?? null]));
  const changes = new Map([...asked].filter(([name, value]) => value !== (stored.get(name) ?? null)));
  // The removal of a broker's setting can be refused although it is not stored.
  resource.check(settings, resourceType === ResourceType.BROKER ? asked : changes);
  return { resourceName: resource.name, changes };
}
