/** Reads a seed file into subjects, topics and records, and checks its structure. check.ts has the checks that need a broker. */
import { dirname } from 'node:path';
import type { TopicSpec } from '../../config/broker-config.ts';
import { quote } from '../../host/wording.ts';
import type { RecordHeader } from '../../protocol/records/cursor.ts';
import type { RecordToAppend } from '../local/produce.ts';
import { type Encodings, ENCODING_FIELDS, readEncodings, toEncode, type ValueToEncode } from './encodings.ts';
import { copyPlace, readFields, readMap, wholeNumber, wrongValue } from './fields.ts';
import { readSubjects, type SeedSubject } from './subjects.ts';
import { badSeed, type SourceLocation, readSeedText } from './source.ts';
import { type SeedNode, parseTree, refuseTextCutByComment, toJson } from './tree.ts';

export interface SeedRecord extends RecordToAppend {
  readonly place: SourceLocation;
  /** The key and the value that a schema must encode. They are null in the record until then. */
  readonly toEncode: readonly ValueToEncode[];
}

export interface SeedTopic extends TopicSpec {
  readonly place: SourceLocation;
  readonly settingPlaces: ReadonlyMap<string, SourceLocation>;
  readonly records: readonly SeedRecord[];
}

export interface SeedGroup {
  readonly name: string;
  readonly place: SourceLocation;
  readonly config: Readonly<Record<string, string>>;
}

export interface ParsedSeed {
  /** Each subject comes after those that it refers to. */
  readonly subjects: readonly SeedSubject[];
  readonly topics: readonly SeedTopic[];
  readonly groups: readonly SeedGroup[];
}

export interface SeedReadOptions {
  /** The directory in which the paths of schema files count. Without one, the seed may name no file. */
  readonly directory?: string;
  /** The other topics to create at the start, and where the user named them. */
  readonly namedElsewhere?: readonly TopicSpec[];
  readonly otherSource?: string;
}

type Fields = Partial<Record<string, SeedNode>>;

const TOPIC_FIELDS = ['partitions', 'replicas', 'config', 'records', ...ENCODING_FIELDS] as const;
const RECORD_FIELDS = ['key', 'value', 'headers', 'partition', 'timestamp', ...ENCODING_FIELDS] as const;
const ZONED_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[-+]\d\d:?\d\d)$/;

function readTimestamp(item: SeedNode): number {
  const [, day, time, zone] = (item.kind === 'text' && ZONED_TIME.exec(item.text)) || [];
  const timestamp = Date.parse(`${day}T${time}${zone}`);
  // Date.parse reads 30 February as a day in March, so check that the date has not changed.
  if (day && timestamp >= 0 && new Date(day).toISOString().startsWith(day)) return timestamp;
  return wholeNumber(
    'A timestamp',
    item,
    'milliseconds since 1970, or a time with its zone, as 2025-01-31T09:30:00Z',
  );
}

function requireWellFormed(text: string, place: SourceLocation): string {
  if (text.isWellFormed()) return text;
  throw badSeed(
    place,
    'This has half of a surrogate pair, which UTF-8 cannot hold; add the other half, or remove it.',
  );
}

function readBytes(item: SeedNode | undefined): Buffer | null {
  if (item === undefined || item.kind === 'null') return null;
  if (item.kind === 'bytes') return item.bytes;
  return Buffer.from(item.kind === 'text' ? requireWellFormed(item.text, item) : toJson(item));
}

function readHeaders(item: SeedNode | undefined): RecordHeader[] {
  return readMap('headers', item, 'a map of names and values, with a list for a repeated name').flatMap(
    ([key, values]) =>
      (values.kind === 'list' ? values.items : [values]).map((each) => ({
        key: requireWellFormed(key, values),
        value: readBytes(each),
      })),
  );
}

function readRecord(item: SeedNode, ofTopic: Encodings): SeedRecord {
  refuseTextCutByComment(item);
  if (item.kind === 'null')
    throw wrongValue('A record', item, 'value: null for a tombstone, or remove the item');
  if (item.kind === 'text' && item.line !== undefined && /^(key|value):[^ ]/.test(item.text))
    throw badSeed(
      item,
      `${quote(item.text)} lacks a plain space after its colon; add one, or, if the whole text is the value, put value: before it.`,
    );
  const fields: Fields = item.kind === 'text' ? { value: item } : readFields('A record', item, RECORD_FIELDS);
  const { key, value, headers, partition, timestamp } = fields;
  const unencoded = toEncode({ key, value }, readEncodings(fields, ofTopic));
  const isEncoded = (name: string): boolean => unencoded.some(({ field }) => field === name);
  return {
    place: copyPlace(item),
    key: isEncoded('key') ? null : readBytes(key),
    value: isEncoded('value') ? null : readBytes(value),
    toEncode: unencoded,
    headers: readHeaders(headers),
    partition: partition && wholeNumber('A partition', partition),
    timestamp: timestamp && readTimestamp(timestamp),
  };
}

function settingText(name: string, item: SeedNode): string {
  const texts = (item.kind === 'list' ? item.items : [item]).map((each) => {
    if (each.kind === 'text') return each.text;
    throw wrongValue(`The setting ${quote(name)}`, each, 'text or a number');
  });
  return texts.join(',');
}

/** Whether a record has a map as its value and chooses no subject, so that it would be stored as plain JSON. */
const hasPlainMap = (records: SeedNode): boolean =>
  records.kind === 'list' &&
  records.items.some(
    (item) => item.kind === 'map' && item.fields.get('value')?.kind === 'map' && !item.fields.has('subject'),
  );

