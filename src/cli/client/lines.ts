const LF = 0x0a;
const CR = 0x0d;
const UTF8_BOM = Buffer.from([0xef, 0xbb, 0xbf]);
const UTF16_BOMS = [Buffer.from([0xff, 0xfe]), Buffer.from([0xfe, 0xff])];
/** Kafka's default limit for a whole request. */
const MAX_LINE_BYTES = 100 * 1024 * 1024;

/** Why a line of input cannot become a record, as a clause. */
export class BadLine extends Error {}

function withoutBom(line: Buffer): Buffer {
  // Windows PowerShell writes its files so.
  if (UTF16_BOMS.some((bom) => line.subarray(0, 2).equals(bom)))
    throw new BadLine('the input is UTF-16; save it as UTF-8');
  return line.subarray(0, 3).equals(UTF8_BOM) ? line.subarray(3) : line;
}

/** The lines that each read completes, as bytes, without their LF or CRLF. The last needs no ending. Throws BadLine. */
export async function* linesOf(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer[]> {
  let unfinished: Buffer[] = [];
  let unfinishedBytes = 0;
  let isFirst = true;

  function finish(tail: Buffer): Buffer {
    let line = unfinished.length > 0 ? Buffer.concat([...unfinished, tail]) : tail;
    if (isFirst) line = withoutBom(line);
    [unfinished, unfinishedBytes, isFirst] = [[], 0, false];
    return line;
  }

  for await (const chunk of input) {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(LF, start)) >= 0; start = end + 1) {
      const line = finish(chunk.subarray(start, end));
      lines.push(line.at(-1) === CR ? line.subarray(0, -1) : line);
    }
    if (lines.length > 0) yield lines;
    if (start < chunk.length) unfinished.push(chunk.subarray(start));
    unfinishedBytes += chunk.length - start;
    if (unfinishedBytes > MAX_LINE_BYTES)
      throw new BadLine('it is over 100 MiB long; put each record on a line');
  }
  const last = finish(Buffer.alloc(0));
  if (last.length > 0) yield [last];
}
