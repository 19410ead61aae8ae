/** What each detector of a mistake gets and yields. table.ts lists the detectors. */
import type { LazySerde } from '../../admin/local/record-decoding.ts';
import { quoteIfNeeded } from '../../admin/names.ts';
import type { View } from '../../cluster/view.ts';
import { quote } from '../../host/wording.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Partition } from '../../replica/partition.ts';
import type { GroupActivity } from '../groups/group-activity.ts';
import type { ShareActivity } from '../groups/share-activity.ts';
import type {
  ActivityEntry,
  ActivityFilter,
  ConnectionDescription,
  Finding,
  RecordWriter,
  TopicOrigin,
} from '../types.ts';
import type { WriteRun } from '../writers.ts';
import type { Clues } from './clues.ts';

/** Returns the first offset of a partition that the test kit's `clear()` has not hidden. */
export type FirstOffset = (topic: Topic, partition: Partition) => number;

export interface Sources {
  /** The parts of `Activity` that detectors read. Naming the class itself would make the imports form a circle. */
  readonly activity: {
    readonly groups: GroupActivity;
    readonly shares: ShareActivity;
    readonly clues: Clues;
    topicOrigin(name: string, view: View): TopicOrigin | undefined;
    entries(filter?: ActivityFilter): ActivityEntry[];
    connections(): ConnectionDescription[];
    writeRuns(): WriteRun[];
    writerOf(topic: string, index: number, offset: number, view: View): RecordWriter | undefined;
  };
  readonly view: View;
  /** The broker's date. */
  readonly nowMs: number;
  readonly firstOffset: FirstOffset;
  /** It is undefined if this broker's registry has never held a schema. */
  readonly serde: LazySerde | undefined;
  /** Lets the broker serve its clients in the middle of long work. It is given only if no broker can stop meanwhile. */
  readonly pause?: (() => Promise<void>) | undefined;
}

export interface RecentRecord {
  readonly offset: number;
  readonly timestamp: number;
  /** The key's bytes as Latin-1 text. It is undefined if the key is missing, empty or long. */
  readonly key: string | undefined;
  /** Records with the same key, value and header values have the same fingerprint. */
  readonly fingerprint: string;
}

export interface RecentBatch<Kept = RecentRecord> {
  readonly partition: number;
  readonly baseOffset: number;
  readonly hasProducerId: boolean;
  readonly writer: RecordWriter;
  readonly records: readonly Kept[];
}

export interface RecentTopic<Kept = RecentRecord> {
  readonly topic: Topic;
  /** Whether partitions were added after the first write that the broker saw. */
  readonly hasGrown: boolean;
  readonly batches: readonly RecentBatch<Kept>[];
}

export type Detector = (sources: Sources) => Iterable<Finding>;

interface FindingParts
  extends Pick<Finding, 'code' | 'fix' | 'time'>, Partial<Pick<Finding, 'topics' | 'group' | 'clientId'>> {
  /** What the broker saw, in full sentences. Clients' text in it must have passed through `quote`. */
  readonly evidence: string;
}

export function createFinding({
  code,
  evidence,
  fix,
  time,
  topics = [],
  group = null,
  clientId = null,
}: FindingParts): Finding {
  return { code, message: `${evidence} ${fix}`, fix, topics, group, clientId, time };
}

const OWN_WRITERS = {
  kit: 'the test kit or the HTTP API',
  start: 'the seed',
  broker: "the broker's dead-letter writer",
};

/** Names a record's writer in the middle of a sentence, such as `client "billing" (librdkafka)`. */
export function writerName({ source, clientId, software }: RecordWriter): string {
  if (source !== 'client') return OWN_WRITERS[source];
  const name = clientId ? `client ${quote(clientId)}` : 'a client';
  return software ? `${name} (${quoteIfNeeded(software)})` : name;
}