function readTopic(
  name: string,
  place: SourceLocation,
  fields: Fields,
  subjects: ReadonlySet<string>,
): SeedTopic {
  const { partitions, replicas, config, records } = fields;
  // Serializers use these subjects by default.
  const [key, value] = [`${name}-key`, `${name}-value`].map((subject) =>
    subjects.has(subject) ? { subject } : undefined,
  );
  const encodings = readEncodings(fields, { key, value });
  if (records && subjects.has(name) && !encodings.value && hasPlainMap(records))
    throw badSeed(
      place,
      `The subject ${quote(name)} would not encode this topic's values; rename it to ${quote(`${name}-value`)}, as serializers expect, or name it in the topic's field subject.`,
    );
  const settings = readMap('config', config, "a map of Kafka's topic settings, as retention.ms: 60000");
  if (records && records.kind !== 'list') throw wrongValue('records', records, 'a list');
  return {
    name,
    place: copyPlace(place),
    partitions: partitions && wholeNumber(`The partitions of ${quote(name)}`, partitions),
    replicas: replicas && wholeNumber(`The replicas of ${quote(name)}`, replicas),
    config: Object.fromEntries(settings.map(([key, item]) => [key, settingText(key, item)])),
    settingPlaces: new Map(settings.map(([key, item]) => [key, copyPlace(item)])),
    records: records?.items.map((item) => readRecord(item, encodings)) ?? [],
  };
}

function readTopicInMap([name, item]: [string, SeedNode], subjects: ReadonlySet<string>): SeedTopic {
  if (item.kind === 'text') return readTopic(name, item, { partitions: item }, subjects);
  return readTopic(name, item, readFields(`The topic ${quote(name)}`, item, TOPIC_FIELDS), subjects);
}

function readTopicInList(item: SeedNode, subjects: ReadonlySet<string>): SeedTopic {
  if (item.kind === 'text') return readTopic(item.text, item, {}, subjects);
  const fields = readFields('A topic in a list', item, ['name', ...TOPIC_FIELDS]);
  if (fields.name?.kind !== 'text') throw badSeed(item, 'This topic has no name; add one, as name: orders.');
  return readTopic(fields.name.text, item, fields, subjects);
}

function readTopics(topics: SeedNode | undefined, seedSubjects: readonly SeedSubject[]): SeedTopic[] {
  const subjects = new Set(seedSubjects.map(({ name }) => name));
  if (topics?.kind === 'list') return topics.items.map((item) => readTopicInList(item, subjects));
  return readMap('topics', topics, 'a map, as { orders: 3 }').map((entry) => readTopicInMap(entry, subjects));
}

function readGroup([name, item]: [string, SeedNode]): SeedGroup {
  if (name === '') throw badSeed(item, 'This group has no name; give it its group id.');
  const { config } = readFields(`The group ${quote(name)}`, item, ['config']);
  const settings = readMap(
    'config',
    config,
    "a map of Kafka's group settings, as share.auto.offset.reset: earliest",
  );
  const texts = settings.map(([key, each]) => [key, settingText(key, each)] as const);
  return { name: requireWellFormed(name, item), place: copyPlace(item), config: Object.fromEntries(texts) };
}

/** Completes a seed's topic with the values that `--topic` or the `topics` option gives for the same topic. */
function mergeTopic(topic: SeedTopic, other: TopicSpec | undefined, otherSource: string): SeedTopic {
  if (!other) return topic;
  const partitions = topic.partitions ?? other.partitions;
  if (partitions !== (other.partitions ?? partitions)) {
    throw badSeed(
      topic.place,
      `${quote(topic.name)} has ${partitions} partitions here, but ${other.partitions} in ${otherSource}; remove one of the two.`,
    );
  }
  return {
    ...topic,
    partitions,
    replicas: topic.replicas ?? other.replicas,
    maxReplicas: other.maxReplicas,
    config: { ...other.config, ...topic.config },
  };
}

export function readSeed(
  path: string,
  namedElsewhere: readonly TopicSpec[],
  otherSource = '--topic or KAFKA_CREATE_TOPICS',
): ParsedSeed {
  const root = parseTree(path, readSeedText(path));
  return readSeedTree(root, { directory: dirname(path), namedElsewhere, otherSource });
}

export function readSeedTree(
  root: SeedNode,
  { directory, namedElsewhere = [], otherSource = '' }: SeedReadOptions,
): ParsedSeed {
  const stray = root.kind === 'map' ? root.fields.get('records') : undefined;
  if (stray) throw badSeed(stray, 'records belong to a topic; move them under its name in topics.');
  const fields = readFields('A seed', root, ['topics', 'schemas', 'groups']);
  if (!fields.topics && !fields.schemas && !fields.groups)
    throw badSeed(root, 'The seed has no topics; list them, as topics: { orders: 3 }.');
  const subjects = readSubjects(fields.schemas, directory);
  const others = new Map(namedElsewhere.map((topic) => [topic.name, topic]));
  const topics = new Map<string, SeedTopic>();
  for (const topic of readTopics(fields.topics, subjects)) {
    const earlier = topics.get(topic.name);
    if (earlier)
      throw badSeed(
        topic.place,
        `${quote(topic.name)} is ${earlier.place.line === undefined ? `in ${earlier.place.path}` : `on line ${earlier.place.line}`} too; merge the two entries.`,
      );
    topics.set(topic.name, mergeTopic(topic, others.get(topic.name), otherSource));
  }
  const groups = readMap('groups', fields.groups, 'a map of group ids, each with its config').map(readGroup);
  return { subjects, topics: [...topics.values()], groups };
}
