import { KafkaError } from '../protocol/errors.ts';
import { ResourceType } from './image.ts';

/** Refuses the empty name, and for a broker or its loggers any but this node's id. */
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
