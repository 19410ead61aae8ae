/**
 * CreateAcls and DeleteAcls v1-3, as in Kafka's AclControlManager. Each ACL and each filter succeeds or fails
 * on its own. Creating an ACL that already exists succeeds and writes nothing.
 */
import { quote } from '../host/wording.ts';
import type { Random } from '../host/random.ts';
import {
  type Acl,
  AclResourceType,
  ANY,
  CLUSTER_NAME,
  PatternType,
  AclPermissionType,
} from '../metadata/acls.ts';
import { levelAtFirstUse } from '../metadata/features.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { MetadataVersion, type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, asKafkaError } from '../protocol/errors.ts';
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
import { isCidrRange } from '../security/hosts.ts';
import { Operation } from '../security/operations.ts';
import { type ControllerNode, decisionHandler } from './decisions.ts';
import type { ControllerDecision } from './state.ts';
import { errorFields, MAX_RECORDS_PER_USER_OP } from './responses.ts';

/**
 * The limit on the number of filters times the number of ACLs in one DeleteAcls request. Matching is
 * synchronous, so a larger request would block all other requests for too long.
 */
const MAX_COMPARISONS = 100_000_000;

const isKnownCode = (codes: object, code: number): boolean => Object.values(codes).includes(code);

export function createAclsErrorResponse(
  error: KafkaError,
  request: CreateAclsRequest,
): Init<CreateAclsResponse> {
  return { results: request.creations.map(() => errorFields(error)) };
}

export function deleteAclsErrorResponse(
  error: KafkaError,
  { filters }: DeleteAclsRequest,
): Init<DeleteAclsResponse> {
  return { filterResults: filters.map(() => errorFields(error)) };
}

function findAclProblem(acl: AclCreation): string | undefined {
  const { resourceType, resourceName, principal, host } = acl;
  if (!isKnownCode(AclResourceType, resourceType)) return `There is no resource type ${resourceType}.`;
  if (!isKnownCode(PatternType, acl.resourcePatternType))
    return 'The pattern type must be LITERAL or PREFIXED.';
  if (!isKnownCode(Operation, acl.operation)) return `There is no operation ${acl.operation}.`;
  if (!isKnownCode(AclPermissionType, acl.permissionType)) return 'The permission must be ALLOW or DENY.';
  if (resourceType === AclResourceType.CLUSTER && resourceName !== CLUSTER_NAME)
    return `In an ACL, the name of the cluster resource must be ${CLUSTER_NAME}.`;
  if (resourceName === '') return 'The resource has no name; use * for all.';
  if (!principal.includes(':'))
    return `${quote(principal)} is not a valid principal; write it like User:alice.`;
  return host === '' ? 'The host is empty; use * for all.' : undefined;
}

function validateNewAcl(acl: AclCreation, image: MetadataImage): void {
  const problem = findAclProblem(acl);
  if (problem !== undefined) throw new KafkaError('INVALID_REQUEST', problem);
  if (!acl.host.includes('/')) return;
  const level = levelAtFirstUse(image, 'metadata.version') ?? image.featureLevel('metadata.version');
  if (level < MetadataVersion.HOST_RANGES) {
    throw new KafkaError(
      'UNSUPPORTED_VERSION',
      `An address range as the host needs metadata.version ${MetadataVersion.HOST_RANGES} (4.4-IV1); upgrade that feature first.`,
    );
  }
  if (!isCidrRange(acl.host))
    throw new KafkaError(
      'INVALID_REQUEST',
      `${quote(acl.host)} is not a valid address range; write it like 10.0.0.0/8.`,
    );
}

function aclExists({ acls }: MetadataImage, acl: AclCreation): boolean {
  const similar = acls
    .forPattern(acl.resourceType, acl.resourcePatternType, acl.resourceName)
    ?.get(acl.principal);
  return [...(similar ?? [])].some(
    ({ host, operation, permissionType }) =>
      host === acl.host && operation === acl.operation && permissionType === acl.permissionType,
  );
}

