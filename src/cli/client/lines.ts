/** Cuts the input of `produce` into lines, and refuses input that is not text. */
import { isUtf8 } from 'node:buffer';

const LF = 0x0a;
const CR = 0x0d;
const BOM = Buffer.from('\ufeff');
/** Kafka's default limit for a whole request. */
export const MAX_RECORD_BYTES = 100 * 1024 * 1024;
/** All but the tab, the line ends, the form feed and the escape of coloured logs. Protobuf and Avro are full of them. */
// oxlint-disable-next-line no-control-regex
const BINARY_CONTROLS = /[\0-\x08\x0b\x0e-\x1a\x1c-\x1f]/g;

/** Why a line of input cannot become a record, as a clause. */
export class BadLine extends Error {
  /** How many lines before this one are not stored either, because they came in the same read. */
  readonly withheldCount: number;

  constructor(message: string, withheldCount = 0) {
    super(message);
    this.withheldCount = withheldCount;
  }
}

function notText(what: string, withheldCount: number): BadLine {
  return new BadLine(
    `it is not text (it has ${what}); use --file to store the input as one record, byte for byte, or save it as UTF-8`,
    withheldCount,
  );
}

class LineSplitter {
  /** The complete lines that have not been taken yet. */
  #lines: Buffer[] = [];
  #unfinished: Buffer[] = [];
  #unfinishedBytes = 0;
  #isFirst = true;
  #isAfterCr = false;
  readonly #keySeparator: string;

  constructor(keySeparator: string) {
    this.#keySeparator = keySeparator;
  }

  /** Gives the lines that are ready to be stored. */
  read(chunk: Buffer): Buffer[] {
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (byte === CR || byte === LF) {
        if (byte === CR || !this.#isAfterCr) this.#lines.push(this.#finish(chunk.subarray(start, at)));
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
      throw new BadLine('it is over 100 MiB long; put each record on a line', this.#lines.length);
    // An unfinished line that is not UTF-8 so far may only be cut within a character. The lines that were read with
    // its start are held back until it ends, when it can be checked.
    return isUtf8(this.#unfinished[0]!) ? this.#lines.splice(0) : [];
  }

  /** Returns the remaining lines at the end of the input. */
  end(): Buffer[] {
    const last = this.#finish(Buffer.alloc(0));
    if (last.length > 0) this.#lines.push(last);
    this.#requireUtf8();
    return this.#lines;
  }

  #finish(tail: Buffer): Buffer {
    const line = this.#unfinishedBytes > 0 ? Buffer.concat([...this.#unfinished, tail]) : tail;
    const hasBom = this.#isFirst && line.subarray(0, BOM.length).equals(BOM);
    [this.#unfinished, this.#unfinishedBytes, this.#isFirst] = [[], 0, false];
    return hasBom ? line.subarray(BOM.length) : line;
  }

  #requireUtf8(): void {
    const index = this.#lines.findIndex((line) => !isUtf8(line));
    if (index >= 0) throw notText('bytes that are not UTF-8', index);
  }

  #refuseControlBytes(chunk: Buffer): void {
    // Latin-1 gives one character for each byte, and UTF-8 uses the control bytes only for themselves.
    const controls = chunk.toString('latin1').match(BINARY_CONTROLS);
    const control = controls?.find((each) => !this.#keySeparator.includes(each));
    if (control === undefined) return;
    const index = this.#lines.findIndex((line) => line.includes(control));
    const hex = Buffer.from(control).toString('hex');
    throw notText(`the control byte 0x${hex}`, index < 0 ? this.#lines.length : index);
  }
}

/**
 * The lines that each read completes, as bytes, without their endings. As for Kafka's console producer, an LF, a CRLF
 * and a lone CR each end a line, and the last line needs no ending. A read that is not text gives none of its lines,
 * since a binary record would be cut at its first 0x0a. The key separator may be a control character. Throws BadLine.
 */
export async function* linesOf(input: AsyncIterable<Buffer>, keySeparator = ''): AsyncGenerator<Buffer[]> {
  const splitter = new LineSplitter(keySeparator);
  for await (const chunk of input) yield splitter.read(chunk);
  yield splitter.end();
}
