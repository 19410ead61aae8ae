/** Says which node each request belongs to, and joins the responses where it belongs to several. */

type Fields = Record<string, unknown>;

export const KeyType = { group: 0, transaction: 1 } as const;

/** The requests that go to a partition's leader. */
export const TO_LEADER =
  /^(Produce|Fetch|ListOffsets|DeleteRecords|OffsetForLeaderEpoch|DescribeProducers|ShareFetch|ShareAcknowledge)$/;

/** Each node answers these for its own groups or transactions. The value is the response's list. */
export const TO_EVERY_NODE: Readonly<Record<string, string>> = {
  ListGroups: 'groups',
  ListTransactions: 'transactionStates',
};

/** The requests that name several coordinator keys, with the request's list and the response's. */
const BATCHED: Readonly<Record<string, readonly [asked: string, answered: string]>> = {
  DescribeGroups: ['groups', 'groups'],
  ConsumerGroupDescribe: ['groupIds', 'groups'],
  ShareGroupDescribe: ['groupIds', 'groups'],
  DescribeShareGroupOffsets: ['groups', 'groups'],
  StreamsGroupDescribe: ['groupIds', 'groups'],
  DeleteGroups: ['groupsNames', 'results'],
  OffsetFetch: ['groups', 'groups'],
  DescribeTransactions: ['transactionalIds', 'transactionStates'],
  AddPartitionsToTxn: ['transactions', 'resultsByTransaction'],
};

const TO_TRANSACTION_COORDINATOR =
  /^(InitProducerId|AddPartitionsToTxn|AddOffsetsToTxn|EndTxn|DescribeTransactions)$/;

function listIn(value: unknown, field: string): unknown[] {
  return ((value as Fields)[field] ?? []) as unknown[];
}

function keyOf(item: unknown, keyType: number): unknown {
  if (typeof item === 'string') return item;
  const { groupId, transactionalId, v3AndBelowTransactionalId } = item as Fields;
  return keyType === KeyType.group ? groupId : (transactionalId ?? v3AndBelowTransactionalId);
}

/** Returns the groups or transactional ids whose coordinators a request belongs to. */
export function coordinatorKeys(api: string, request: unknown): { keyType: number; keys: string[] } {
  const keyType = TO_TRANSACTION_COORDINATOR.test(api) ? KeyType.transaction : KeyType.group;
  const batch = BATCHED[api] ? listIn(request, BATCHED[api][0]) : [];
  const keys = [request, ...batch].map((item) => keyOf(item, keyType));
  return { keyType, keys: [...new Set(keys.filter((key) => typeof key === 'string'))] };
}

/** Returns the partitions that a request names by their topics' names, in any of the layouts that the APIs have. */
export function partitionsIn(request: unknown): { topic: string; index: number }[] {
  const holders = [request, ...listIn(request, 'groups')];
  const topics = holders.flatMap((holder) => [
    ...listIn(holder, 'topics'),
    ...listIn(holder, 'topicData'),
  ]) as Fields[];
  return topics.flatMap((each) =>
    ['partitions', 'partitionData', 'partitionIndexes']
      .flatMap((field) => listIn(each, field) as (number | Fields)[])
      .map((item) => ({
        topic: (each.name ?? each.topic ?? '') as string,
        index:
          typeof item === 'number' ? item : Number(item.partitionIndex ?? item.partition ?? item.index ?? 0),
      })),
  );
}

/** Returns the first response, with the items of all responses in its list. */
export function concatenated(list: string, replies: readonly unknown[]): unknown {
  const first = replies.find((reply) => (reply as Fields).errorCode !== 0) ?? replies[0];
  return { ...(first as Fields), [list]: replies.flatMap((reply) => listIn(reply, list)) };
}

/**
 * Joins the responses to a request that was sent whole to several coordinators, each of which refused the keys of the
 * others. The result has the first response's order, and each item comes from the coordinator of its key.
 */
export function merged(
  api: string,
  keyType: number,
  first: unknown,
  replyFor: (key: unknown) => unknown,
): unknown {
  const list = BATCHED[api]?.[1];
  if (!list) return first;
  const seen = new Map<unknown, number>();
  const items = listIn(first, list).map((item) => {
    const key = keyOf(item, keyType);
    const position = seen.get(key) ?? 0;
    seen.set(key, position + 1);
    return (
      listIn(replyFor(key) ?? first, list).filter((other) => keyOf(other, keyType) === key)[position] ?? item
    );
  });
  return { ...(first as Fields), [list]: items };
}
