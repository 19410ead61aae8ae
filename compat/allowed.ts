import type { FetchRequest } from '../src/protocol/messages/fetch.ts';
import type { FindCoordinatorRequest } from '../src/protocol/messages/find-coordinator.ts';
import type { InitProducerIdRequest } from '../src/protocol/messages/init-producer-id.ts';
import type { AllowedDifference, Difference } from './harness/compare.ts';

const TRANSACTION_KEY_TYPE = 1;

/** Whether the difference is one of these pairs, each Kafka's value and then ours. */
function isOneOf({ kafka, other }: Difference, ...pairs: [unknown, unknown][]): boolean {
  return pairs.some((pair) => pair[0] === kafka && pair[1] === other);
}

/** Every way in which Ottla's replies may differ from Kafka's. An entry that matches nothing fails the suite. */
export const ALLOWED: readonly AllowedDifference[] = [
  {
    api: 'ApiVersions',
    paths: ['apiKeys[*]'],
    when: ({ other }) => other === undefined,
    reason: "Ottla lists only the APIs that it serves. Those that it lists have all of Kafka's versions.",
  },
  {
    api: 'ApiVersions',
    paths: ['supportedFeatures[*]', 'finalizedFeatures[*]', 'finalizedFeaturesEpoch'],
    when: (difference) => difference.other === undefined || isOneOf(difference, ['<epoch>', -1n]),
    reason: 'Ottla names no features, because clients take them as a promise of protocols that it lacks.',
  },
  {
    api: 'Fetch',
    paths: ['sessionId'],
    when: (difference) =>
      isOneOf(difference, ['<session>', 0]) && (difference.request as FetchRequest).sessionEpoch === 0,
    reason:
      'Ottla declines fetch sessions, as the protocol lets a broker do. Clients go on with full fetches.',
  },
  {
    api: 'Fetch',
    paths: ['responses[*].partitions[*].records.cutBytes'],
    when: ({ other }) => other === 0,
    reason: 'Ottla sends only whole batches, because kafkajs throws on a very short tail.',
  },
  {
    api: 'Fetch',
    paths: ['baseOffset', 'baseTimestamp', 'producerId', 'producerEpoch', 'baseSequence', 'contents[*]'].map(
      (field) => `responses[*].partitions[*].records.batches[*].${field}`,
    ),
    when: ({ request }) => {
      // A difference shows one field, and not whether Kafka's batch was empty. So this names the one such read.
      const [topic] = (request as Partial<FetchRequest>).topics ?? [];
      return Boolean(topic?.topic.endsWith('-emptied')) && topic?.partitions[0]?.partitionMaxBytes === 1;
    },
    reason:
      'A read that finds only empty batches goes on to a record, because kafkajs cannot step over them.',
  },
  {
    api: 'Produce',
    paths: ['responses[*].partitionResponses[*].errorCode'],
    when: (difference) => isOneOf(difference, [-1, 87]),
    reason: 'A payload that does not inflate is an invalid record. Kafka calls it an unknown server error.',
  },
  {
    api: 'DescribeConfigs',
    paths: ['results[*].configs[*].documentation'],
    when: (difference) => isOneOf(difference, ['<text>', null]),
    reason: "Ottla does not carry Kafka's documentation of each setting.",
  },
  {
    api: 'FindCoordinator',
    paths: ['errorCode', 'errorMessage', 'nodeId', 'host', 'port'],
    when: (difference) =>
      (difference.request as FindCoordinatorRequest).keyType === TRANSACTION_KEY_TYPE &&
      isOneOf(difference, [0, 42], [null, '<text>'], ['<node>', -1], ['<host>', ''], ['<port>', -1]),
    reason: 'Ottla has no transactions, and says so with a code that clients do not retry.',
  },
  {
    api: 'InitProducerId',
    paths: ['errorCode', 'producerId', 'producerEpoch'],
    when: (difference) =>
      Boolean((difference.request as InitProducerIdRequest).transactionalId) &&
      isOneOf(difference, [0, 42], ['<producer on main>', -1n], [0, -1]),
    reason: 'Ottla has no transactions, and says so with a code that clients do not retry.',
  },
];
