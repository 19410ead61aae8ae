/** Checks the shape of a seed file. What only a broker can judge is left to apply.ts. */
import type { TopicSpec } from '../../config/broker-config.ts';
import { closestName, quote } from '../../host/wording.ts';
import type { RecordHeader } from '../../protocol/records/cursor.ts';
import type { NewMessage } from '../produce.ts';
import { badSeed, type Place, readSeedText } from './source.ts';
import { type Item, parseTree, refuseCutText, toJson } from './tree.ts';

export type SeedRecord = NewMessage & { readonly place: Place };

export interface SeedTopic extends TopicSpec {
  readonly place: Place;
  readonly settingPlaces: ReadonlyMap<string, Place>;
  readonly records: readonly SeedRecord[];
}

const TOPIC_FIELDS = ['partitions', 'replicas', 'config', 'records'] as const;
const RECORD_FIELDS = ['key', 'value', 'headers', 'partition', 'timestamp'] as const;
const ZONED_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[-+]\d\d:?\d\d)$/;

/** So that the tree can be freed. */
const placeOf = ({ path, line }: Place): Place => ({ path, line });

function wrong(what: string, item: Item, expected: string): Error {
  const found =
    item.kind === 'text'
      ? quote(item.text)
      : { null: 'empty', bytes: 'binary', list: 'a list', map: 'a map' }[item.kind];
  return badSeed(item, `${what} cannot be ${found}; use ${expected}.`);
}

function entriesOf(what: string, item: Item | undefined, expected: string): [string, Item][] {
  if (item === undefined || item.kind === 'null') return [];
  if (item.kind !== 'map') throw wrong(what, item, expected);
  return [...item.fields];
}

/** A field that is null counts as left out. */
function fieldsOf<Name extends string>(
  what: string,
  item: Item,
  names: readonly Name[],
): Partial<Record<Name, Item>> {
  const fields: Partial<Record<string, Item>> = {};
  for (const [name, field] of entriesOf(what, item, `a map with ${names.join(', ')}`)) {
    if (!names.includes(name as Name)) {
      const meant = closestName(name, names);
      const fix = meant
        ? `did you mean ${meant}?`
        : `it takes ${names.join(', ')}. Check the indentation too.`;
      throw badSeed(field, `${what} has no field ${quote(name)}; ${fix}`);
    }
    if (field.kind !== 'null') fields[name] = field;
  }
  return fields;
}

function wholeNumber(what: string, item: Item, expected = 'a whole number'): number {
  if (item.kind === 'text' && /^\d{1,15}(\.0+)?$/.test(item.text)) return Number(item.text);
  throw wrong(what, item, expected);
}

function timestampOf(item: Item): number {
  const [, day, time, zone] = (item.kind === 'text' && ZONED_TIME.exec(item.text)) || [];
  const timestamp = Date.parse(`${day}T${time}${zone}`);
  // Date takes 30 February for a day in March.
  if (day && timestamp >= 0 && new Date(day).toISOString().startsWith(day)) return timestamp;
  return wholeNumber(
    'A timestamp',
    item,
    'milliseconds since 1970, or a time with its zone, as 2025-01-31T09:30:00Z',
  );
}

function wholeText(text: string, place: Place): string {
  if (text.isWellFormed()) return text;
  throw badSeed(
    place,
    'This has half of a surrogate pair, which UTF-8 cannot hold; add the other half, or remove it.',
  );
}

function bytesOf(item: Item | undefined): Buffer | null {
  if (item === undefined || item.kind === 'null') return null;
  if (item.kind === 'bytes') return item.bytes;
  return Buffer.from(item.kind === 'text' ? wholeText(item.text, item) : toJson(item));
}

function headersOf(item: Item | undefined): RecordHeader[] {
  return entriesOf('headers', item, 'a map of names and values, with a list for a repeated name').flatMap(
    ([key, values]) =>
      (values.kind === 'list' ? values.items : [values]).map((each) => ({
        key: wholeText(key, values),
        value: bytesOf(each),
      })),
  );
}

