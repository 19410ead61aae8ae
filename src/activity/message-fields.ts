/**
 * Finds the topics, the group and the errors in the request or the response of any API. It relies on the field names of
 * Kafka's schemas, so a new API needs no code here.
 */
import { type MetadataImage, ResourceType } from '../metadata/image.ts';
import type { Topology } from '../protocol/messages/streams-group-heartbeat.ts';
import { ZERO_UUID } from '../protocol/uuid.ts';
import { clipName } from './bounds.ts';
import { MAX_ENTRY_TOPICS } from './entry.ts';

export type Fields = Readonly<Record<string, unknown>>;

/** The lists whose elements are topics, with the name in `name`, or are topic names. */
const TOPIC_LISTS: ReadonlySet<string> = new Set([
  'topics',
  'topicData',
  'topicNames',
  'topicPartitions',
  'subscribedTopicNames',
  'responses',
  'results',
  'topicResults',
  'resultsByTopicV3AndBelow',
  'v3AndBelowTopics',
]);
/** The lists in requests whose elements may hold a list of topics, or may name a topic. */
const OUTER_LISTS: ReadonlySet<string> = new Set(['groups', 'transactions', 'markers', 'resources']);
const GROUP_KEY_TYPE = 0;

function isName(value: unknown): value is string {
  return typeof value === 'string' && value !== '';
}

/** Returns the topic that an element of a list stands for, if it stands for one. The name is not cut yet. */
function elementTopic(listName: string, element: unknown, image: MetadataImage): string | undefined {
  if (typeof element !== 'object' || element === null)
    return TOPIC_LISTS.has(listName) && isName(element) ? element : undefined;
  const { name, topic, topicName, topicId, resourceType, resourceName } = element as Fields;
  if (resourceType === ResourceType.TOPIC && isName(resourceName)) return resourceName;
  if (isName(topic)) return topic;
  if (isName(topicName)) return topicName;
  if (isName(name) && TOPIC_LISTS.has(listName)) return name;
  return isName(topicId) && topicId !== ZERO_UUID ? image.topicById(topicId)?.name : undefined;
}

/** Returns the names of the first 100 topics that a request lists. */
export function requestTopics(request: Fields, image: MetadataImage, found = new Set<string>()): string[] {
  // A Streams member names its topics only in the topology with which it joins.
  for (const { sourceTopics } of (request.topology as Topology | null | undefined)?.subtopologies ?? [])
    addNestedTopics({ topics: sourceTopics }, image, found);
  for (const listName in request) {
    const list = request[listName];
    if (!Array.isArray(list) || !(TOPIC_LISTS.has(listName) || OUTER_LISTS.has(listName))) continue;
    for (const element of list as unknown[]) {
      if (found.size === MAX_ENTRY_TOPICS) break;
      const topic = elementTopic(listName, element, image);
      if (topic !== undefined) found.add(clipName(topic));
      else if (typeof element === 'object' && OUTER_LISTS.has(listName))
        addNestedTopics(element as Fields, image, found);
    }
  }
  return [...found];
}

function addNestedTopics({ topics }: Fields, image: MetadataImage, found: Set<string>): void {
  for (const element of (topics ?? []) as unknown[]) {
    const topic = found.size < MAX_ENTRY_TOPICS ? elementTopic('topics', element, image) : undefined;
    if (topic !== undefined) found.add(clipName(topic));
  }
}

/** Returns the group that a request is about. Of several groups, it returns the first. */
export function requestGroup(request: Fields): string | null {
  const { groupId, groups, groupIds, groupsNames, keyType, key, coordinatorKeys } = request;
  const [first] = (groups ?? groupIds ?? groupsNames ?? coordinatorKeys ?? []) as unknown[];
  if (keyType !== undefined && keyType !== GROUP_KEY_TYPE) return null;
  const name = [groupId, key, first, (first as Fields | undefined)?.groupId].find(isName);
  return name === undefined ? null : clipName(name);
}

/** An error code in a response, with the topic, the partition and the group that it is about. */
export interface ResponseError {
  readonly code: number;
  readonly message: string | undefined;
  readonly topic: string | undefined;
  readonly partition: number | undefined;
  readonly group: string | undefined;
}

/** A response with more errors than this is described by its first ones. */
const MAX_RESPONSE_ERRORS = 1000;

function errorIn(
  fields: Fields,
  code: unknown,
  message: unknown,
  topic: string | undefined,
  group: string | undefined,
): ResponseError {
  const partition = fields.partitionIndex ?? fields.index ?? fields.partition;
  return {
    code: code as number,
    message: isName(message) ? message : undefined,
    topic,
    partition: typeof partition === 'number' ? partition : undefined,
    group,
  };
}

/** Returns the errors at all levels of a response. */
export function responseErrors(response: Fields, image: MetadataImage): ResponseError[] {
  const errors: ResponseError[] = [];
  function visit(fields: Fields, topic: string | undefined, outerGroup: string | undefined): void {
    const group = isName(fields.groupId) ? fields.groupId : outerGroup;
    const code = fields.errorCode ?? fields.partitionErrorCode;
    if (code) errors.push(errorIn(fields, code, fields.errorMessage, topic, group));
    // A ShareFetch reports the outcome of its acknowledgements apart from that of the fetch.
    if (fields.acknowledgeErrorCode)
      errors.push(errorIn(fields, fields.acknowledgeErrorCode, fields.acknowledgeErrorMessage, topic, group));
    for (const listName in fields) {
      const list = fields[listName];
      if (!Array.isArray(list) || listName === 'records' || typeof list[0] !== 'object') continue;
      for (const element of list as Fields[]) {
        if (errors.length >= MAX_RESPONSE_ERRORS) return;
        visit(element, topic ?? elementTopic(listName, element, image), group);
      }
    }
  }
  visit(response, undefined, undefined);
  return errors;
}
