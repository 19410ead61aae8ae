/** Watches Metadata requests for the test kit, and notes the topics that they auto-create. */
import type { Context, Node } from '../api/handler.ts';
import type { DecodedRequest, RequestListener, RequestObserver } from '../network/dispatch.ts';
import { Metadata, type MetadataRequest } from '../protocol/messages/metadata.ts';
import type { TopicMismatchDetector } from './topic-mismatch.ts';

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

export function createObserver(mismatches: TopicMismatchDetector): RequestObserver<Node> {
  return (request) => (request.api.key === Metadata.key ? metadataListener(request, mismatches) : undefined);
}

function metadataListener(
  { body, context }: DecodedRequest<Node>,
  mismatches: TopicMismatchDetector,
): RequestListener {
  let noteCreated: (() => void) | undefined;
  return {
    onHandling() {
      // The missing topics are noted now, and not when the request arrives, because a fault can delay the request
      // while the test creates a topic.
      noteCreated = watchAutoCreation(body as MetadataRequest, context, mismatches);
    },
    onOutcome: () => noteCreated?.(),
  };
}
