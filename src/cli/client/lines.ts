/** Splits the input of `produce` into lines, and refuses input that is not text. */
import { isUtf8 } from 'node:buffer';

const LF = 0x0a;
const CR = 0x0d;
const BOM = Buffer.from('\ufeff');
/** The default of Kafka's `socket.request.max.bytes`. No larger record could be sent. */
export const MAX_RECORD_BYTES = 100 * 1024 * 1024;
/**
 * The control characters that mark input as binary: all except tab, LF, CR, form feed, and the escape that
 * coloured logs use. Protobuf and Avro data are full of them.
 */
// oxlint-disable-next-line no-control-regex
const BINARY_CONTROLS = /[\0-\x08\x0b\x0e-\x1a\x1c-\x1f]/g;

/** A line of input cannot become a record. The message is a clause that says why, and how to fix it. */
export class BadLineError extends Error {
  /** The number of lines before the bad one that are not stored either, because they were read together with it. */
  readonly withheldCount: number;

  constructor(message: string, withheldCount = 0) {
    super(message);
    this.withheldCount = withheldCount;
  }
}

/** Ends the clause of a BadLineError, which may be a question. */
export const endSentence = (clause: string): string => (clause.endsWith('?') ? clause : `${clause}.`);

function notTextError(what: string, withheldCount: number): BadLineError {
  return new BadLineError(
    `it is not text (it has ${what}); use ottla produce --file to store the input as one record, byte for byte, or save it as UTF-8`,
    withheldCount,
  );
}

class LineSplitter {
  /** The complete lines that have not been returned yet. */
  #lines: Buffer[] = [];
  /** The pieces of the line that has not ended yet, one from each read. */
  #unfinished: Buffer[] = [];
  #unfinishedBytes = 0;
  #isFirst = true;
  #isAfterCr = false;
  readonly #keySeparator: string;

  constructor(keySeparator: string) {
    this.#keySeparator = keySeparator;
  }

  /** Takes the bytes of one read, and returns the lines that are ready to be stored. */
  read(chunk: Buffer): Buffer[] {
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (byte === CR || byte === LF) {
        if (byte === CR || !this.#isAfterCr) this.#lines.push(this.#finishLine(chunk.subarray(start, at)));
        start = at + 1;
      }
      this.#isAfterCr = byte === CR;
    }
    const tail = chunk.subarray(start);
    this.#unfinished.push(tail);
    this.#unfinishedBytes += tail.length;
    this.#requireUtf8();
    this.#refuseControlBytes(chunk);
    if (this.#unfinishedBytes > MAX_RECORD_BYTES)
      throw new BadLineError('it is over 100 MiB long; put each record on a line', this.#lines.length);
    // If the unfinished line is not valid UTF-8 so far, the read may simply have ended in the middle of a character.
    // The complete lines of that read are then not returned until this line has ended and can be checked.
    return isUtf8(this.#unfinished[0]!) ? this.#lines.splice(0) : [];
  }

  /** Returns the remaining lines at the end of the input. */
  end(): Buffer[] {
    const last = this.#finishLine(Buffer.alloc(0));
    if (last.length > 0) this.#lines.push(last);
    this.#requireUtf8();
    return this.#lines;
  }

  #finishLine(tail: Buffer): Buffer {
    const line = this.#unfinishedBytes > 0 ? Buffer.concat([...this.#unfinished, tail]) : tail;
    const hasBom = this.#isFirst && line.subarray(0, BOM.length).equals(BOM);
    [this.#unfinished, this.#unfinishedBytes, this.#isFirst] = [[], 0, false];
    return hasBom ? line.subarray(BOM.length) : line;
  }

  #requireUtf8(): void {
    const index = this.#lines.findIndex((line) => !isUtf8(line));
    if (index >= 0) throw notTextError('bytes that are not UTF-8', index);
  }

  #refuseControlBytes(chunk: Buffer): void {
    // Decoding as Latin-1 gives one character for each byte. This finds no false matches in UTF-8 text, because a
    // control byte is never part of a multi-byte character.
    const controls = chunk.toString('latin1').match(BINARY_CONTROLS);
    const control = controls?.find((each) => !this.#keySeparator.includes(each));
    if (control === undefined) return;
    const index = this.#lines.findIndex((line) => line.includes(control));
    const hex = Buffer.from(control).toString('hex');
    throw notTextError(`the control byte 0x${hex}`, index < 0 ? this.#lines.length : index);
  }
}

/**
 * Yields the lines that each read completes, as bytes and without their line endings. As in Kafka's console
 * producer, LF, CRLF and a lone CR each end a line, and the last line needs no ending. If a read is not text,
 * none of its lines is yielded, because they could be pieces of a binary record that was split at its 0x0a
 * bytes. The key separator may be a control character. Throws BadLineError.
 */
export async function* readLines(input: AsyncIterable<Buffer>, keySeparator = ''): AsyncGenerator<Buffer[]> {
  const splitter = new LineSplitter(keySeparator);
  for await (const chunk of input) yield splitter.read(chunk);
  yield splitter.end();
}