function recordOf(item: Item): SeedRecord {
  refuseCutText(item);
  if (item.kind === 'null') throw wrong('A record', item, 'value: null for a tombstone, or remove the item');
  if (item.kind === 'text' && /^(key|value):[^ ]/.test(item.text))
    throw badSeed(
      item,
      `${quote(item.text)} lacks a plain space after its colon; add one, or put value: before it all.`,
    );
  const fields = item.kind === 'text' ? { value: item } : fieldsOf('A record', item, RECORD_FIELDS);
  const { key, value, headers, partition, timestamp }: Partial<Record<string, Item>> = fields;
  return {
    place: placeOf(item),
    key: bytesOf(key),
    value: bytesOf(value),
    headers: headersOf(headers),
    partition: partition && wholeNumber('A partition', partition),
    timestamp: timestamp && timestampOf(timestamp),
  };
}

function settingText(name: string, item: Item): string {
  const texts = (item.kind === 'list' ? item.items : [item]).map((each) => {
    if (each.kind === 'text') return each.text;
    throw wrong(`The setting ${quote(name)}`, each, 'text or a number');
  });
  return texts.join(',');
}

function topicOf(
  name: string,
  place: Place,
  { partitions, replicas, config, records }: Partial<Record<string, Item>>,
): SeedTopic {
  const settings = entriesOf('config', config, "a map of Kafka's topic settings, as retention.ms: 60000");
  if (records && records.kind !== 'list') throw wrong('records', records, 'a list');
  return {
    name,
    place: placeOf(place),
    partitions: partitions && wholeNumber(`The partitions of ${quote(name)}`, partitions),
    replicas: replicas && wholeNumber(`The replicas of ${quote(name)}`, replicas),
    config: Object.fromEntries(settings.map(([key, item]) => [key, settingText(key, item)])),
    settingPlaces: new Map(settings.map(([key, item]) => [key, placeOf(item)])),
    records: records?.items.map(recordOf) ?? [],
  };
}

function mappedTopic([name, item]: [string, Item]): SeedTopic {
  if (item.kind === 'text') return topicOf(name, item, { partitions: item });
  return topicOf(name, item, fieldsOf(`The topic ${quote(name)}`, item, TOPIC_FIELDS));
}

function listedTopic(item: Item): SeedTopic {
  if (item.kind === 'text') return topicOf(item.text, item, {});
  const fields = fieldsOf('A topic in a list', item, ['name', ...TOPIC_FIELDS]);
  if (fields.name?.kind !== 'text') throw badSeed(item, 'This topic has no name; add one, as name: orders.');
  return topicOf(fields.name.text, item, fields);
}

function topicsOf(root: Item): SeedTopic[] {
  const stray = root.kind === 'map' ? root.fields.get('records') : undefined;
  if (stray) throw badSeed(stray, 'records belong to a topic; move them under its name in topics.');
  const { topics } = fieldsOf('A seed', root, ['topics']);
  if (!topics) throw badSeed(root, 'The seed has no topics; list them, as topics: { orders: 3 }.');
  if (topics.kind === 'list') return topics.items.map(listedTopic);
  return entriesOf('topics', topics, 'a map, as { orders: 3 }').map(mappedTopic);
}

/** What `--topic` or KAFKA_CREATE_TOPICS says of the same topic fills in what the seed leaves out. */
function joined(topic: SeedTopic, other: TopicSpec | undefined): SeedTopic {
  if (!other) return topic;
  const partitions = topic.partitions ?? other.partitions;
  if (partitions !== (other.partitions ?? partitions)) {
    throw badSeed(
      topic.place,
      `${quote(topic.name)} has ${partitions} partitions here, but ${other.partitions} in --topic or KAFKA_CREATE_TOPICS; remove one of the two.`,
    );
  }
  return {
    ...topic,
    partitions,
    mostReplicas: other.mostReplicas,
    config: { ...other.config, ...topic.config },
  };
}

export function readSeed(path: string, namedElsewhere: readonly TopicSpec[]): SeedTopic[] {
  const others = new Map(namedElsewhere.map((topic) => [topic.name, topic]));
  const topics = new Map<string, SeedTopic>();
  for (const topic of topicsOf(parseTree(path, readSeedText(path)))) {
    const earlier = topics.get(topic.name);
    if (earlier)
      throw badSeed(topic.place, `${quote(topic.name)} is on line ${earlier.place.line} too; join the two.`);
    topics.set(topic.name, joined(topic, others.get(topic.name)));
  }
  return [...topics.values()];
}
