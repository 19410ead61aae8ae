/** Guards for the requests about producers and transactions. */
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import type {
  AddOffsetsToTxnRequest,
  AddOffsetsToTxnResponse,
} from '../../protocol/messages/add-offsets-to-txn.ts';
import type {
  DescribeTransactionsRequest,
  DescribeTransactionsResponse,
} from '../../protocol/messages/describe-transactions.ts';
import type { EndTxnRequest, EndTxnResponse } from '../../protocol/messages/end-txn.ts';
import type {
  InitProducerIdRequest,
  InitProducerIdResponse,
} from '../../protocol/messages/init-producer-id.ts';
import type {
  ListTransactionsRequest,
  ListTransactionsResponse,
} from '../../protocol/messages/list-transactions.ts';
import type {
  WriteTxnMarkersRequest,
  WriteTxnMarkersResponse,
} from '../../protocol/messages/write-txn-markers.ts';
import { memoizeByKey } from '../memoize.ts';
import { type Guard, serveInOrder } from './guard.ts';

const errorCode = ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
const CLUSTER_DENIED = ErrorCode.CLUSTER_AUTHORIZATION_FAILED;

export const initProducerId: Guard<InitProducerIdRequest, InitProducerIdResponse> = (
  request,
  { access, serve },
) => {
  const { transactionalId } = request;
  const isAllowed =
    transactionalId === null
      ? access.isAllowed('IDEMPOTENT_WRITE', 'CLUSTER', CLUSTER_NAME) || access.authorizeAnyTopicWrite()
      : access.authorize('WRITE', 'TRANSACTIONAL_ID', transactionalId);
  if (isAllowed) return serve(request);
  return {
    errorCode: transactionalId === null ? CLUSTER_DENIED : errorCode,
    producerId: -1,
    producerEpoch: -1,
  };
};

export const addOffsetsToTxn: Guard<AddOffsetsToTxnRequest, AddOffsetsToTxnResponse> = (
  request,
  { access, serve },
) => {
  if (!access.authorize('WRITE', 'TRANSACTIONAL_ID', request.transactionalId)) return { errorCode };
  return access.authorize('READ', 'GROUP', request.groupId)
    ? serve(request)
    : { errorCode: ErrorCode.GROUP_AUTHORIZATION_FAILED };
};

export const endTxn: Guard<EndTxnRequest, EndTxnResponse> = (request, { access, serve }) =>
  access.authorize('WRITE', 'TRANSACTIONAL_ID', request.transactionalId) ? serve(request) : { errorCode };

/** Alter on the cluster is accepted as well as ClusterAction, so that an operator can abort a hanging transaction. */
export const writeTxnMarkers: Guard<WriteTxnMarkersRequest, WriteTxnMarkersResponse> = (
  request,
  { access, serve },
) => {
  if (
    access.isAllowed('ALTER', 'CLUSTER', CLUSTER_NAME) ||
    access.authorize('CLUSTER_ACTION', 'CLUSTER', CLUSTER_NAME)
  )
    return serve(request);
  const markers = request.markers.map(({ producerId, topics }) => ({
    producerId,
    topics: topics.map(({ name, partitionIndexes }) => ({
      name,
      partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex, errorCode: CLUSTER_DENIED })),
    })),
  }));
  return { markers };
};

/** The response leaves out the topics that the client may not describe. */
export const describeTransactions: Guard<DescribeTransactionsRequest, DescribeTransactionsResponse> = async (
  request,
  { access, serve },
) => {
  const states = await serveInOrder(
    request.transactionalIds,
    (transactionalId) =>
      access.authorize('DESCRIBE', 'TRANSACTIONAL_ID', transactionalId)
        ? undefined
        : { transactionalId, errorCode },
    async (transactionalIds) => (await serve({ transactionalIds })).transactionStates,
  );
  const once = memoizeByKey<(typeof states)[number]>();
  return {
    transactionStates: states.map((state) =>
      once(state.transactionalId ?? '', () => ({
        ...state,
        topics: state.topics?.filter(({ topic = '' }) => access.isAllowed('DESCRIBE', 'TOPIC', topic)),
      })),
    ),
  };
};

export const listTransactions: Guard<ListTransactionsRequest, ListTransactionsResponse> = async (
  request,
  { access, serve },
) => {
  const reply = await serve(request);
  const transactionStates = reply.transactionStates?.filter(({ transactionalId = '' }) =>
    access.isAllowed('DESCRIBE', 'TRANSACTIONAL_ID', transactionalId),
  );
  return { ...reply, transactionStates };
};
