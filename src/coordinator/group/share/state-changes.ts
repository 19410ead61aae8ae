/**
 * The changes to a share group that also involve the share coordinators. Each writes to the group's log, calls the
 * coordinators, and writes to the group's log again. state-partitions.ts explains those steps. The caller must hold the
 * group's turn, from `Persister.exclusively`, so that two changes never interleave.
 */
import type { Logger } from '../../../host/logger.ts';
import type { MetadataImage } from '../../../metadata/image.ts';
import { asKafkaError, ErrorCode, errorNameOf, KafkaError } from '../../../protocol/errors.ts';
import type { Uuid } from '../../../protocol/uuid.ts';
import type { SharePartitionKey } from '../../share/key.ts';
import type { Outcome, Persister } from '../../share/persister.ts';
import type { GroupDecision } from '../context.ts';
import type { GroupCoordinator } from '../coordinator.ts';
import type { Groups } from '../groups.ts';
import { type Assignment, toAssignment } from '../modern/assignment.ts';
import type { ShareGroupDraft } from './draft.ts';
import { draftOrCreate, findShareGroup, requireShareGroup } from './group.ts';
import * as lists from './state-partitions.ts';

export { NO_START_OFFSET } from '../../share/states.ts';

export interface StartOffset {
  readonly topicId: Uuid;
  readonly partition: number;
  readonly startOffset: bigint;
}

/** Partitions that the group has listed as initializing. */
export interface Initialization {
  readonly stateEpoch: number;
  readonly startOffsets: readonly StartOffset[];
}

export interface ChangeContext {
  readonly groupId: string;
  readonly groups: GroupCoordinator;
  readonly persister: Persister;
  readonly image: MetadataImage;
  readonly logger: Logger;
}

/** Runs a decision about a group. A refusal, or a failure of the coordinator, rejects with a KafkaError. */
export async function decide<Reply>(
  { groups, groupId }: Pick<ChangeContext, 'groups' | 'groupId'>,
  decision: (machine: Groups) => GroupDecision<Reply>,
): Promise<Reply> {
  const reply = await groups.run<Reply | KafkaError>(
    groupId,
    (machine) => {
      try {
        return decision(machine);
      } catch (error) {
        return { reply: asKafkaError(error) };
      }
    },
    (errorCode) => new KafkaError(errorNameOf(errorCode)),
  );
  if (reply instanceof KafkaError) throw reply;
  return reply;
}

function editGroup<Reply>(context: ChangeContext, edit: (draft: ShareGroupDraft) => Reply): Promise<Reply> {
  return decide(context, (machine) => {
    const draft = requireShareGroup(machine, context.groupId).draft();
    return { reply: edit(draft), records: draft.records };
  });
}

function requireEmpty({ group }: ShareGroupDraft): void {
  if (group.members.size > 0)
    throw new KafkaError(
      'NON_EMPTY_GROUP',
      'The group has members. Stop them, or run `ottla groups evict GROUP`.',
    );
}

function keysOf(groupId: string, partitions: Assignment): SharePartitionKey[] {
  return [...partitions].flatMap(([topicId, indexes]) =>
    indexes.map((partition) => ({ groupId, topicId, partition })),
  );
}

function byTopic(startOffsets: readonly StartOffset[]): Assignment {
  const indexes = new Map<Uuid, number[]>();
  for (const { topicId, partition } of startOffsets)
    if (!indexes.get(topicId)?.push(partition)) indexes.set(topicId, [partition]);
  return toAssignment([...indexes].map(([topicId, partitions]) => ({ topicId, partitions })));
}

/**
 * Returns the outcome for each start offset. The partitions count as initialized only if all of them succeed. Otherwise
 * a later attempt would take those that failed for partitions that were added to their topic.
 */
export async function initialize(
  context: ChangeContext,
  { stateEpoch, startOffsets }: Initialization,
): Promise<Outcome[]> {
  const { groupId, persister } = context;
  const keys = startOffsets.map(({ topicId, partition }) => ({ groupId, topicId, partition }));
  const outcomes = await Promise.all(
    keys.map((key, i) => persister.initialize(key, stateEpoch, startOffsets[i]!.startOffset)),
  );
  if (outcomes.every(({ errorCode }) => errorCode === ErrorCode.NONE)) {
    await editGroup(context, (draft) =>
      draft.setStatePartitions(lists.endInitializing(draft.group.statePartitions, byTopic(startOffsets))),
    );
  }
  const fenced = keys.filter((_, i) => outcomes[i]!.errorCode === ErrorCode.FENCED_STATE_EPOCH);
  if (fenced.length > 0) await catchUpWithStateEpochs(context, fenced);
  return outcomes;
}

/** A group whose epoch began above this could soon overflow an int32. Its state stays fenced until it is deleted. */
const MAX_ADOPTED_EPOCH = 2 ** 30;

/** A power cut can take the group's last records and leave its state, whose epoch then fences the group's own. */
async function catchUpWithStateEpochs(context: ChangeContext, keys: SharePartitionKey[]): Promise<void> {
  const summaries = await Promise.all(keys.map((key) => context.persister.readSummary(key)));
  const epoch = summaries.reduce((max, { stateEpoch }) => Math.max(max, stateEpoch), 0);
  await editGroup(context, (draft) => {
    if (epoch > draft.group.groupEpoch && epoch <= MAX_ADOPTED_EPOCH)
      draft.setGroupEpoch(epoch, draft.group.metadataHash);
  });
}

