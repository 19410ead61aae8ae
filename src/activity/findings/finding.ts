/** What each detector of a mistake gets and yields. table.ts lists the detectors. */
import type { View } from '../../cluster/view.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Partition } from '../../replica/partition.ts';
import type { GroupActivity } from '../groups/group-activity.ts';
import type {
  ActivityEntry,
  ActivityFilter,
  ConnectionDescription,
  Finding,
  RecordWriter,
} from '../types.ts';

/** Returns the first offset of a partition that the test kit's `clear()` has not hidden. */
export type FirstOffset = (topic: Topic, partition: Partition) => number;

export interface Evidence {
  /** The parts of `Activity` that detectors read. Naming the class itself would make the imports form a circle. */
  readonly activity: {
    readonly groups: GroupActivity;
    entries(filter?: ActivityFilter): ActivityEntry[];
    connections(): ConnectionDescription[];
    writerOf(topic: string, index: number, offset: number, view: View): RecordWriter | undefined;
  };
  readonly view: View;
  /** The broker's date. */
  readonly nowMs: number;
  readonly firstOffset: FirstOffset;
}

export type Detector = (evidence: Evidence) => Iterable<Finding>;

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
