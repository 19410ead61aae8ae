import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock, Timer } from '../host/clock.ts';
import type { Peer } from '../network/peer.ts';

interface Session {
  readonly brokerEpoch: bigint;
  readonly peer: Peer | undefined;
  readonly unwatch: (() => void) | undefined;
  ticksSinceHeartbeat: number;
}

/**
 * Tracks each broker's heartbeats, and reports a broker for fencing when its session expires after
 * `broker.session.timeout.ms`. Kafka's class has the same name.
 *
 * The brokers of a local cluster share the controller's event loop, so the time since a heartbeat is counted
 * in timer ticks and not read from a clock. A breakpoint or a busy test then pauses the count together with
 * the heartbeats, and no broker is fenced because of it. In the dev profile, a session also expires as soon
 * as the broker's connection closes.
 */
export class BrokerHeartbeatManager {
  readonly #config: BrokerConfig;
  readonly #clock: Clock;
  readonly #expire: (brokerId: number, brokerEpoch: bigint) => void;
  readonly #sessions = new Map<number, Session>();
  #timer: Timer | undefined;
  #isClosed = false;

  /** `expire` is called for an expired session at every tick, until the session is ended or renewed. */
  constructor(config: BrokerConfig, clock: Clock, expire: (brokerId: number, brokerEpoch: bigint) => void) {
    this.#config = config;
    this.#clock = clock;
    this.#expire = expire;
    this.#scheduleTick();
  }

  renew(brokerId: number, brokerEpoch: bigint, peer?: Peer): void {
    if (this.#isClosed) return;
    this.end(brokerId);
    const unwatch = this.#config.policies.fencesBrokersOnDisconnect
      ? peer?.onClose(() => this.#expire(brokerId, brokerEpoch))
      : undefined;
    this.#sessions.set(brokerId, { brokerEpoch, peer, unwatch, ticksSinceHeartbeat: 0 });
  }

  /** Returns the connection on which the broker sent its last heartbeat. */
  heartbeatConnection(brokerId: number): Peer | undefined {
    return this.#sessions.get(brokerId)?.peer;
  }

  isExpired(brokerId: number): boolean {
    const session = this.#sessions.get(brokerId);
    if (!session) return false;
    const sinceHeartbeatMs = (session.ticksSinceHeartbeat - 1) * this.#tickMs;
    return (
      sinceHeartbeatMs >= this.#config.get('broker.session.timeout.ms') ||
      (this.#config.policies.fencesBrokersOnDisconnect && session.peer?.isClosed === true)
    );
  }

  end(brokerId: number): void {
    this.#sessions.get(brokerId)?.unwatch?.();
    this.#sessions.delete(brokerId);
  }

  close(): void {
    this.#isClosed = true;
    this.#timer?.cancel();
    for (const brokerId of this.#sessions.keys()) this.end(brokerId);
  }

  get #tickMs(): number {
    return Math.max(1, this.#config.get('broker.session.timeout.ms') / 8);
  }

  #scheduleTick(): void {
    this.#timer = this.#clock.after(this.#tickMs, () => {
      this.#scheduleTick();
      for (const [brokerId, session] of this.#sessions) {
        session.ticksSinceHeartbeat++;
        if (this.isExpired(brokerId)) this.#expire(brokerId, session.brokerEpoch);
      }
    });
  }
}
