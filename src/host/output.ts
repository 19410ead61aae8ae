import { EOL } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { escapeControls } from './wording.ts';
import { messageOf, systemErrorCode, UserError } from './errors.ts';

const CHUNK_LENGTH = 32 * 1024;

/** The error codes with which the various platforms report that the reader has closed a pipe or socket. */
const READER_GONE = new Set(['EPIPE', 'ECONNRESET', 'ENOTCONN', 'EOF']);

/** The standard streams of the process, or a test's replacements for them. */
export interface Streams {
  readonly stdin: Readable & { readonly isTTY?: boolean; readonly fd?: number };
  readonly stdout: Writable & { readonly isTTY?: boolean };
  readonly stderr: Writable;
}

function write(stream: Writable, chunk: string | Buffer): Promise<Error | null | undefined> {
  return new Promise((resolve) => stream.write(chunk, resolve));
}

/**
 * Buffers a command's output, and writes one chunk at a time. So a slow reader slows the command down, and memory use
 * does not grow.
 */
export class Output {
  /** Whether stdout takes no more output, for example because `| head` has exited. */
  isClosed = false;
  readonly isTerminal: boolean;
  readonly #streams: Streams;
  #pending: Buffer[] = [];
  #pendingBytes = 0;
  /** The text that comes after `#pending`. It is encoded once per chunk, which is cheaper than once per line. */
  #text = '';

  constructor(streams: Streams = process) {
    this.#streams = streams;
    this.isTerminal = streams.stdout.isTTY ?? false;
  }

  get isFull(): boolean {
    return this.#pendingBytes + this.#text.length >= CHUNK_LENGTH;
  }

  /**
   * Adds a line. On a terminal, control characters are escaped in JSON's syntax, so a line of JSON keeps its meaning.
   */
  line(text: string): void {
    this.#text += (this.isTerminal ? escapeControls(text) : text) + EOL;
  }

  /** Adds bytes without escaping them. The caller must make them safe for a terminal. */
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

  /** Writes a message to stderr. It flushes stdout first, so that a terminal shows the two in the right order. */
  async printError(text: string): Promise<void> {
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
