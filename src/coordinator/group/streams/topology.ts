import { isDeepStrictEqual } from 'node:util';
import type {
  StreamsGroupTopologyValue,
  Subtopology,
} from '../../../protocol/messages/streams-group-records.ts';

/** The topics that a subtopology reads: the application's own source topics, and repartition topics. */
export function inputTopics({ sourceTopics, repartitionSourceTopics }: Subtopology): string[] {
  return [...new Set([...sourceTopics, ...repartitionSourceTopics.map(({ name }) => name)])];
}

/** Every topic that a subtopology names. A client needs Describe on all of them. */
export function namedTopics(subtopology: {
  readonly sourceTopics?: readonly string[] | undefined;
  readonly repartitionSinkTopics?: readonly string[] | undefined;
  readonly repartitionSourceTopics?: readonly { readonly name?: string | undefined }[] | undefined;
  readonly stateChangelogTopics?: readonly { readonly name?: string | undefined }[] | undefined;
}): string[] {
  const {
    sourceTopics = [],
    repartitionSinkTopics = [],
    repartitionSourceTopics = [],
    stateChangelogTopics = [],
  } = subtopology;
  const internal = [...repartitionSourceTopics, ...stateChangelogTopics].map(({ name = '' }) => name);
  return [...sourceTopics, ...repartitionSinkTopics, ...internal];
}

/** The topology that a group's first member sent, with indexes into it. It matches Kafka's `StreamsTopology`. */
export class Topology {
  readonly epoch: number;
  readonly subtopologies: ReadonlyMap<string, Subtopology>;
  /** The id of the subtopology that reads each input topic. */
  readonly subtopologyIdByTopic = new Map<string, string>();
  readonly inputTopics: ReadonlySet<string>;
  /** The input topics and the changelog topics. The group's metadata hash covers these. */
  readonly requiredTopics = new Set<string>();

  constructor({ epoch, subtopologies }: StreamsGroupTopologyValue) {
    this.epoch = epoch;
    this.subtopologies = new Map(subtopologies.map((each) => [each.subtopologyId, each]));
    for (const subtopology of subtopologies) {
      for (const name of inputTopics(subtopology)) {
        this.subtopologyIdByTopic.set(name, subtopology.subtopologyId);
        this.requiredTopics.add(name);
      }
      for (const { name } of subtopology.stateChangelogTopics) this.requiredTopics.add(name);
    }
    this.inputTopics = new Set(this.subtopologyIdByTopic.keys());
  }

  /** The order of the subtopologies does not matter. */
  equals(other: Topology): boolean {
    return this.epoch === other.epoch && isDeepStrictEqual(this.subtopologies, other.subtopologies);
  }
}
