import type { ListenerConfig } from '../config/broker-config.ts';
import type { Clock, Timer } from '../host/clock.ts';
import { systemErrorCode } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import type { IncomingSocket, Receiver, Socket } from '../host/net.ts';
import { MalformedError } from '../protocol/errors.ts';
import { type BufferBudget, UNCOUNTED_BYTES, type BufferHolder } from './buffer-budget.ts';
import { isUnreachable } from './channel.ts';
import { DISCONNECT, type Dispatch, type Reply } from './dispatch.ts';
import { type ConnectionEvents, type ConnectionFailure, UnreadableRequestError } from './events.ts';
import type { FrameLimit, FrameReader } from './frame-reader.ts';
import { MutablePeer } from './peer.ts';

/** While a request waits, the connection keeps reading up to this many bytes, so that it notices a disconnect. */
const MAX_WAITING_BYTES = 256 * 1024;
/** After a connection's requests have run for this long without a break, it yields to the other connections. */
const TURN_MS = 25;

/**
 * The errors of a socket that the client closed with bytes still unread, for example because its process was killed.
 */
const CLIENT_CLOSE_CODES = new Set<string | undefined>(['ECONNRESET', 'ECONNABORTED', 'EPIPE']);

const noReply = (): Reply => [];

/**
 * Creates the function that handles a new connection's requests. On a SASL listener, that function authenticates first.
 */
export type DispatchFactory = (listener: ListenerConfig, connection: Connection) => Dispatch;

export interface ConnectionContext {
  readonly createDispatch: DispatchFactory;
  readonly budget: BufferBudget;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly events: ConnectionEvents | undefined;
  /** Reports a bug, which stops the broker. */
  readonly fail: (error: unknown) => void;
  readonly forget: (connection: Connection) => void;
}

/**
 * One client connection, like Kafka's KafkaChannel. As in Kafka, its requests take effect and are answered one at a
 * time, in order.
 */
export class Connection implements Receiver, BufferHolder {
  readonly peer: MutablePeer;
  readonly #context: ConnectionContext;
  readonly #frames: FrameReader;
  readonly #socket: Socket;
  readonly #dispatch: Dispatch;
  #isAnswering = false;
  #isPaused = false;
  /**
   * Whether the broker closed the connection. If the client closes it, the complete requests that it sent still run.
   */
  #isAborted = false;
  #activeAtMs: number;
  /**
   * The encoded size of the request whose response is pending. It serves as an estimate of the memory that the decoded
   * request takes.
   */
  #waitingBytes = 0;
  #isCounted = false;
  #nextTurn: Timer | undefined;

  constructor(
    context: ConnectionContext,
    listener: ListenerConfig,
    frames: FrameReader,
    incoming: IncomingSocket,
  ) {
    this.#context = context;
    this.#frames = frames;
    this.#activeAtMs = context.clock.monotonicMs();
    this.#socket = incoming.open(this);
    this.peer = new MutablePeer(listener.name, this.#socket.localAddress, incoming.remoteAddress);
    this.peer.remotePort = incoming.remotePort;
    if (incoming.principal !== undefined) this.peer.principal = incoming.principal;
    context.events?.onOpen(this.peer);
    this.#dispatch = context.createDispatch(listener, this);
  }

  get remoteAddress(): string {
    return this.peer.remoteAddress;
  }

  /** The monotonic time of the last activity. It is undefined while the client is waiting for the broker. */
  get idleSinceMs(): number | undefined {
    return this.#isAnswering ? undefined : this.#activeAtMs;
  }

  get isWaitingForBroker(): boolean {
    return this.#isAnswering && !this.#socket.output.isBackedUp;
  }

  room(): Buffer {
    return this.#frames.room();
  }

  received(byteCount: number): void {
    this.#frames.received(byteCount);
    const acceptBurst = this.#isAnswering ? undefined : this.#socket.acceptBurst?.();
    if (acceptBurst) this.#await(acceptBurst.then(noReply), 0);
    this.#serve();
  }

  drained(): void {
    this.#serve();
  }

  closed(error: Error | undefined): void {
    if (error) {
      const fields = { client: this.peer.remoteAddress, problem: error.message };
      if (['EIO', 'ESTALE'].includes(systemErrorCode(error) ?? ''))
        this.#context.logger.error(
          fields,
          "Closed a connection, because its reply's records could not be read",
        );
      else this.#context.logger.debug(fields, 'Lost the connection to a client');
    }
    if (error && !this.peer.isClosed)
      this.peer.isClosedByBroker = !CLIENT_CLOSE_CODES.has(systemErrorCode(error));
    try {
      this.peer.close();
    } catch (bug) {
      this.#context.fail(bug);
    }
    this.#serve();
  }

