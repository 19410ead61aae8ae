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
  /** It only checks the bytes, and it remembers a character that a read has cut in two. */
  readonly #decoder = new TextDecoder('utf-8', { fatal: true });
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
    this.#requireText(chunk);
    if (this.#unfinishedBytes > MAX_RECORD_BYTES)
      throw new BadLine('it is over 100 MiB long; put each record on a line', this.#lines.length);
    // If the read ends within a character, only the next one shows whether it was text.
    return isUtf8(tail) ? this.#lines.splice(0) : [];
  }

  end(): Buffer[] {
    this.#requireText(undefined);
    const last = this.#finish(Buffer.alloc(0));
    return last.length > 0 ? [...this.#lines, last] : this.#lines;
  }

  #finish(tail: Buffer): Buffer {
    const line = this.#unfinishedBytes > 0 ? Buffer.concat([...this.#unfinished, tail]) : tail;
    const hasBom = this.#isFirst && line.subarray(0, BOM.length).equals(BOM);
    [this.#unfinished, this.#unfinishedBytes, this.#isFirst] = [[], 0, false];
    return hasBom ? line.subarray(BOM.length) : line;
  }

  /** `chunk` is undefined at the end of the input. */
  #requireText(chunk: Buffer | undefined): void {
    const firstBad = (isBad: (line: Buffer) => boolean): number => {
      const index = this.#lines.findIndex(isBad);
      return index < 0 ? this.#lines.length : index;
    };
    let text: string;
    try {
      text = this.#decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      const index = firstBad((line) => !isUtf8(line));
      throw notText('bytes that are not UTF-8', index);
    }
    const control = text.match(BINARY_CONTROLS)?.find((each) => !this.#keySeparator.includes(each));
    if (control === undefined) return;
    const index = firstBad((line) => line.includes(control));
    throw notText(`the control byte 0x${Buffer.from(control).toString('hex')}`, index);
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
