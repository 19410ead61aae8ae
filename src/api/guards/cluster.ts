/** Guards for the requests that need a single operation on the cluster resource. */
import { electLeadersErrorResponse } from '../../controller/elect-leaders.ts';
import type {
  AlterClientQuotasRequest,
  AlterClientQuotasResponse,
} from '../../protocol/messages/alter-client-quotas.ts';
import type {
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponse,
} from '../../protocol/messages/alter-partition-reassignments.ts';
import type {
  AlterUserScramCredentialsRequest,
  AlterUserScramCredentialsResponse,
} from '../../protocol/messages/alter-user-scram-credentials.ts';
import type { CreateAclsRequest, CreateAclsResponse } from '../../protocol/messages/create-acls.ts';
import type { DeleteAclsRequest, DeleteAclsResponse } from '../../protocol/messages/delete-acls.ts';
import type { DescribeAclsRequest, DescribeAclsResponse } from '../../protocol/messages/describe-acls.ts';
import type {
  DescribeClientQuotasRequest,
  DescribeClientQuotasResponse,
} from '../../protocol/messages/describe-client-quotas.ts';
import type {
  DescribeLogDirsRequest,
  DescribeLogDirsResponse,
} from '../../protocol/messages/describe-log-dirs.ts';
import type {
  DescribeQuorumRequest,
  DescribeQuorumResponse,
} from '../../protocol/messages/describe-quorum.ts';
import type {
  DescribeUserScramCredentialsRequest,
  DescribeUserScramCredentialsResponse,
} from '../../protocol/messages/describe-user-scram-credentials.ts';
import type { ElectLeadersRequest, ElectLeadersResponse } from '../../protocol/messages/elect-leaders.ts';
import type {
  ListConfigResourcesRequest,
  ListConfigResourcesResponse,
} from '../../protocol/messages/list-config-resources.ts';
import type {
  ListPartitionReassignmentsRequest,
  ListPartitionReassignmentsResponse,
} from '../../protocol/messages/list-partition-reassignments.ts';
import type {
  UpdateFeaturesRequest,
  UpdateFeaturesResponse,
} from '../../protocol/messages/update-features.ts';
import { type Guard, clusterGuard } from './guard.ts';

export const createAcls: Guard<CreateAclsRequest, CreateAclsResponse> = clusterGuard(
  'ALTER',
  (denial, { creations }) => ({ results: creations.map(() => denial) }),
);

export const deleteAcls: Guard<DeleteAclsRequest, DeleteAclsResponse> = clusterGuard(
  'ALTER',
  (denial, { filters }) => ({ filterResults: filters.map(() => denial) }),
);

export const describeAcls: Guard<DescribeAclsRequest, DescribeAclsResponse> = clusterGuard(
  'DESCRIBE',
  (denial) => denial,
);

export const alterPartitionReassignments: Guard<
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponse
> = clusterGuard('ALTER', (denial, { topics }) => ({
  ...denial,
  responses: topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, ...denial })),
  })),
}));

export const listPartitionReassignments: Guard<
  ListPartitionReassignmentsRequest,
  ListPartitionReassignmentsResponse
> = clusterGuard('DESCRIBE', (denial, { topics }) => ({
  ...denial,
  topics: topics?.map(({ name, partitionIndexes }) => ({
    name,
    partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex })),
  })),
}));

export const electLeaders: Guard<ElectLeadersRequest, ElectLeadersResponse> = clusterGuard(
  'ALTER',
  electLeadersErrorResponse,
);

export const describeLogDirs: Guard<DescribeLogDirsRequest, DescribeLogDirsResponse> = clusterGuard(
  'DESCRIBE',
  (denial) => denial,
);

export const describeQuorum: Guard<DescribeQuorumRequest, DescribeQuorumResponse> = clusterGuard(
  'DESCRIBE',
  (denial) => denial,
);

export const listConfigResources: Guard<ListConfigResourcesRequest, ListConfigResourcesResponse> =
  clusterGuard('DESCRIBE_CONFIGS', (denial) => denial);

export const updateFeatures: Guard<UpdateFeaturesRequest, UpdateFeaturesResponse> = clusterGuard(
  'ALTER',
  (denial) => denial,
);

export const describeClientQuotas: Guard<DescribeClientQuotasRequest, DescribeClientQuotasResponse> =
  clusterGuard('DESCRIBE_CONFIGS', ({ errorCode }) => ({ errorCode, errorMessage: null, entries: null }));

export const alterClientQuotas: Guard<AlterClientQuotasRequest, AlterClientQuotasResponse> = clusterGuard(
  'ALTER_CONFIGS',
  (denial, { entries }) => ({ entries: entries.map(({ entity }) => ({ entity, ...denial })) }),
);

export const describeUserScramCredentials: Guard<
  DescribeUserScramCredentialsRequest,
  DescribeUserScramCredentialsResponse
> = clusterGuard('DESCRIBE', ({ errorCode }, { users }) => {
  const bare = { errorCode, errorMessage: null };
  return { ...bare, results: users?.map(() => bare) };
});

export const alterUserScramCredentials: Guard<
  AlterUserScramCredentialsRequest,
  AlterUserScramCredentialsResponse
> = clusterGuard('ALTER', (denial, { deletions, upsertions }) => {
  const users = new Set([...deletions, ...upsertions].map(({ name }) => name));
  return { results: [...users].sort().map((user) => ({ user, ...denial })) };
});
