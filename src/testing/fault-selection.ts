/**
 * Divides the lists of a request by group, topic and partition, and joins the lists of two responses again.
 *
 * Kafka's messages nest their lists in one order: groups, transactions or markers, then topics, then partitions. Each
 * entry holds at most one list that is not empty. So the same code serves every API and version.
 */
import type { Fields } from '../config/argument-checks.ts';
import { type MetadataImage, ResourceType } from '../metadata/image.ts';
import { listedEntries, listFieldName } from './error-response.ts';

/** The part of a request that a fault applies to. A field that is undefined selects everything. */
export interface Selection {
  readonly group: string | undefined;
  readonly topic: string | undefined;
  readonly partition: number | undefined;
}

export interface Division {
  readonly selected: unknown[];
  readonly others: unknown[];
}

const holdsTopics = (entry: unknown): boolean => typeof entry === 'object' && 'topics' in (entry as Fields);

function topicOf(entry: unknown, image: MetadataImage): unknown {
  if (typeof entry === 'string') return entry;
  const { name, topic, topicName, topicId, resourceType, resourceName } = entry as Fields;
  if (resourceType !== undefined) return resourceType === ResourceType.TOPIC ? resourceName : undefined;
  return name || topic || topicName || (image.topicById(topicId as string)?.name ?? topicId);
}

function partitionOf(entry: unknown): unknown {
  if (typeof entry === 'number') return entry;
  const { index, partition, partitionIndex } = entry as Fields;
  return index ?? partition ?? partitionIndex;
}

/**
 * Compares an entry with the selection. Returns undefined if nothing in the entry is selected, and otherwise the
 * selection that remains for the entry's own list.
 */
function narrow(entry: unknown, selection: Selection, image: MetadataImage): Selection | undefined {
  const { group, topic } = selection;
  if (group !== undefined) {
    const named = typeof entry === 'string' ? entry : (entry as Fields).groupId;
    return named === group ? { ...selection, group: undefined } : undefined;
  }
  if (holdsTopics(entry)) return selection;
  return topic === undefined || topicOf(entry, image) === topic
    ? { ...selection, topic: undefined }
    : undefined;
}

/** Divides a list. An entry of which only a part is selected is in both results, each time with its part. */
export function divide(entries: readonly unknown[], selection: Selection, image: MetadataImage): Division {
  const division: Division = { selected: [], others: [] };
  for (const entry of entries) {
    const rest = narrow(entry, selection, image);
    if (!rest || (rest.topic === undefined && rest.partition === undefined)) {
      division[rest ? 'selected' : 'others'].push(entry);
      continue;
    }
    const [field, list] = [listFieldName(entry as Fields), listedEntries(entry as Fields)];
    const { selected, others } = holdsTopics(entry)
      ? divide(list, rest, image)
      : {
          selected: list.filter((each) => partitionOf(each) === rest.partition),
          others: list.filter((each) => partitionOf(each) !== rest.partition),
        };
    if (selected.length === 0) division.others.push(entry);
    else division.selected.push({ ...(entry as Fields), [field]: selected });
    if (selected.length > 0 && others.length > 0)
      division.others.push({ ...(entry as Fields), [field]: others });
  }
  return division;
}

/** Returns what tells an entry of a response from the others in its list. It is undefined for a partition. */
function identityOf(entry: Fields, image: MetadataImage): unknown {
  const identity = entry.groupId ?? entry.transactionalId ?? entry.producerId ?? topicOf(entry, image);
  return typeof identity === 'bigint' ? Number(identity) : identity;
}

/** Joins two lists of a response. Entries for the same group or topic become one, as clients expect. */
export function join(
  failed: readonly unknown[],
  served: readonly unknown[],
  image: MetadataImage,
): unknown[] {
  const remaining = [...served] as Fields[];
  const joined = (failed as Fields[]).map((entry) => {
    const field = listFieldName(entry);
    const identity = field && identityOf(entry, image);
    const index = field ? remaining.findIndex((other) => identityOf(other, image) === identity) : -1;
    if (index < 0) return entry;
    const [other] = remaining.splice(index, 1) as [Fields];
    return { ...other, [field]: join(listedEntries(entry), (other[field] ?? []) as unknown[], image) };
  });
  return [...joined, ...remaining];
}
