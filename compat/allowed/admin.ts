import type { CreatePartitionsRequest } from '../../src/protocol/messages/create-partitions.ts';
import type { IncrementalAlterConfigsRequest } from '../../src/protocol/messages/incremental-alter-configs.ts';
import { isInternalTopic } from '../../src/protocol/topic-name.ts';
import type { AllowedDifference, Difference } from '../harness/compare.ts';
import { isOneOf } from './pairs.ts';

function editsIn({ request }: Difference): { name: string }[] {
  return (request as IncrementalAlterConfigsRequest).resources.flatMap(({ configs }) => configs);
}

export const ADMIN: readonly AllowedDifference[] = [
  {
    api: 'ShareGroupHeartbeat',
    paths: ['errorMessage'],
    when: (difference) => isOneOf(difference, [null, '<text>']),
    reason: 'Kafka refuses an empty or a long member id without a message. Ottla says what is wrong.',
  },
  {
    api: 'IncrementalAlterConfigs',
    paths: ['responses[*].errorCode', 'responses[*].errorMessage'],
    when: (difference) =>
      isOneOf(difference, [0, 42], [null, '<text>']) &&
      editsIn(difference).some(({ name }) => name.startsWith('listener.')),
    reason: 'Ottla refuses a change that it could not honour, such as one of a listener.',
  },
  {
    api: 'CreatePartitions',
    paths: ['results[*].errorCode', 'results[*].errorMessage'],
    when: (difference) =>
      isOneOf(difference, [0, 44], [null, '<text>']) &&
      (difference.request as CreatePartitionsRequest).topics.every(({ name }) => isInternalTopic(name)),
    reason: 'An internal topic cannot grow, because its keys would then be looked for in other partitions.',
  },
];
