import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock, Timer } from '../host/clock.ts';
import type { Peer } from '../network/peer.ts';

interface Session {
  readonly brokerEpoch: bigint;
  readonly peer: Peer | undefined;
  readonly unwatch: (() => void) | undefined;
  silentTicks: number;
}

/**
 * Finds the brokers that have gone silent. They share this process's event loop, so silence is counted in ticks: a
 * breakpoint or a busy test stops the count along with the heartbeats. In the dev profile a lost connection is enough.
 */
export class Sessions {
  readonly #config: BrokerConfig;
  readonly #clock: Clock;
  readonly #expire: (brokerId: number, brokerEpoch: bigint) => void;
  readonly #sessions = new Map<number, Session>();
  #timer: Timer | undefined;
  #isClosed = false;

  /** `expire` is called at each tick until the session is ended or renewed. */
  constructor(config: BrokerConfig, clock: Clock, expire: (brokerId: number, brokerEpoch: bigint) => void) {
    this.#config = config;
    this.#clock = clock;
    this.#expire = expire;
    this.#tickLater();
  }

  renew(brokerId: number, brokerEpoch: bigint, peer?: Peer): void {
    if (this.#isClosed) return;
    this.end(brokerId);
    const unwatch = this.#config.policies.fencesBrokersOnDisconnect
      ? peer?.onClose(() => this.#expire(brokerId, brokerEpoch))
      : undefined;
    this.#sessions.set(brokerId, { brokerEpoch, peer, unwatch, silentTicks: 0 });
  }

  /** The connection of its last heartbeat. */
  peerOf(brokerId: number): Peer | undefined {
    return this.#sessions.get(brokerId)?.peer;
  }

  isExpired(brokerId: number): boolean {
    const session = this.#sessions.get(brokerId);
    if (!session) return false;
    const silentMs = (session.silentTicks - 1) * this.#tickMs;
    return (
      silentMs >= this.#config.get('broker.session.timeout.ms') ||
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

  #tickLater(): void {
    this.#timer = this.#clock.after(this.#tickMs, () => {
      this.#tickLater();
      for (const [brokerId, session] of this.#sessions) {
        session.silentTicks++;
        if (this.isExpired(brokerId)) this.#expire(brokerId, session.brokerEpoch);
      }
    });
  }
}
