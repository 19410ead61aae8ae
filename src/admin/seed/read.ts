/** Reads a seed file into topics and records, and checks its structure. check.ts has the checks that need a broker. */
import type { TopicSpec } from '../../config/broker-config.ts';
import { closestName, quote } from '../../host/wording.ts';
import type { RecordHeader } from '../../protocol/records/cursor.ts';
import type { RecordToAppend } from '../local/produce.ts';
import { badSeed, type SourceLocation, readSeedText } from './source.ts';
import { type SeedNode, parseTree, refuseTextCutByComment, toJson } from './tree.ts';

export type SeedRecord = RecordToAppend & { readonly place: SourceLocation };

export interface SeedTopic extends TopicSpec {
  readonly place: SourceLocation;
  readonly settingPlaces: ReadonlyMap<string, SourceLocation>;
  readonly records: readonly SeedRecord[];
}

const TOPIC_FIELDS = ['partitions', 'replicas', 'config', 'records'] as const;
const RECORD_FIELDS = ['key', 'value', 'headers', 'partition', 'timestamp'] as const;
const ZONED_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[-+]\d\d:?\d\d)$/;

/** Copies only an item's path and line, so that the parsed tree can be garbage collected. */
const copyPlace = ({ path, line }: SourceLocation): SourceLocation => ({ path, line });

function wrongValue(what: string, item: SeedNode, expected: string): Error {
  const found =
    item.kind === 'text'
      ? quote(item.text)
      : { null: 'empty', bytes: 'binary', list: 'a list', map: 'a map' }[item.kind];
  return badSeed(item, `${what} cannot be ${found}; use ${expected}.`);
}

function readMap(what: string, item: SeedNode | undefined, expected: string): [string, SeedNode][] {
  if (item === undefined || item.kind === 'null') return [];
  if (item.kind !== 'map') throw wrongValue(what, item, expected);
  return [...item.fields];
}

/** Reads a map that may have only the given fields. A field whose value is null counts as absent. */
function readFields<Name extends string>(
  what: string,
  item: SeedNode,
  names: readonly Name[],
): Partial<Record<Name, SeedNode>> {
  const fields: Partial<Record<string, SeedNode>> = {};
  for (const [name, field] of readMap(what, item, `a map with ${names.join(', ')}`)) {
    if (!names.includes(name as Name)) {
      const suggestion = closestName(name, names);
      const fix = suggestion
        ? `did you mean ${suggestion}?`
        : `it takes ${names.join(', ')}. Check the indentation too.`;
      throw badSeed(field, `${what} has no field ${quote(name)}; ${fix}`);
    }
    if (field.kind !== 'null') fields[name] = field;
  }
  return fields;
}

function wholeNumber(what: string, item: SeedNode, expected = 'a whole number'): number {
  if (item.kind === 'text' && /^\d{1,15}(\.0+)?$/.test(item.text)) return Number(item.text);
  throw wrongValue(what, item, expected);
}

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

function readRecord(item: SeedNode): SeedRecord {
  refuseTextCutByComment(item);
  if (item.kind === 'null')
    throw wrongValue('A record', item, 'value: null for a tombstone, or remove the item');
  if (item.kind === 'text' && item.line !== undefined && /^(key|value):[^ ]/.test(item.text))
    throw badSeed(
      item,
      `${quote(item.text)} lacks a plain space after its colon; add one, or, if the whole text is the value, put value: before it.`,
    );
  const fields = item.kind === 'text' ? { value: item } : readFields('A record', item, RECORD_FIELDS);
  const { key, value, headers, partition, timestamp }: Partial<Record<string, SeedNode>> = fields;
  return {
    place: copyPlace(item),
    key: readBytes(key),
    value: readBytes(value),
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

function readTopic(
  name: string,
  place: SourceLocation,
  { partitions, replicas, config, records }: Partial<Record<string, SeedNode>>,
): SeedTopic {
  const settings = readMap('config', config, "a map of Kafka's topic settings, as retention.ms: 60000");
  if (records && records.kind !== 'list') throw wrongValue('records', records, 'a list');
  return {
    name,
    place: copyPlace(place),
    partitions: partitions && wholeNumber(`The partitions of ${quote(name)}`, partitions),
    replicas: replicas && wholeNumber(`The replicas of ${quote(name)}`, replicas),
    config: Object.fromEntries(settings.map(([key, item]) => [key, settingText(key, item)])),
    settingPlaces: new Map(settings.map(([key, item]) => [key, copyPlace(item)])),
    records: records?.items.map(readRecord) ?? [],
  };
}

function readTopicInMap([name, item]: [string, SeedNode]): SeedTopic {
  if (item.kind === 'text') return readTopic(name, item, { partitions: item });
  return readTopic(name, item, readFields(`The topic ${quote(name)}`, item, TOPIC_FIELDS));
}

function readTopicInList(item: SeedNode): SeedTopic {
  if (item.kind === 'text') return readTopic(item.text, item, {});
  const fields = readFields('A topic in a list', item, ['name', ...TOPIC_FIELDS]);
  if (fields.name?.kind !== 'text') throw badSeed(item, 'This topic has no name; add one, as name: orders.');
  return readTopic(fields.name.text, item, fields);
}

function readTopics(root: SeedNode): SeedTopic[] {
  const stray = root.kind === 'map' ? root.fields.get('records') : undefined;
  if (stray) throw badSeed(stray, 'records belong to a topic; move them under its name in topics.');
  const { topics } = readFields('A seed', root, ['topics']);
  if (!topics) throw badSeed(root, 'The seed has no topics; list them, as topics: { orders: 3 }.');
  if (topics.kind === 'list') return topics.items.map(readTopicInList);
  return readMap('topics', topics, 'a map, as { orders: 3 }').map(readTopicInMap);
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
): SeedTopic[] {
  return readSeedTree(parseTree(path, readSeedText(path)), namedElsewhere, otherSource);
}

/** `namedElsewhere` holds the other topics to create at the start, and `otherSource` says where the user named them. */
export function readSeedTree(
  root: SeedNode,
  namedElsewhere: readonly TopicSpec[] = [],
  otherSource = '',
): SeedTopic[] {
  const others = new Map(namedElsewhere.map((topic) => [topic.name, topic]));
  const topics = new Map<string, SeedTopic>();
  for (const topic of readTopics(root)) {
    const earlier = topics.get(topic.name);
    if (earlier)
      throw badSeed(
        topic.place,
        `${quote(topic.name)} is ${earlier.place.line === undefined ? `in ${earlier.place.path}` : `on line ${earlier.place.line}`} too; merge the two entries.`,
      );
    topics.set(topic.name, mergeTopic(topic, others.get(topic.name), otherSource));
  }
  return [...topics.values()];
}
