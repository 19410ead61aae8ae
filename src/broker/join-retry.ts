import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';
import { isUnreachable } from '../network/channel.ts';
import type { KafkaError } from '../protocol/errors.ts';
import { Pacer } from '../host/pacer.ts';

export const RETRY_MS = 50;

export interface JoinContext {
  readonly nodeId: number;
  readonly config: BrokerConfig;
  readonly clock: Clock;
  /** When this promise settles, the start stops waiting for the cluster. */
  readonly stopRequest?: Promise<unknown> | undefined;
}

/**
 * One attempt at a step of joining a cluster. It resolves to true when the step is done, and to false to be tried
 * again. In place of false it may resolve to an error, which is thrown if the time has run out.
 */
export type JoinStep = () => Promise<boolean | KafkaError>;

/**
 * Repeats a step of joining a cluster until it is done, also while the controller cannot be reached. Throws UserError
 * if the broker is asked to stop, or when `initial.broker.registration.timeout.ms` has passed.
 */
export async function retryJoinStep(
  { nodeId, config, clock, stopRequest }: JoinContext,
  step: JoinStep,
): Promise<void> {
  const deadlineMs = clock.monotonicMs() + config.get('initial.broker.registration.timeout.ms');
  const stopped = stopRequest?.then(() => 'stopped' as const);
  for (;;) {
    const isPastDeadline = clock.monotonicMs() >= deadlineMs;
    let problem = 'the controller keeps it fenced';
    try {
      const outcome = await (stopped ? Promise.race([stopped, step()]) : step());
      if (outcome === 'stopped')
        throw new UserError(
          'OTTLA_INTERRUPTED',
          `Node ${nodeId} was stopped before it had joined its cluster.`,
        );
      if (outcome === true) return;
      if (outcome && isPastDeadline) throw outcome;
    } catch (error) {
      if (!isUnreachable(error)) throw error;
      problem = error.message.replace(/\.$/, '');
    }
    if (isPastDeadline) {
      const fix = config.quorum
        ? `check ${config.quorum.label}, the security settings of listener ${config.quorum.toControllers.listenerName}, and that most controllers run`
        : 'check that the controller runs and can be reached';
      throw new UserError(
        'OTTLA_NO_CONTROLLER',
        `Node ${nodeId} could not join its cluster (${problem}); ${fix}.`,
      );
    }
    await new Pacer(clock).sleep(RETRY_MS);
  }
}
