/** CreateAcls and DeleteAcls v1-3. Rules and filters fail independently. To make a rule again changes nothing. */
import { quote } from '../host/wording.ts';
import type { Random } from '../host/random.ts';
import { type Acl, AclResource, ANY, CLUSTER_NAME, Pattern, Permission } from '../metadata/acls.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { MetadataLevel, type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import {
  type AclCreation,
  CreateAcls,
  type CreateAclsRequest,
  type CreateAclsResponse,
} from '../protocol/messages/create-acls.ts';
import {
  DeleteAcls,
  type DeleteAclsFilter,
  type DeleteAclsRequest,
  type DeleteAclsResponse,
} from '../protocol/messages/delete-acls.ts';
import { randomUuid } from '../protocol/uuid.ts';
import { aclsMatching } from '../security/acl-filters.ts';
import { isRange } from '../security/hosts.ts';
import { Operation } from '../security/operations.ts';
import { type ControllerNode, decided } from './decided.ts';
import type { ControllerDecision } from './state.ts';

const MAX_RULES_PER_REQUEST = 10_000;
/** Filters times rules. It keeps one request from holding up all the others for more than a moment. */
const MAX_COMPARISONS = 100_000_000;

const isIn = (codes: object, code: number): boolean => Object.values(codes).includes(code);
const resultOf = ({ code, detail }: KafkaError): { errorCode: number; errorMessage: string | null } => ({
  errorCode: code,
  errorMessage: detail,
});

export function refuseCreations(error: KafkaError, request: CreateAclsRequest): Init<CreateAclsResponse> {
  return { results: request.creations.map(() => resultOf(error)) };
}

export function refuseFilters(error: KafkaError, { filters }: DeleteAclsRequest): Init<DeleteAclsResponse> {
  return { filterResults: filters.map(() => resultOf(error)) };
}

function problemOf(rule: AclCreation): string | undefined {
  const { resourceType, resourceName, principal, host } = rule;
  if (!isIn(AclResource, resourceType)) return `There is no resource type ${resourceType}.`;
  if (!isIn(Pattern, rule.resourcePatternType)) return 'The pattern type must be LITERAL or PREFIXED.';
  if (!isIn(Operation, rule.operation)) return `There is no operation ${rule.operation}.`;
  if (!isIn(Permission, rule.permissionType)) return 'The permission must be ALLOW or DENY.';
  if (resourceType === AclResource.CLUSTER && resourceName !== CLUSTER_NAME)
    return `The cluster's name in a rule is always ${CLUSTER_NAME}.`;
  if (resourceName === '') return 'The resource has no name; use * for all.';
  if (!principal.includes(':')) return `${quote(principal)} is no principal; write it as User:alice.`;
  return host === '' ? 'The host is empty; use * for all.' : undefined;
}

function check(rule: AclCreation, image: MetadataImage): void {
  const problem = problemOf(rule);
  if (problem !== undefined) throw new KafkaError('INVALID_REQUEST', problem);
  if (!rule.host.includes('/')) return;
  if (image.feature('metadata.version') < MetadataLevel.HOST_RANGES) {
    throw new KafkaError(
      'UNSUPPORTED_VERSION',
      `A range of hosts needs metadata.version ${MetadataLevel.HOST_RANGES} (4.4-IV1); upgrade that feature first.`,
    );
  }
  if (!isRange(rule.host))
    throw new KafkaError('INVALID_REQUEST', `${quote(rule.host)} is no range; write it as 10.0.0.0/8.`);
}

function exists({ acls }: MetadataImage, rule: AclCreation): boolean {
  const similar = acls
    .on(rule.resourceType, rule.resourcePatternType, rule.resourceName)
    ?.get(rule.principal);
  return [...(similar ?? [])].some(
    ({ host, operation, permissionType }) =>
      host === rule.host && operation === rule.operation && permissionType === rule.permissionType,
  );
}

function hasFilterCode({
  resourceType,
  resourcePatternType,
  operation,
  permissionType,
}: AclCreation): boolean {
  const codes = [resourceType, resourcePatternType, operation, permissionType];
  return codes.includes(ANY) || resourcePatternType === Pattern.MATCH;
}

function createAcls(
  image: MetadataImage,
  { creations }: CreateAclsRequest,
  random: Random,
): ControllerDecision<Init<CreateAclsResponse>> {
  // Kafka fails the whole request over it, with this code and no message.
  if (creations.some(hasFilterCode)) throw new KafkaError('UNKNOWN_SERVER_ERROR');
  const records = new Map<string, MetadataRecord>();
  const results = creations.map((rule) => {
    try {
      check(rule, image);
    } catch (error) {
      return resultOf(refusal(error));
    }
    if (!exists(image, rule)) {
      const body = { ...rule, id: randomUuid(random), patternType: rule.resourcePatternType };
      records.set(JSON.stringify(rule), metadataRecord('AccessControlEntryRecord', body));
    }
    return {};
  });
  if (records.size > MAX_RULES_PER_REQUEST) {
    const detail = `One request may make at most ${MAX_RULES_PER_REQUEST} rules; split it.`;
    throw new KafkaError('POLICY_VIOLATION', detail);
  }
  return { records: [...records.values()], reply: { results } };
}

function isKnown(filter: DeleteAclsFilter): boolean {
  const fits = (codes: object, code: number): boolean => code === ANY || isIn(codes, code);
  return (
    fits(AclResource, filter.resourceTypeFilter) &&
    fits(Pattern, filter.patternTypeFilter) &&
    fits(Operation, filter.operation) &&
    fits(Permission, filter.permissionType)
  );
}

/** A rule that two filters match is listed under both. */
function deleteAcls(
  { acls }: MetadataImage,
  { filters }: DeleteAclsRequest,
): ControllerDecision<Init<DeleteAclsResponse>> {
  const tooMany = (): KafkaError =>
    new KafkaError(
      'INVALID_REQUEST',
      `One request may remove at most ${MAX_RULES_PER_REQUEST} rules; use fewer or narrower filters.`,
    );
  if (filters.length * [...acls.all()].length > MAX_COMPARISONS) throw tooMany();
  const doomed = new Set<Acl>();
  let listedCount = 0;
  const filterResults = filters.map((filter) => {
    if (!isKnown(filter))
      return resultOf(new KafkaError('INVALID_REQUEST', 'The filter has an unknown type; use 1 for any.'));
    const matchingAcls = aclsMatching(acls, filter);
    for (const acl of matchingAcls) doomed.add(acl);
    listedCount += matchingAcls.length;
    if (doomed.size > MAX_RULES_PER_REQUEST || listedCount > 10 * MAX_RULES_PER_REQUEST) throw tooMany();
    return { errorMessage: null, matchingAcls: matchingAcls.map((acl) => ({ ...acl, errorMessage: null })) };
  });
  const records = [...doomed].map(({ id }) => metadataRecord('RemoveAccessControlEntryRecord', { id }));
  return { records, reply: { filterResults } };
}

export const aclHandlers: RequestHandler<ControllerNode>[] = [
  decided(
    CreateAcls,
    (request, { runner, rules }) => createAcls(runner.machine.image, request, rules.random),
    refuseCreations,
  ),
  decided(DeleteAcls, (request, { runner }) => deleteAcls(runner.machine.image, request), refuseFilters),
];
