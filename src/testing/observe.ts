/** Tells the kit of the requests by which consumers come and read. */
import type { Context, Handler } from '../api/handler.ts';
import { type Subscription, subscriptionsIn } from '../replica/fetch-sessions.ts';
import { isInProcess } from '../network/peer.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { ConsumerGroupHeartbeat } from '../protocol/messages/consumer-group-heartbeat.ts';
import { Fetch, type FetchRequest } from '../protocol/messages/fetch.ts';
import { JoinGroup } from '../protocol/messages/join-group.ts';
import { Metadata, type MetadataRequest } from '../protocol/messages/metadata.ts';
import { SyncGroup } from '../protocol/messages/sync-group.ts';
import type { Consumers } from './consumers.ts';
import { partitionsInAssignment, partitionsOfTopic } from './group-view.ts';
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
      consumers.assigned(groupId, memberId, assignment ? partitionsInAssignment(assignment) : [], context),
    ),
    on(ConsumerGroupHeartbeat, ({ groupId }, { memberId, assignment }, context) => {
      if (!memberId || !assignment) return;
      const assigned = (assignment.topicPartitions ?? []).flatMap(({ topicId = '', partitions = [] }) =>
        partitionsOfTopic(context.node.image, topicId, partitions),
      );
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

/** `changed` is called as each request comes, and again at a reply that had to wait. */
export function observer(
  consumers: Consumers,
  mismatches: TopicMismatches,
  changed: () => void,
): (handler: Handler) => Handler {
  const notes = notesFor(consumers);
  return (handler) => {
    const note = notes.get(handler.api.key);
    const handle: Handler['handle'] = (request, context) => {
      const noteCreated =
        handler.api.key === Metadata.key
          ? watchAutoCreation(request as MetadataRequest, context, mismatches)
          : undefined;
      const answered = (outcome: unknown): unknown => {
        noteCreated?.();
        if (note && !(outcome as { errorCode?: number }).errorCode) note(request, outcome, context);
        changed();
        return outcome;
      };
      const outcome = handler.handle(request, context);
      if (handler.api.key === Fetch.key && !isInProcess(context.peer))
        consumers.fetched(subscriptionsOf(request as FetchRequest, context), context);
      if (!(outcome instanceof Promise)) return answered(outcome);
      changed();
      return outcome.then(answered);
    };
    return { ...handler, handle };
  };
}
