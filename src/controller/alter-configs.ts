/**
 * AlterConfigs v0-2 and IncrementalAlterConfigs v0-1 (KIP-339), as in Kafka's ConfigurationControlManager.
 * Each resource is altered completely or not at all, independently of the other resources. The records of all
 * successful resources are written as one batch.
 */
import { hasEffect, isSupportedSecuritySetting } from '../config/broker-settings.ts';
import { MIN_ISR } from '../config/dynamic-settings.ts';
import { quote } from '../host/wording.ts';
import type { Logger } from '../host/logger.ts';
import { type MetadataImage, NO_ELIGIBLE_LEADERS, NO_LEADER, ResourceType } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import { checkResourceName } from '../metadata/resources.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, asKafkaError } from '../protocol/errors.ts';
import type {
  AlterConfigsRequest,
  AlterConfigsResourceResponse,
  AlterConfigsResponse,
} from '../protocol/messages/alter-configs.ts';
import type { IncrementalAlterConfigsRequest } from '../protocol/messages/incremental-alter-configs.ts';
import { findDuplicates } from '../protocol/duplicates.ts';
import { applyEdits, checkEdits, type ConfigEdit, AlterConfigOp } from './config-edits.ts';
import { configResource, type ConfigValidationContext } from './config-resources.ts';
import type { ControllerDecision } from './state.ts';
import { MAX_RECORDS_PER_USER_OP } from './responses.ts';

export interface AlterConfigsContext extends ConfigValidationContext {
  readonly logger: Logger;
}

interface ResourceId {
  readonly resourceType: number;
  readonly resourceName: string;
}

interface ResourceEdits extends ResourceId {
  readonly configs: readonly ConfigEdit[];
}

type Changes = Map<string, string | null>;
type Reply = Init<AlterConfigsResponse>;

function resourceResponse(
  { resourceType, resourceName }: ResourceId,
  error?: KafkaError,
): Init<AlterConfigsResourceResponse> {
  return {
    resourceType,
    resourceName,
    errorCode: error?.code,
    errorMessage: error ? (error.detail ?? error.message) : null,
  };
}

export function alterConfigsErrorResponse(
  error: KafkaError,
  { resources }: { resources: readonly ResourceId[] },
): Reply {
  return { responses: resources.map((resource) => resourceResponse(resource, error)) };
}

/**
 * Handles AlterConfigs, which replaces all configs of a resource. A config that the request omits returns to
 * its default.
 */
export function decideAlterConfigs(
  image: MetadataImage,
  { resources, validateOnly }: AlterConfigsRequest,
  context: AlterConfigsContext,
): ControllerDecision<Reply> {
  const alterations = resources.map((resource) => ({
    ...resource,
    configs: resource.configs.map((setting) => ({ ...setting, configOperation: AlterConfigOp.SET })),
  }));
  return alterResources(image, alterations, validateOnly, context, (alteration) => {
    const { resourceType, resourceName, configs } = alteration;
    const kept = new Set(configs.map(({ name }) => name));
    const known = storedConfigNames(
      image,
      resourceType,
      configResource(image, resourceType, resourceName, context).name,
    );
    const removals = known
      .filter((name) => !kept.has(name))
      .map((name) => ({ name, value: null, configOperation: AlterConfigOp.DELETE }));
    return [...configs, ...removals];
  });
}

/** Handles IncrementalAlterConfigs, which changes only the configs that the request names. */
export function decideIncrementalAlterConfigs(
  image: MetadataImage,
  { resources, validateOnly }: IncrementalAlterConfigsRequest,
  context: AlterConfigsContext,
): ControllerDecision<Reply> {
  return alterResources(image, resources, validateOnly, context, (alteration) => {
    if (alteration.resourceType !== ResourceType.BROKER_LOGGER) return alteration.configs;
    checkLoggers(alteration, context.nodeId);
    return undefined;
  });
}

/**
 * Returns the names of a resource's stored configs. As in Kafka 4, the cluster-wide default resource always
 * counts as having `min.insync.replicas`, even if no value is stored.
 */
function storedConfigNames(image: MetadataImage, type: number, name: string): string[] {
  const names = new Set(image.configs(type, name).keys());
  return [...(type === ResourceType.BROKER && name === '' ? names.add(MIN_ISR) : names)];
}

function takesEffectAtRunTime(name: string): boolean {
  return hasEffect(name) && !isSupportedSecuritySetting(name);
}

function checkLoggers({ resourceType, resourceName, configs: [edit] }: ResourceEdits, nodeId: number): void {
  checkResourceName(resourceType, resourceName, nodeId);
  if (!edit) return;
  if (edit.configOperation > AlterConfigOp.DELETE)
    throw new KafkaError('INVALID_REQUEST', "A logger's level is not a list; set or delete it.");
  const detail = `Ottla has no logger ${quote(edit.name)}; choose the level at the start, with --log-level.`;
  throw new KafkaError('INVALID_CONFIG', detail);
}

