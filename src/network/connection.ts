import type { Clock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';
import type { OpenSocket, Receiver, Socket } from '../host/net.ts';
import { MalformedError } from '../protocol/errors.ts';
import { DISCONNECT, type Dispatch, type Reply } from './dispatch.ts';
import type { FrameReader } from './frame-reader.ts';
import { OwnedPeer } from './peer.ts';

/** While a request waits, reading goes on up to here, so that a disconnect is seen. */
const MAX_WAITING_BYTES = 256 * 1024;

export interface ConnectionContext {
  readonly dispatch: Dispatch;
  readonly clock: Clock;
  readonly logger: Logger;
  /** A bug surfaced, so the broker must stop. */
  readonly fail: (error: unknown) => void;
  readonly forget: (connection: Connection) => void;
}

/** One client's socket. As in Kafka, its requests take effect and are answered one at a time, in order. */
export class Connection implements Receiver {
  readonly #context: ConnectionContext;
  readonly #frames: FrameReader;
  readonly #socket: Socket;
  readonly #peer: OwnedPeer;
  #isAnswering = false;
  #isPaused = false;
  /** Closed from our side. When the client closes, the whole requests that it sent still take effect. */
  #isAborted = false;
  #activeAtMs: number;

  constructor(context: ConnectionContext, listenerName: string, frames: FrameReader, open: OpenSocket) {
    this.#context = context;
    this.#frames = frames;
    this.#activeAtMs = context.clock.monotonicMs();
    this.#socket = open(this);
    this.#peer = new OwnedPeer(listenerName, this.#socket.localAddress, this.#socket.remoteAddress);
  }

  /** On the monotonic clock. Undefined while the client waits for us. */
  get idleSinceMs(): number | undefined {
    return this.#isAnswering ? undefined : this.#activeAtMs;
  }

  room(): Buffer {
    return this.#frames.room();
  }

  received(byteCount: number): void {
    this.#frames.received(byteCount);
    this.#serve();
  }

  drained(): void {
    this.#serve();
  }

  closed(error: Error | undefined): void {
    if (error)
      this.#context.logger.debug(
        { client: this.#peer.remoteAddress, problem: error.message },
        'Lost a client',
      );
    try {
      this.#peer.close();
    } catch (bug) {
      this.#context.fail(bug);
    }
    this.#serve();
  }

  close(): void {
    this.#isAborted = true;
    this.#socket.output.flush();
    this.#socket.close();
    this.#context.forget(this);
    this.#peer.close();
  }

  #serve(): void {
    if (this.#isAborted) return;
    const { output } = this.#socket;
    this.#activeAtMs = this.#context.clock.monotonicMs();
    try {
      output.flush();
      while (!this.#isAnswering && !this.#isAborted && !output.isBackedUp) {
        const frame = this.#frames.next();
        if (!frame) break;
        const reply = this.#context.dispatch(frame, this.#peer);
        if (reply instanceof Promise) this.#await(reply);
        else this.#send(reply);
      }
      output.flush();
    } catch (error) {
      return this.#abort(error);
    }
    if (this.#peer.isClosed && !this.#isAnswering) this.#context.forget(this);
    const mustPause =
      (this.#isAnswering || output.isBackedUp) && this.#frames.unreadBytes >= MAX_WAITING_BYTES;
    if (mustPause !== this.#isPaused) this.#socket[mustPause ? 'pause' : 'resume']();
    this.#isPaused = mustPause;
  }

  #await(pending: Promise<Reply>): void {
    this.#isAnswering = true;
    pending
      .then((reply) => {
        this.#isAnswering = false;
        this.#send(reply);
        this.#serve();
      })
      .catch((error: unknown) => this.#abort(error));
  }

  #send(reply: Reply): void {
    if (reply === DISCONNECT) this.close();
    else this.#socket.output.send(reply);
  }

  #abort(error: unknown): void {
    if (!(error instanceof MalformedError)) return this.#context.fail(error);
    const fields = { client: this.#peer.remoteAddress, problem: error.message };
    this.#context.logger.warn(fields, 'Closed a connection that sent a malformed request');
    this.close();
  }
}
