/** Tells the kit of the requests by which consumers come and read. */
import { decodeAssignedPartitions, topicPartitions } from '../admin/groups.ts';
import type { Context, Node } from '../api/handler.ts';
import { type Subscription, subscriptionsIn } from '../replica/fetch-sessions.ts';
import type { RequestObserver } from '../network/dispatch.ts';
import { isInProcess } from '../network/peer.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { ConsumerGroupHeartbeat } from '../protocol/messages/consumer-group-heartbeat.ts';
import { Fetch, type FetchRequest } from '../protocol/messages/fetch.ts';
import { JoinGroup } from '../protocol/messages/join-group.ts';
import { Metadata, type MetadataRequest } from '../protocol/messages/metadata.ts';
import { SyncGroup } from '../protocol/messages/sync-group.ts';
import type { Consumers } from './consumers.ts';
import type { TopicMismatches } from './topic-mismatch.ts';

type Note<Request = unknown, Response = unknown> = (
  request: Request,
  reply: Init<Response>,
  context: Context,
) => void;

function on<Request, Response>(api: Api<Request, Response>, note: Note<Request, Response>): [number, Note] {
  return [api.key, note as Note];
}

/** By API key, for replies without an error. */
function notesFor(consumers: Consumers): Map<number, Note> {
  return new Map([
    on(JoinGroup, ({ groupId }, { memberId = '' }, context) => consumers.joined(groupId, memberId, context)),
    on(SyncGroup, ({ groupId, memberId }, { assignment }, context) =>
      consumers.assigned(groupId, memberId, assignment ? decodeAssignedPartitions(assignment) : [], context),
    ),
    on(ConsumerGroupHeartbeat, ({ groupId }, { memberId, assignment }, context) => {
      if (!memberId || !assignment) return;
      const assigned = (assignment.topicPartitions ?? []).flatMap(({ topicId = '', partitions = [] }) => {
        const topic = context.node.image.topicById(topicId);
        return topic ? topicPartitions(topic.name, partitions) : [];
      });
      consumers.assigned(groupId, memberId, assigned, context);
    }),
  ]);
}

/** All that a fetch reads, once its handler has brought the session up to date. */
function subscriptionsOf(request: FetchRequest, { node }: Context): Iterable<Subscription> {
  const session = node.fetchSessions.continuedBy(request);
  return session?.subscriptions ?? subscriptionsIn(request);
}

/** Notes the topics that the request creates, once it has been answered. */
function watchAutoCreation(
  request: MetadataRequest,
  { node }: Context,
  mismatches: TopicMismatches,
): () => void {
  const asked = request.allowAutoTopicCreation ? (request.topics ?? []) : [];
  const missing = asked.flatMap(({ name }) => (name === null || node.image.topic(name) ? [] : name));
  return () => {
    for (const name of missing) if (node.image.topic(name)) mismatches.autoCreated(name);
  };
}

/** Returns the kit's request observer. It calls `onChange` after each handler, and again at each outcome. */
export function createObserver(
  consumers: Consumers,
  mismatches: TopicMismatches,
  onChange: () => void,
): RequestObserver<Node> {
  const notes = notesFor(consumers);
  return ({ api, body, context }) => {
    const noteCreated =
      api.key === Metadata.key ? watchAutoCreation(body as MetadataRequest, context, mismatches) : undefined;
    return {
      onHandled() {
        // A Fetch counts before its response, since it may wait a long time for records.
        if (api.key === Fetch.key && !isInProcess(context.peer))
          consumers.fetched(subscriptionsOf(body as FetchRequest, context), context);
        onChange();
      },
      onOutcome(outcome) {
        noteCreated?.();
        const isSuccess = typeof outcome === 'object' && !(outcome as { errorCode?: number }).errorCode;
        if (isSuccess) notes.get(api.key)?.(body, outcome, context);
        onChange();
      },
    };
  };
}
