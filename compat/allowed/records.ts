import type { FetchRequest } from '../../src/protocol/messages/fetch.ts';
import type { AllowedDifference } from '../harness/compare.ts';
import { isOneOf } from './pairs.ts';

export const RECORDS: readonly AllowedDifference[] = [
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
      // A difference shows only one field, and not whether Kafka's batch was empty. So the one such fetch is matched by
      // its request.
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
];
