/** Records which topics were created and deleted through this broker, how, and by whom. */
import { quote } from '../host/wording.ts';
import type { CreateTopicsRequest, CreateTopicsResponse } from '../protocol/messages/create-topics.ts';
import type { DeleteTopicsResponse } from '../protocol/messages/delete-topics.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';
import { BoundedMap, nameBytes } from './bounds.ts';
import { type Client, clientSubject } from './client.ts';
import type { ActivityEvent } from './entry.ts';
import type { TopicOrigin } from './types.ts';

const MAX_ORIGIN_BYTES = 400 * 1024;
const ORIGIN_ROW_BYTES = 200;

export class TopicOrigins {
  readonly #origins = new BoundedMap<string, TopicOrigin>(MAX_ORIGIN_BYTES);

  get(topic: string): TopicOrigin | undefined {
    const origin = this.#origins.get(topic);
    return origin && { ...origin };
  }

  /** Returns an event for each topic that a CreateTopics request has made. `api` is the client's own request. */
  onCreated(
    request: CreateTopicsRequest,
    response: CreateTopicsResponse,
    client: Client,
    api: string | undefined,
    time: number,
  ): ActivityEvent[] {
    const { source, clientId, principal } = client;
    const created = request.validateOnly ? [] : response.topics.filter(({ errorCode }) => !errorCode);
    return created.flatMap(({ name }): ActivityEvent | [] => {
      const byClient = api === 'Metadata' ? 'auto-created' : 'CreateTopics';
      const how = isInternalTopic(name) ? 'broker' : source === 'client' ? byClient : source;
      const bytes = ORIGIN_ROW_BYTES + nameBytes(name) + nameBytes(clientId) + nameBytes(principal);
      this.#origins.set(name, { how, clientId, principal, time }, bytes);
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
        api: api ?? null,
        topics: [name],
      };
    });
  }

  /** Returns an event for each topic that a DeleteTopics request has removed. */
  onDeleted({ responses }: DeleteTopicsResponse, client: Client, api: string | undefined): ActivityEvent[] {
    return responses.flatMap(({ name, errorCode }): ActivityEvent | [] => {
      if (errorCode || name === null) return [];
      this.#origins.delete(name);
      const message = `${clientSubject(client)} deleted topic ${quote(name)}.`;
      return {
        kind: 'topic',
        headline: 'Deleted a topic',
        message,
        client,
        api: api ?? null,
        topics: [name],
      };
    });
  }

  clear(): void {
    this.#origins.clear();
  }
}
