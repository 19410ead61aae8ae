import { KafkaError } from '../protocol/errors.ts';
import { ResourceType } from './image.ts';

/**
 * Validates the name of a config resource, and throws KafkaError if it is invalid. A broker or broker logger
 * resource must be named with this node's id. Any other resource must have a name that is not empty.
 */
export function checkResourceName(resourceType: number, name: string, nodeId: number): void {
  if (resourceType === ResourceType.BROKER || resourceType === ResourceType.BROKER_LOGGER) {
    if (/^[+-]?\d+$/.test(name) && Number(name) === nodeId) return;
    throw new KafkaError(
      'INVALID_REQUEST',
      `This is broker ${nodeId}; send each broker's settings to that broker.`,
    );
  }
  if (name === '')
    throw new KafkaError('INVALID_REQUEST', 'Only brokers have a default resource; give a name.');
}
