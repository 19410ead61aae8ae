import { EOL } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { escapeControls } from './wording.ts';
import { messageOf, systemErrorCode, UserError } from './errors.ts';

const CHUNK_LENGTH = 32 * 1024;

/** How a closed pipe or socket shows, by platform. */
const READER_GONE = new Set(['EPIPE', 'ECONNRESET', 'ENOTCONN', 'EOF']);

/** The process's, or a test's. */
export interface Streams {
  readonly stdin: Readable & { readonly isTTY?: boolean; readonly fd?: number };
  readonly stdout: Writable & { readonly isTTY?: boolean };
  readonly stderr: Writable;
}

function write(stream: Writable, chunk: string | Buffer): Promise<Error | null | undefined> {
  return new Promise((resolve) => stream.write(chunk, resolve));
}

/** Gathers lines, and writes one chunk at a time. So a slow reader slows the command, and memory does not grow. */
export class Output {
  /** Nobody reads any more, as after `| head`. */
  isClosed = false;
  readonly isTerminal: boolean;
  readonly #streams: Streams;
  #pending: Buffer[] = [];
  #pendingBytes = 0;
  /** Follows `#pending`. Text is encoded a chunk at a time, which costs less than a line at a time. */
  #text = '';

  constructor(streams: Streams = process) {
    this.#streams = streams;
    this.isTerminal = streams.stdout.isTTY ?? false;
  }

  get isFull(): boolean {
    return this.#pendingBytes + this.#text.length >= CHUNK_LENGTH;
  }

  /** The escapes are JSON's too, so a JSON line keeps its meaning. */
  line(text: string): void {
    this.#text += (this.isTerminal ? escapeControls(text) : text) + EOL;
  }

  /** As they are, so the caller must have made them safe for a terminal. */
  bytes(bytes: Buffer): void {
    this.#encodeText();
    this.#pending.push(bytes);
    this.#pendingBytes += bytes.length;
  }

  async flush(): Promise<void> {
    this.#encodeText();
    const chunk = Buffer.concat(this.#pending);
    this.#pending = [];
    this.#pendingBytes = 0;
    if (chunk.length === 0 || this.isClosed) return;
    const error = await write(this.#streams.stdout, chunk);
    if (!error) return;
    this.isClosed = true;
    if (READER_GONE.has(systemErrorCode(error) ?? '')) return;
    throw new UserError(
      'OTTLA_CANNOT_WRITE',
      `Cannot write the output (${messageOf(error)}); send it elsewhere.`,
    );
  }

  /** After the lines so far, so that on a terminal it stands where it belongs. */
  async complain(text: string): Promise<void> {
    await this.flush();
    if (!this.isClosed) await write(this.#streams.stderr, `ottla: ${escapeControls(text)}${EOL}`);
  }

  #encodeText(): void {
    if (this.#text === '') return;
    const bytes = Buffer.from(this.#text);
    this.#text = '';
    this.bytes(bytes);
  }
}
