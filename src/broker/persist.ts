import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';
import { isUnreachable } from '../network/channel.ts';
import type { KafkaError } from '../protocol/errors.ts';
import { Pacer } from '../host/pacer.ts';

export const RETRY_MS = 50;

export interface Joiner {
  readonly nodeId: number;
  readonly config: BrokerConfig;
  readonly clock: Clock;
  /** Once it settles, the start waits for the cluster no longer. */
  readonly stopRequest?: Promise<unknown> | undefined;
}

/** Gives true once it is done. It may give a refusal in place of false, to be thrown if the time runs out. */
export type Step = () => Promise<boolean | KafkaError>;

/** Repeats a step of joining a cluster until it gives true. Throws UserError if it is stopped, or the time runs out. */
export async function persist({ nodeId, config, clock, stopRequest }: Joiner, step: Step): Promise<void> {
  const deadlineMs = clock.monotonicMs() + config.get('initial.broker.registration.timeout.ms');
  const stopped = stopRequest?.then(() => 'stopped' as const);
  for (;;) {
    const isLate = clock.monotonicMs() >= deadlineMs;
    let problem = 'the controller keeps it fenced';
    try {
      const outcome = await (stopped ? Promise.race([stopped, step()]) : step());
      if (outcome === 'stopped')
        throw new UserError(
          'OTTLA_INTERRUPTED',
          `Node ${nodeId} was stopped before it had joined its cluster.`,
        );
      if (outcome === true) return;
      if (outcome && isLate) throw outcome;
    } catch (error) {
      if (!isUnreachable(error)) throw error;
      problem = error.message.replace(/\.$/, '');
    }
    if (isLate) {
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
