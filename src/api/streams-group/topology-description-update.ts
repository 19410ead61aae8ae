/**
 * StreamsGroupTopologyDescriptionUpdate v0 (KIP-1331). Kafka hands the description to a Java plugin, and refuses the
 * request if it has none. Ottla cannot load one, so it always refuses, and its heartbeats never ask for a description.
 */
import { ErrorCode } from '../../protocol/errors.ts';
import { StreamsGroupTopologyDescriptionUpdate } from '../../protocol/messages/streams-group-topology-description-update.ts';
import { handler } from '../handler.ts';

export const topologyDescriptionUpdate = handler(StreamsGroupTopologyDescriptionUpdate, () => ({
  errorCode: ErrorCode.UNSUPPORTED_VERSION,
  errorMessage: 'The broker has no plugin that stores topology descriptions. The group works without one.',
}));
