import type { StateBatch } from '../coordinator/share/batches.ts';
import type { SharePartitionKey } from '../coordinator/share/key.ts';
import type { Outcome, StoredState } from '../coordinator/share/persister.ts';
import { ErrorCode, type ErrorName, KafkaError } from '../protocol/errors.ts';
import type { ShareContext } from './context.ts';
import type { InFlightRecords } from './in-flight.ts';

/** The errors that a client gets for the share coordinator's. Any other is UNKNOWN_SERVER_ERROR, as in Kafka. */
const CLIENT_ERRORS = new Map<number, ErrorName>([
  [ErrorCode.NOT_COORDINATOR, 'COORDINATOR_NOT_AVAILABLE'],
  [ErrorCode.COORDINATOR_NOT_AVAILABLE, 'COORDINATOR_NOT_AVAILABLE'],
  [ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, 'COORDINATOR_NOT_AVAILABLE'],
  [ErrorCode.GROUP_ID_NOT_FOUND, 'GROUP_ID_NOT_FOUND'],
  [ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, 'UNKNOWN_TOPIC_OR_PARTITION'],
  [ErrorCode.FENCED_LEADER_EPOCH, 'NOT_LEADER_OR_FOLLOWER'],
  [ErrorCode.FENCED_STATE_EPOCH, 'NOT_LEADER_OR_FOLLOWER'],
]);

function clientError({ errorCode, errorMessage }: Outcome): KafkaError {
  return new KafkaError(CLIENT_ERRORS.get(errorCode) ?? 'UNKNOWN_SERVER_ERROR', errorMessage ?? undefined);
}

/** Whether a failed write shows that the stored state now belongs to another leader or epoch, or is gone. */
export function isFenced({ errorName }: KafkaError): boolean {
  return errorName !== 'COORDINATOR_NOT_AVAILABLE' && errorName !== 'UNKNOWN_SERVER_ERROR';
}

/**
 * One share partition's state in `__share_group_state`, as its leader reads and writes it. One write is in progress at a
 * time, so the stored start offset and count of complete records always belong together. The changes that arrive
 * meanwhile share the next write.
 */
export class StateStore {
  readonly #context: ShareContext;
  readonly #key: SharePartitionKey;
  readonly #leaderEpoch: number;
  #stateEpoch = 0;
  #last: Promise<unknown> = Promise.resolve();
  #next: { readonly batches: StateBatch[]; readonly result: Promise<KafkaError | undefined> } | undefined;

  constructor(context: ShareContext, key: SharePartitionKey, leaderEpoch: number) {
    this.#context = context;
    this.#key = key;
    this.#leaderEpoch = leaderEpoch;
  }

  /** Reads the state, which also fences the writes of earlier leaders. Throws KafkaError. */
  async read(): Promise<StoredState> {
    const persister = await this.#context.shares.persister();
    const stored = await persister.read(this.#key, this.#leaderEpoch);
    if (stored.errorCode) throw clientError(stored);
    this.#stateEpoch = stored.stateEpoch;
    return stored;
  }

  /** Resolves once the batches are committed, or with the error for the client. */
  write(batches: readonly StateBatch[], inFlight: InFlightRecords): Promise<KafkaError | undefined> {
    if (!this.#next) {
      const stateBatches: StateBatch[] = [];
      const result = this.#last.then(() => this.#send(stateBatches, inFlight));
      this.#next = { batches: stateBatches, result };
      this.#last = result;
    }
    for (const batch of batches) this.#next.batches.push(batch);
    return this.#next.result;
  }

  async #send(stateBatches: StateBatch[], inFlight: InFlightRecords): Promise<KafkaError | undefined> {
    const persister = await this.#context.shares.persister();
    this.#next = undefined;
    const outcome = await persister.write(this.#key, {
      stateEpoch: this.#stateEpoch,
      leaderEpoch: this.#leaderEpoch,
      startOffset: inFlight.startOffset,
      deliveryCompleteCount: inFlight.deliveryCompleteCount,
      stateBatches,
    });
    return outcome.errorCode ? clientError(outcome) : undefined;
  }
}
