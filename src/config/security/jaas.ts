/**
 * Parses JAAS, Java's login configuration. The text holds passwords, so an error gives a position and never quotes it.
 *
 *   entry: module flag name=value ... ;
 *   file:  section { entry ... }; ...
 */
import { isUndecoded, NOT_UTF8 } from '../../host/text.ts';
import { badSetting } from '../errors.ts';

export interface JaasEntry {
  readonly module: string;
  readonly options: ReadonlyMap<string, string>;
}

const LINE_END = /\r\n|\r|\n/;
const BLANK = /\s+|\/\/.*|\/\*[^]*?\*\//y;
const WORD = /[\w.$*\xa1-\uffff-]+/y;
const QUOTED = /"(?:[^"\\\r\n]|\\[^])*"|'(?:[^'\\\r\n]|\\[^])*'/y;
const FLAG = /^(required|requisite|sufficient|optional)$/i;
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

function unquote(quoted: string): string {
  return quoted
    .slice(1, -1)
    .replace(/\\(?:([0-3][0-7]{2}|[0-7]{1,2})|([^]))/g, (_, octal: string | undefined, other: string) =>
      octal === undefined ? (ESCAPES[other] ?? other) : String.fromCharCode(parseInt(octal, 8)),
    );
}

class Scanner {
  readonly #text: string;
  readonly #label: string;
  readonly #isFile: boolean;
  #position = 0;

  constructor(text: string, label: string, { isFile }: { isFile: boolean }) {
    this.#isFile = isFile;
    this.#text = text;
    this.#label = label;
  }

  get isAtEnd(): boolean {
    this.#skipBlanks();
    return this.#position === this.#text.length;
  }

  /** Consumes the punctuation mark if it comes next, and returns whether it did. */
  consume(mark: string): boolean {
    if (this.isAtEnd || this.#text[this.#position] !== mark) return false;
    this.#position++;
    return true;
  }

  /** Reads a bare or quoted word. `wanted` describes it for the error if there is none. */
  word(wanted: string): string {
    this.#skipBlanks();
    const quoted = this.#match(QUOTED);
    const typed = quoted ?? this.#match(WORD) ?? this.failExpecting(wanted);
    this.#requireDecoded(typed);
    return quoted === undefined ? typed : unquote(quoted);
  }

  failExpecting(wanted: string): never {
    // A wrong encoding can be the cause of the syntax error.
    this.#requireDecoded(this.#text.slice(this.#position).split(LINE_END, 1)[0]!);
    const lines = this.#linesRead();
    const place = `line ${lines.length}, column ${(lines.at(-1) ?? '').length + 1}`;
    if (this.#isFile && this.#text[this.#position] === '#')
      throw badSetting(`${this.#label} has a "#" at ${place}; start a comment with //, and quote a value.`);
    throw badSetting(
      `${this.#label} lacks ${wanted} at ${place}; write each entry as: <login module> required name="value";`,
    );
  }

  #linesRead(): string[] {
    return this.#text.slice(0, this.#position).split(LINE_END);
  }

  #requireDecoded(text: string): void {
    if (this.#isFile && isUndecoded(text))
      throw badSetting(`${this.#label}: line ${this.#linesRead().length} ${NOT_UTF8}.`);
  }

  #skipBlanks(): void {
    while (this.#match(BLANK) !== undefined);
  }

  #match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#position;
    const found = pattern.exec(this.#text)?.[0];
    this.#position += found?.length ?? 0;
    return found;
  }
}

function readEntry(scanner: Scanner): JaasEntry {
  const module = scanner.word('a login module');
  if (!FLAG.test(scanner.word('the word "required"'))) scanner.failExpecting('the word "required"');
  const options = new Map<string, string>();
  while (!scanner.consume(';')) {
    const name = scanner.word('an option or a ";"');
    if (!scanner.consume('=')) scanner.failExpecting('a "="');
    options.set(name, scanner.word('a value in quotes'));
  }
  return { module, options };
}

/** Parses the value of a `sasl.jaas.config` setting, which must hold exactly one entry. */
export function parseJaasEntry(text: string, label: string): JaasEntry {
  const scanner = new Scanner(text, label, { isFile: false });
  const entry = readEntry(scanner);
  if (!scanner.isAtEnd)
    throw badSetting(`${label} has more text after its first ";"; keep only one login module.`);
  return entry;
}

export function parseJaasFile(text: string, label: string): Map<string, JaasEntry[]> {
  const scanner = new Scanner(text, label, { isFile: true });
  const sections = new Map<string, JaasEntry[]>();
  while (!scanner.isAtEnd) {
    const name = scanner.word("a section's name");
    if (!scanner.consume('{')) scanner.failExpecting('a "{"');
    const entries: JaasEntry[] = [];
    while (!scanner.consume('}')) entries.push(readEntry(scanner));
    if (!scanner.consume(';')) scanner.failExpecting('a ";"');
    if (sections.has(name)) throw badSetting(`${label} has two sections with the same name; merge them.`);
    sections.set(name, entries);
  }
  return sections;
}
