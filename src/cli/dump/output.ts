import { EOL } from 'node:os';
import { escapeControls } from '../../config/wording.ts';
import { messageOf, systemErrorCode, UserError } from '../../host/errors.ts';

const CHUNK_CHARACTERS = 32 * 1024;

/** How a closed pipe or socket shows, by platform. */
const READER_GONE = new Set(['EPIPE', 'ECONNRESET', 'ENOTCONN', 'EOF']);

function write(stream: NodeJS.WriteStream, text: string): Promise<Error | null | undefined> {
  return new Promise((resolve) => stream.write(text, resolve));
}

/** Gathers lines, and writes one chunk at a time. So a slow reader slows the dump, and memory does not grow. */
export class Output {
  /** Nobody reads any more, as after `| head`. */
  isClosed = false;
  readonly #isTerminal = process.stdout.isTTY;
  #pending = '';

  get isFull(): boolean {
    return this.#pending.length >= CHUNK_CHARACTERS;
  }

  /** The escapes are JSON's too, so a JSON line keeps its meaning. */
  line(text: string): void {
    this.#pending += (this.#isTerminal ? escapeControls(text) : text) + EOL;
  }

  async flush(): Promise<void> {
    const text = this.#pending;
    this.#pending = '';
    if (text === '' || this.isClosed) return;
    const error = await write(process.stdout, text);
    if (!error) return;
    this.isClosed = true;
    if (READER_GONE.has(systemErrorCode(error) ?? '')) return;
    throw new UserError(
      'OTTLA_CANNOT_WRITE',
      `Cannot write the dump (${messageOf(error)}); send it elsewhere.`,
    );
  }

  /** After the lines so far, so that on a terminal it stands where it belongs. */
  async complain(text: string): Promise<void> {
    await this.flush();
    if (!this.isClosed) await write(process.stderr, `ottla: ${escapeControls(text)}${EOL}`);
  }
}