/**
 * Implements both requests. `getEdits` returns a resource's edits, or undefined if nothing is to be stored
 * for that resource.
 */
function alterResources(
  image: MetadataImage,
  alterations: readonly ResourceEdits[],
  validateOnly: boolean,
  context: AlterConfigsContext,
  getEdits: (alteration: ResourceEdits) => readonly ConfigEdit[] | undefined,
): ControllerDecision<Reply> {
  const tooMany = (): KafkaError =>
    new KafkaError(
      'POLICY_VIOLATION',
      `One request may alter at most ${MAX_RECORDS_PER_USER_OP} resources or settings; split it.`,
    );
  if (alterations.length > MAX_RECORDS_PER_USER_OP) throw tooMany();
  // The names "1" and "+01" mean the same broker, so they must get the same key.
  const resourceKey = ({ resourceType, resourceName }: ResourceId): string =>
    `${resourceType}:${resourceType === ResourceType.BROKER ? resourceName.replace(/^\+?0*(?=\d)/, '') : resourceName}`;
  const repeated = findDuplicates(alterations.map(resourceKey));
  const records: MetadataRecord[] = [];
  const ineffective: string[] = [];
  let changeCount = 0;
  const responses = alterations.map((alteration) => {
    const { resourceType } = alteration;
    try {
      if (repeated.has(resourceKey(alteration)))
        throw new KafkaError('INVALID_REQUEST', 'The request names this resource twice; keep one.');
      checkEdits(alteration.configs);
      const edits = getEdits(alteration);
      if (!edits) return resourceResponse(alteration);
      const { resourceName, changes } = planChanges(image, alteration, edits, context);
      changeCount += changes.size;
      for (const [name, value] of validateOnly || changeCount > MAX_RECORDS_PER_USER_OP ? [] : changes) {
        records.push(metadataRecord('ConfigRecord', { resourceType, resourceName, name, value }));
        if (name === MIN_ISR)
          for (const record of clearEligibleLeaderReplicas(image, resourceType, resourceName))
            records.push(record);
        if (resourceType === ResourceType.BROKER && value !== null && !takesEffectAtRunTime(name))
          ineffective.push(name);
      }
      return resourceResponse(alteration);
    } catch (error) {
      return resourceResponse(alteration, asKafkaError(error));
    }
  });
  if (changeCount > MAX_RECORDS_PER_USER_OP) throw tooMany();
  const settled = (error: KafkaError | undefined): undefined => {
    if (!error && ineffective.length > 0)
      context.logger.warn(
        { settings: ineffective },
        'These settings are stored, but have no effect in Ottla',
      );
  };
  return { records, reply: { responses }, settled };
}

/**
 * Clears the eligible leader replicas (ELR, KIP-966) of the partitions that a change of `min.insync.replicas`
 * affects. Under the new minimum, a leader may commit records that those replicas do not have.
 *
 * A partition without a leader commits nothing, so it keeps its ELR. Kafka clears the ELR in that case too,
 * after which only an unclean election can bring the partition back.
 */
function clearEligibleLeaderReplicas(
  image: MetadataImage,
  resourceType: number,
  name: string,
): MetadataRecord[] {
  const topics = resourceType === ResourceType.TOPIC ? [image.topic(name)] : [...image.topics()];
  return topics
    .flatMap((topic) => topic?.partitions ?? [])
    .filter(({ leader, eligibleLeaderReplicas }) => leader !== NO_LEADER && eligibleLeaderReplicas?.length)
    .map(({ topicId, partitionId }) =>
      metadataRecord('PartitionChangeRecord', { topicId, partitionId, ...NO_ELIGIBLE_LEADERS }),
    );
}

function planChanges(
  image: MetadataImage,
  { resourceType, resourceName }: ResourceId,
  edits: readonly ConfigEdit[],
  context: ConfigValidationContext,
): { resourceName: string; changes: Changes } {
  const resource = configResource(image, resourceType, resourceName, context);
  const stored = image.configs(resourceType, resource.name);
  const settings = applyEdits(stored, edits, resource.definitionOf);
  const requested: Changes = new Map(edits.map(({ name }) => [name, settings.get(name) ?? null]));
  const changes = new Map([...requested].filter(([name, value]) => value !== (stored.get(name) ?? null)));
  // If the resource is a broker, unchanged configs are checked too: deleting a config can be an error even if that
  // config is not stored.
  resource.check(settings, resourceType === ResourceType.BROKER ? requested : changes);
  return { resourceName: resource.name, changes };
}