  close(): void {
    this.#isAborted = true;
    if (!this.peer.isClosed) this.peer.isClosedByBroker = true;
    this.#nextTurn?.cancel();
    this.#socket.output.flush();
    this.#socket.close();
    this.#context.forget(this);
    this.peer.close();
  }

  /** Sends a last response, and closes the connection. */
  closeWith(reply: Reply): void {
    this.#send(reply);
    this.close();
  }

  /** Sets a tighter size limit for the following requests. Passing undefined removes it. */
  limitFrames(limit: FrameLimit | undefined): void {
    this.#frames.limit(limit);
  }

  evict(problem: string): void {
    this.#context.logger.warn({ client: this.remoteAddress, problem }, 'Closed a connection to free memory');
    this.#closeFor({ error: 'BUFFER_MEMORY_EXCEEDED', reason: problem });
  }

  /** Handles the buffered requests until one has to wait, the output is backed up, or no complete request is left. */
  #serve(): void {
    if (this.#isAborted) return;
    const { output } = this.#socket;
    const { clock, budget } = this.#context;
    this.#activeAtMs = clock.monotonicMs();
    try {
      output.flush();
      while (!this.#isAnswering && !this.#isAborted && !output.isBackedUp) {
        const frame = this.#frames.next();
        if (!frame) break;
        // Each complete request restarts the time that the BufferBudget measures for this connection, so that a busy
        // client does not count as slow.
        if (this.#isCounted) budget.release(this);
        const reply = this.#dispatch(frame, this.peer);
        if (reply instanceof Promise) {
          this.#await(reply, frame.length);
        } else {
          this.#send(reply);
          if (this.peer.muteMs > 0 || clock.monotonicMs() - this.#activeAtMs > TURN_MS) this.#endTurn();
        }
      }
      output.flush();
      this.#updateBudget();
    } catch (error) {
      return this.#abort(error);
    }
    if (this.peer.isClosed && !this.#isAnswering) this.#context.forget(this);
    const mustPause =
      (this.#isAnswering || output.isBackedUp) && this.#frames.unreadBytes >= MAX_WAITING_BYTES;
    if (mustPause !== this.#isPaused) this.#socket[mustPause ? 'pause' : 'resume']();
    this.#isPaused = mustPause;
  }

  /** Reports the bytes that this connection holds to the BufferBudget. */
  #updateBudget(): void {
    if (this.#isAborted) return;
    const heldBytes = this.#frames.unreadBytes + this.#waitingBytes + this.#socket.output.heldBytes;
    const wasCounted = this.#isCounted;
    this.#isCounted = heldBytes > UNCOUNTED_BYTES;
    if (wasCounted || this.#isCounted) this.#context.budget.hold(this, heldBytes);
  }

  /** Holds back the next request for the throttle time, or else until the next turn of the event loop. */
  #endTurn(): void {
    if (this.#isAborted) return;
    const delayMs = this.peer.muteMs;
    this.peer.muteMs = 0;
    const turn = new Promise<Reply>((resolve) => {
      const resume = (): void => {
        this.#nextTurn?.cancel();
        stopWatching?.();
        resolve([]);
      };
      this.#nextTurn = this.#context.clock.after(delayMs, resume);
      // A throttle time can be days long. The wait ends early if the client disconnects, so that the client does not
      // count as a connection for all that time.
      const stopWatching = delayMs > 0 ? this.peer.onClose(resume) : undefined;
    });
    this.#await(turn, 0);
  }

  #await(pending: Promise<Reply>, requestBytes: number): void {
    this.#isAnswering = true;
    this.#waitingBytes = requestBytes;
    pending
      .then((reply) => {
        this.#isAnswering = false;
        this.#waitingBytes = 0;
        this.#send(reply);
        if (this.peer.muteMs > 0) this.#endTurn();
        this.#serve();
      })
      .catch((error: unknown) => this.#abort(error));
  }

  #send(reply: Reply): void {
    if (reply === DISCONNECT) this.close();
    else this.#socket.output.send(reply);
  }

  #abort(error: unknown): void {
    if (isUnreachable(error)) {
      // Closing the connection makes the client try another broker.
      const fields = { client: this.peer.remoteAddress, problem: error.message };
      this.#context.logger.warn(
        fields,
        'Closed a connection whose request needs a node that is out of reach',
      );
      return this.#closeFor({ error: 'NETWORK_EXCEPTION', reason: error.message });
    }
    if (!(error instanceof MalformedError)) return this.#context.fail(error);
    const fields = { client: this.peer.remoteAddress, problem: error.message };
    this.#context.logger.warn(fields, 'Closed a connection that sent a malformed request');
    this.#closeFor(
      error instanceof UnreadableRequestError
        ? error.failure
        : { error: 'MALFORMED_REQUEST', reason: error.message },
    );
  }

  #closeFor(failure: ConnectionFailure): void {
    this.#context.events?.onConnectionFailure(this.peer, failure);
    this.close();
  }
}