/** Returns whether the ACL uses ANY or MATCH, which are legal only in a filter. */
function usesFilterOnlyCode({
  resourceType,
  resourcePatternType,
  operation,
  permissionType,
}: AclCreation): boolean {
  const codes = [resourceType, resourcePatternType, operation, permissionType];
  return codes.includes(ANY) || resourcePatternType === PatternType.MATCH;
}

function createAcls(
  image: MetadataImage,
  { creations }: CreateAclsRequest,
  random: Random,
): ControllerDecision<Init<CreateAclsResponse>> {
  // If any ACL uses ANY or MATCH, Kafka fails the whole request with this error code and no message.
  if (creations.some(usesFilterOnlyCode)) throw new KafkaError('UNKNOWN_SERVER_ERROR');
  const records = new Map<string, MetadataRecord>();
  let hasHostRange = false;
  const results = creations.map((acl) => {
    try {
      validateNewAcl(acl, image);
    } catch (error) {
      return errorFields(asKafkaError(error));
    }
    if (!aclExists(image, acl)) {
      const body = { ...acl, id: randomUuid(random), patternType: acl.resourcePatternType };
      records.set(JSON.stringify(acl), metadataRecord('AccessControlEntryRecord', body));
      hasHostRange ||= acl.host.includes('/');
    }
    return {};
  });
  if (records.size > MAX_RECORDS_PER_USER_OP) {
    const detail = `One request may create at most ${MAX_RECORDS_PER_USER_OP} ACLs; split it.`;
    throw new KafkaError('POLICY_VIOLATION', detail);
  }
  const featureLevel = hasHostRange ? levelAtFirstUse(image, 'metadata.version') : undefined;
  const upgrade = featureLevel
    ? [metadataRecord('FeatureLevelRecord', { name: 'metadata.version', featureLevel })]
    : [];
  return { records: [...upgrade, ...records.values()], reply: { results } };
}

function isValidFilter(filter: DeleteAclsFilter): boolean {
  const isValidCode = (codes: object, code: number): boolean => code === ANY || isKnownCode(codes, code);
  return (
    isValidCode(AclResourceType, filter.resourceTypeFilter) &&
    isValidCode(PatternType, filter.patternTypeFilter) &&
    isValidCode(Operation, filter.operation) &&
    isValidCode(AclPermissionType, filter.permissionType)
  );
}

/** An ACL that matches two filters is removed once, but the response lists it under both filters. */
function deleteAcls(
  { acls }: MetadataImage,
  { filters }: DeleteAclsRequest,
): ControllerDecision<Init<DeleteAclsResponse>> {
  const tooMany = (): KafkaError =>
    new KafkaError(
      'INVALID_REQUEST',
      `One request may delete at most ${MAX_RECORDS_PER_USER_OP} ACLs; use fewer or narrower filters.`,
    );
  if (filters.length * [...acls.all()].length > MAX_COMPARISONS) throw tooMany();
  const toRemove = new Set<Acl>();
  let listedCount = 0;
  const filterResults = filters.map((filter) => {
    if (!isValidFilter(filter))
      return errorFields(
        new KafkaError(
          'INVALID_REQUEST',
          'The filter has an unknown resource type, pattern type, operation or permission; use ANY (1) to match all.',
        ),
      );
    const matchingAcls = aclsMatching(acls, filter);
    for (const acl of matchingAcls) toRemove.add(acl);
    listedCount += matchingAcls.length;
    if (toRemove.size > MAX_RECORDS_PER_USER_OP || listedCount > 10 * MAX_RECORDS_PER_USER_OP)
      throw tooMany();
    return { errorMessage: null, matchingAcls: matchingAcls.map((acl) => ({ ...acl, errorMessage: null })) };
  });
  const records = [...toRemove].map(({ id }) => metadataRecord('RemoveAccessControlEntryRecord', { id }));
  return { records, reply: { filterResults } };
}

export const aclHandlers: RequestHandler<ControllerNode>[] = [
  decisionHandler(
    CreateAcls,
    (request, { runner, decisionContext }) =>
      createAcls(runner.machine.image, request, decisionContext.random),
    createAclsErrorResponse,
  ),
  decisionHandler(
    DeleteAcls,
    (request, { runner }) => deleteAcls(runner.machine.image, request),
    deleteAclsErrorResponse,
  ),
];
