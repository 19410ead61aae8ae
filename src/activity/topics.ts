/** Records which topics were created and deleted through this broker, how, and by whom. */
import type { ForwardedCall } from '../controller-client/client.ts';
import { BoundedMap } from '../host/bounded-map.ts';
import { quote } from '../host/wording.ts';
import type { MetadataImage, Topic } from '../metadata/image.ts';
import type { CreateTopicsRequest, CreateTopicsResponse } from '../protocol/messages/create-topics.ts';
import type { DeleteTopicsResponse } from '../protocol/messages/delete-topics.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';
import type { Uuid } from '../protocol/uuid.ts';
import { nameBytes } from './bounds.ts';
import { type Client, clientSubject } from './client.ts';
import type { ActivityEvent } from './entry.ts';
import type { TopicOrigin } from './types.ts';

const MAX_ORIGIN_BYTES = 400 * 1024;
const ORIGIN_ROW_BYTES = 200;

/** Who asked the controller for a change, and with which request of its own. */
interface Cause {
  readonly client: Client;
  readonly api: string | undefined;
  readonly time: number;
}

export class TopicOrigins {
  readonly #origins = new BoundedMap<string, TopicOrigin & { topicId: Uuid | undefined }>(MAX_ORIGIN_BYTES);

  /** The ids are compared, because another broker of a Kafka cluster may have deleted the topic and made it again. */
  get({ name, id }: Topic): TopicOrigin | undefined {
    const found = this.#origins.get(name);
    if (found?.topicId !== id) return undefined;
    const { how, clientId, principal, time } = found;
    return { how, clientId, principal, time };
  }

  /** Returns an event for each topic that a CreateTopics request has made. */
  onCreated(
    { request, response }: ForwardedCall,
    { client, api, time }: Cause,
    image: MetadataImage,
  ): ActivityEvent[] {
    if ((request as CreateTopicsRequest).validateOnly) return [];
    const { source, clientId, principal } = client;
    return (response as CreateTopicsResponse).topics.flatMap(({ name, errorCode }): ActivityEvent | [] => {
      if (errorCode) return [];
      const topicId = image.topic(name)?.id;
      const byClient = api === 'Metadata' ? 'auto-created' : 'CreateTopics';
      const how = isInternalTopic(name) ? 'broker' : source === 'client' ? byClient : source;
      const bytes = ORIGIN_ROW_BYTES + nameBytes(name) + nameBytes(clientId) + nameBytes(principal);
      this.#origins.set(name, { how, clientId, principal, time, topicId }, bytes);
      // The user did not ask for an internal topic, and has just listed the topics of the start.
      if (how === 'broker' || how === 'start') return [];
      const isAuto = how === 'auto-created';
      return {
        kind: 'topic',
        headline: isAuto ? 'Auto-created a topic' : 'Created a topic',
        message: isAuto
          ? `${clientSubject(client)} asked for topic ${quote(name)}, which did not exist, so the broker auto-created it.`
          : `${clientSubject(client)} created topic ${quote(name)}.`,
        client,
        api,
        topics: [name],
      };
    });
  }

  /** Returns an event for each topic that a DeleteTopics request has removed. */
  onDeleted({ response }: ForwardedCall, { client, api }: Cause): ActivityEvent[] {
    return (response as DeleteTopicsResponse).responses.flatMap(({ name, errorCode }): ActivityEvent | [] => {
      if (errorCode || name === null) return [];
      this.#origins.delete(name);
      const message = `${clientSubject(client)} deleted topic ${quote(name)}.`;
      return {
        kind: 'topic',
        headline: 'Deleted a topic',
        message,
        client,
        api,
        topics: [name],
      };
    });
  }

  clear(): void {
    this.#origins.clear();
  }
}