/** The next heartbeat tries again after these errors. After any other, it first waits for the retry interval. */
const PASSING_ERRORS: readonly number[] = [
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
  ErrorCode.NOT_COORDINATOR,
  ErrorCode.FENCED_STATE_EPOCH,
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
];

/** Initializes the partitions that a heartbeat has listed. No client gets the result, so a failure is logged. */
export async function initializeForMembers(
  context: ChangeContext,
  initialization: Initialization,
): Promise<void> {
  const { groupId, groups, logger } = context;
  const failure = (await initialize(context, initialization)).find(({ errorCode }) => errorCode);
  const group = findShareGroup(groups.stateMachineFor(groupId), groupId);
  if (!failure || !group) return;
  logger.warn(
    { group: groupId, error: errorNameOf(failure.errorCode) },
    'Could not initialize the state of a share group, so some partitions are not assigned yet; will try again',
  );
  if (PASSING_ERRORS.includes(failure.errorCode)) return;
  const { config, scheduler } = group.groups.context;
  group.nextInitializationMs =
    scheduler.monotonicMs() + config.get('group.share.initialize.retry.interval.ms');
}

/**
 * Initializes the partitions again whose state is missing, although the group lists them as initialized. A power cut can
 * take the one record and leave the other, and no fetch from such a partition would ever succeed.
 */
export async function restoreMissingState(context: ChangeContext): Promise<void> {
  const { groupId, groups, persister, logger } = context;
  const group = findShareGroup(groups.stateMachineFor(groupId), groupId);
  if (!group) return;
  const restorations = keysOf(groupId, group.stored.statePartitions.initialized).map(async (key) => {
    const summary = await persister.readSummary(key);
    if (summary.errorCode || summary.stateEpoch > 0 || summary.startOffset !== -1n) return summary;
    logger.warn(
      { group: groupId, topic: context.image.topicById(key.topicId)?.name, partition: key.partition },
      'The state of a share group is missing, so the partition starts again by share.auto.offset.reset',
    );
    return persister.initialize(key, group.stored.groupEpoch, -1);
  });
  const outcomes = await Promise.all(restorations);
  group.hasUnverifiedState = outcomes.some(
    ({ errorCode }) =>
      errorCode !== ErrorCode.UNKNOWN_TOPIC_OR_PARTITION && PASSING_ERRORS.includes(errorCode),
  );
}

/** Sets the start offsets of an empty group, which forgets all deliveries. It creates a group that does not exist. */
export async function alterOffsets(
  context: ChangeContext,
  startOffsets: readonly StartOffset[],
): Promise<Outcome[]> {
  const stateEpoch = await decide(context, (machine) => {
    const draft = draftOrCreate(machine, context.groupId);
    requireEmpty(draft);
    if (startOffsets.length > 0)
      draft.setStatePartitions(lists.beginInitializing(draft.group.statePartitions, byTopic(startOffsets)));
    return { records: draft.records, reply: draft.group.groupEpoch };
  });
  return startOffsets.length > 0 ? initialize(context, { stateEpoch, startOffsets }) : [];
}

const SUCCESS: Outcome = { errorCode: ErrorCode.NONE, errorMessage: null };

/** Deletes the state of an empty group for the listed topics that pass `isChosen`, and returns each topic's outcome. */
async function deleteState(
  context: ChangeContext,
  isChosen: (topicId: Uuid) => boolean,
): Promise<Map<Uuid, Outcome>> {
  const { groupId, persister, image } = context;
  const topicIds = await editGroup(context, (draft) => {
    requireEmpty(draft);
    const chosen = new Set([...lists.listedTopics(draft.group.statePartitions)].filter(isChosen));
    if (chosen.size > 0) draft.setStatePartitions(lists.beginDeleting(draft.group.statePartitions, chosen));
    return [...chosen];
  });
  const deletions = topicIds.map(async (topicId) => {
    const keys = keysOf(groupId, lists.partitionsOf([topicId], image));
    const failure = (await Promise.all(keys.map((key) => persister.delete(key)))).find(
      ({ errorCode }) => errorCode,
    );
    // The state of a topic that has been deleted meanwhile goes with that topic.
    return [topicId, failure && image.topicById(topicId) ? failure : SUCCESS] as const;
  });
  return new Map(await Promise.all(deletions));
}

/** Returns an outcome for each of the topics for which the group has state. */
export async function deleteOffsets(
  context: ChangeContext,
  topicIds: ReadonlySet<Uuid>,
): Promise<Map<Uuid, Outcome>> {
  const outcomes = await deleteState(context, (id) => topicIds.has(id));
  const deleted = new Set([...outcomes].flatMap(([id, { errorCode }]) => (errorCode ? [] : id)));
  if (deleted.size > 0) {
    await editGroup(context, (draft) =>
      draft.setStatePartitions(lists.withoutTopics(draft.group.statePartitions, deleted)),
    );
  }
  return outcomes;
}

/** Deletes an empty group's state and then the group. Returns the error code. */
export async function deleteGroup(context: ChangeContext): Promise<number> {
  const failure = [...(await deleteState(context, () => true)).values()].find(({ errorCode }) => errorCode);
  return failure?.errorCode ?? decide(context, (machine) => machine.delete(context.groupId));
}
