/**
 * Watches requests for the test kit: consumers that join a group, get an assignment or fetch, and auto-created topics.
 */
import { decodeAssignedPartitions, topicPartitions } from '../admin/groups.ts';
import type { Context, Node } from '../api/handler.ts';
import { type CachedPartition, partitionsInRequest } from '../replica/fetch-sessions.ts';
import type { RequestObserver } from '../network/dispatch.ts';
import { isInProcess } from '../network/peer.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { ConsumerGroupHeartbeat } from '../protocol/messages/consumer-group-heartbeat.ts';
import { Fetch, type FetchRequest } from '../protocol/messages/fetch.ts';
import { JoinGroup } from '../protocol/messages/join-group.ts';
import { Metadata, type MetadataRequest } from '../protocol/messages/metadata.ts';
import { SyncGroup } from '../protocol/messages/sync-group.ts';
import type { ConsumerTracker } from './consumer-tracker.ts';
import type { TopicMismatchDetector } from './topic-mismatch.ts';

type ResponseHandler<Request = unknown, Response = unknown> = (
  request: Request,
  response: Init<Response>,
  context: Context,
) => void;

function on<Request, Response>(
  api: Api<Request, Response>,
  handler: ResponseHandler<Request, Response>,
): [number, ResponseHandler] {
  return [api.key, handler as ResponseHandler];
}

/** Returns a handler for the successful responses of each group API, by API key. */
function groupResponseHandlers(consumers: ConsumerTracker): Map<number, ResponseHandler> {
  return new Map([
    on(JoinGroup, ({ groupId }, { memberId = '' }, context) => consumers.onJoin(groupId, memberId, context)),
    on(SyncGroup, ({ groupId, memberId }, { assignment }, context) =>
      consumers.onAssignment(
        groupId,
        memberId,
        assignment ? decodeAssignedPartitions(assignment) : [],
        context,
      ),
    ),
    on(ConsumerGroupHeartbeat, ({ groupId }, { memberId, assignment }, context) => {
      if (!memberId || !assignment) return;
      const assigned = (assignment.topicPartitions ?? []).flatMap(({ topicId = '', partitions = [] }) => {
        const topic = context.node.image.topicById(topicId);
        return topic ? topicPartitions(topic.name, partitions) : [];
      });
      consumers.onAssignment(groupId, memberId, assigned, context);
    }),
  ]);
}

/** Returns all partitions that a Fetch reads. The Fetch handler must have updated the fetch session already. */
function fetchedPartitions(request: FetchRequest, { node }: Context): Iterable<CachedPartition> {
  const session = node.fetchSessions.findSession(request);
  return session?.partitions ?? partitionsInRequest(request);
}

/**
 * Notes which topics of a Metadata request do not exist yet. Call the returned function when the response is ready: it
 * reports the topics that exist by then as auto-created.
 */
function watchAutoCreation(
  request: MetadataRequest,
  { node }: Context,
  mismatches: TopicMismatchDetector,
): () => void {
  const asked = request.allowAutoTopicCreation ? (request.topics ?? []) : [];
  const missing = asked.flatMap(({ name }) => (name === null || node.image.topic(name) ? [] : name));
  return () => {
    for (const name of missing) if (node.image.topic(name)) mismatches.onAutoCreate(name);
  };
}

/**
 * Returns the test kit's request observer. The observer calls `onChange` after a request's handler has run, and again
 * when the request's outcome is known.
 */
export function createObserver(
  consumers: ConsumerTracker,
  mismatches: TopicMismatchDetector,
  onChange: () => void,
): RequestObserver<Node> {
  const handlers = groupResponseHandlers(consumers);
  return ({ api, body, context }) => {
    let noteCreated: (() => void) | undefined;
    return {
      onHandling() {
        // The missing topics are noted now, and not when the request arrives, because a fault can delay the request
        // while the test creates a topic.
        if (api.key === Metadata.key)
          noteCreated = watchAutoCreation(body as MetadataRequest, context, mismatches);
      },
      onHandled() {
        // A Fetch is recorded before its response is ready, because it may wait a long time for records.
        if (api.key === Fetch.key && !isInProcess(context.peer))
          consumers.onFetch(fetchedPartitions(body as FetchRequest, context), context);
        onChange();
      },
      onOutcome(outcome) {
        noteCreated?.();
        const isSuccess = typeof outcome === 'object' && !(outcome as { errorCode?: number }).errorCode;
        if (isSuccess) handlers.get(api.key)?.(body, outcome, context);
        onChange();
      },
    };
  };
}
