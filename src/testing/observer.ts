/** Watches requests for the test kit: it wakes the waits, and notes auto-created topics. */
import type { Context, Node } from '../api/handler.ts';
import type { RequestListener, RequestObserver } from '../network/dispatch.ts';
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

/**
 * Returns the test kit's request observer. The observer calls `onChange` after a request's handler has run, because a
 * Fetch may then wait a long time for records, and again when the request's outcome is known.
 */
export function createObserver(
  mismatches: TopicMismatchDetector,
  onChange: () => void,
): RequestObserver<Node> {
  const waker: RequestListener = { onHandled: () => onChange(), onOutcome: () => onChange() };
  return ({ api, body, context }) => {
    if (api.key !== Metadata.key) return waker;
    let noteCreated: (() => void) | undefined;
    return {
      ...waker,
      onHandling() {
        // The missing topics are noted now, and not when the request arrives, because a fault can delay the request
        // while the test creates a topic.
        noteCreated = watchAutoCreation(body as MetadataRequest, context, mismatches);
      },
      onOutcome() {
        noteCreated?.();
        onChange();
      },
    };
  };
}
