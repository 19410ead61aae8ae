import { ErrorCode, type KafkaError } from '../../protocol/errors.ts';

/**
 * Translates an error of the partition behind a coordinator into an error that the coordinator's clients understand,
 * like Kafka's CoordinatorOperationExceptionHelper.
 */
export function coordinatorErrorCode(error: KafkaError): number {
  switch (error.errorName) {
    case 'NOT_LEADER_OR_FOLLOWER':
    case 'KAFKA_STORAGE_ERROR':
      return ErrorCode.NOT_COORDINATOR;
    case 'UNKNOWN_TOPIC_OR_PARTITION':
    case 'NOT_ENOUGH_REPLICAS':
    case 'NOT_ENOUGH_REPLICAS_AFTER_APPEND':
    case 'REQUEST_TIMED_OUT':
      return ErrorCode.COORDINATOR_NOT_AVAILABLE;
    // A client would treat NETWORK_EXCEPTION as a failure of its own connection, and look up its coordinator again.
    case 'NETWORK_EXCEPTION':
      return ErrorCode.COORDINATOR_LOAD_IN_PROGRESS;
    case 'MESSAGE_TOO_LARGE':
    case 'RECORD_LIST_TOO_LARGE':
      return ErrorCode.UNKNOWN_SERVER_ERROR;
    default:
      return error.code;
  }
}
