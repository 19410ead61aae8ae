/** An entry as the log stores it. Its sentence is put together only when someone reads it. */
import { count, quote } from '../host/wording.ts';
import { clipName, clipSentence, nameBytes, sentenceBytes } from './bounds.ts';
import { type Client, clientSubject } from './client.ts';
import type { ActivityEntry } from './types.ts';

/** An entry names at most this many of a request's topics. */
export const MAX_ENTRY_TOPICS = 100;
const MAX_TOPICS_IN_MESSAGE = 3;
const ENTRY_OBJECT_BYTES = 260;

export const NO_TOPICS: readonly string[] = [];

export class StoredEntry {
  id = 0;
  firstId = 0;
  time = 0;
  count = 1;
  kind: ActivityEntry['kind'] = 'request';
  client: Client;
  api: string | null = null;
  version = -1;
  topics = NO_TOPICS;
  group: string | null = null;
  error: string | null = null;
  reason: string | null = null;
  isInjected = false;
  isRoutine = false;
  /** This and the next two fields are -1 if they do not apply. */
  durationMs = -1;
  records = -1;
  bytes = -1;
  duplicates = 0;
  /** The whole message of an event, or the words that follow the client's name in a connection's message. */
  text: string | null = null;
  /** The log message of a rare event. It is a constant, without a client's text. */
  headline: string | null = null;
  /** Whether the place that refused has logged a warning, so that the entry needs no log line of its own. */
  isLogged = false;

  constructor(client: Client) {
    this.client = client;
  }

  /** Returns an upper bound for the memory that this entry keeps alive, as if it shared nothing with other entries. */
  memoryBytes(): number {
    let bytes = ENTRY_OBJECT_BYTES + this.client.bytes + nameBytes(this.group);
    for (const topic of this.topics) bytes += nameBytes(topic);
    return bytes + sentenceBytes(this.reason) + sentenceBytes(this.text);
  }
}

/** A rare event, such as a rebalance or a new topic. */
export interface ActivityEvent {
  readonly kind: 'topic' | 'rebalance' | 'share';
  /** Events with the same key are one entry, which counts them and has the words of the latest. */
  readonly foldingKey?: string | undefined;
  /** The message of its info line in the log, if it gets one. It must be a constant, such as `Created a topic`. */
  readonly headline?: string | undefined;
  /** One sentence for a person. Clients' text in it must have passed through `quote`. */
  readonly message: string;
  /** Who caused the event. Use `createClient(nodeId, {})` if no client did. */
  readonly client: Client;
  readonly api?: string | null | undefined;
  readonly topics?: readonly string[] | undefined;
  readonly group?: string | undefined;
  readonly durationMs?: number | undefined;
}

export function eventEntry(event: ActivityEvent, nowMs: number): StoredEntry {
  const entry = new StoredEntry(event.client);
  entry.time = nowMs;
  entry.kind = event.kind;
  entry.headline = event.headline ?? null;
  entry.text = clipSentence(event.message);
  entry.api = event.api ?? null;
  entry.topics = event.topics?.slice(0, MAX_ENTRY_TOPICS).map((topic) => clipName(topic)) ?? NO_TOPICS;
  entry.group = event.group === undefined ? null : clipName(event.group);
  entry.durationMs = event.durationMs ?? -1;
  return entry;
}

const orNull = (value: number): number | null => (value < 0 ? null : value);

export function describeEntry(entry: StoredEntry): ActivityEntry {
  const { client, durationMs } = entry;
  return {
    id: entry.id,
    time: entry.time,
    kind: entry.kind,
    message: message(entry),
    clientId: client.clientId,
    connectionId: client.connectionId,
    principal: client.principal,
    nodeId: client.nodeId,
    api: entry.api,
    version: orNull(entry.version),
    topics: [...entry.topics],
    group: entry.group,
    error: entry.error,
    reason: entry.reason,
    isInjected: entry.isInjected,
    isRoutine: entry.isRoutine,
    count: entry.count,
    firstId: entry.firstId,
    durationMs: durationMs < 0 ? null : Math.round(durationMs * 1000) / 1000,
    records: orNull(entry.records),
    bytes: orNull(entry.bytes),
    duplicates: entry.duplicates,
  };
}

/** Lists topics for a sentence, such as `topics "a", "b", "c" and 2 more`. */
export function topicList(topics: readonly string[]): string {
  const shown = topics.slice(0, MAX_TOPICS_IN_MESSAGE).map(quote).join(', ');
  const moreCount = topics.length - MAX_TOPICS_IN_MESSAGE;
  return `${topics.length === 1 ? 'topic' : 'topics'} ${shown}${moreCount > 0 ? ` and ${moreCount} more` : ''}`;
}

function message(entry: StoredEntry): string {
  const { kind, text, client, error, reason } = entry;
  if (kind !== 'request' && kind !== 'connection') return text ?? '';
  const action = `${clientSubject(client)} ${text ?? requestAction(entry)}`;
  if (error) return `${action}, and got ${error}${reason ? `: ${reason}` : ''}.`;
  return `${action}${entry.isInjected ? ', after a delay by an injected fault' : ''}.`;
}

function requestAction({ api, topics, group, records, bytes, duplicates, error }: StoredEntry): string {
  if (!error && topics.length > 0 && (records > 0 || duplicates > 0)) {
    const amount = `${count(records, 'record')} (${count(bytes, 'byte')})`;
    if (api === 'Fetch') return `fetched ${amount} from ${topicList(topics)}`;
    if (api === 'ShareFetch')
      return `acquired ${amount} from ${topicList(topics)} for share group ${quote(group ?? '')}`;
    if (duplicates === 0) return `produced ${amount} to ${topicList(topics)}`;
    const others = records > 0 ? ` and produced ${amount}` : '';
    return `retried ${count(duplicates, 'record')}${others} to ${topicList(topics)}, and the broker dropped the retry as a duplicate`;
  }
  const subjects = [
    ...(group === null ? [] : [`group ${quote(group)}`]),
    ...(topics.length > 0 ? [topicList(topics)] : []),
  ];
  return `sent ${api}${subjects.length > 0 ? ` for ${subjects.join(' and ')}` : ''}`;
}
