import { quote } from '../../../host/wording.ts';
import { SchemaError } from '../../format.ts';
import { SCHEMA_LIMITS } from '../../limits.ts';

const WORD = /[\w.-]+/y;
const ESCAPES = new Map(Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }));
const TRAILING_COMMENT = /[ \t]*\/\*/y;
const REST_OF_LINE = /[ \t]*[^ \t\r\n]/y;
const OCTAL_ESCAPE = /[0-7]{1,3}/y;
const HEX_ESCAPE = /[\da-f]{1,2}/iy;

/** Reads the words, strings and punctuation of a .proto file. Each read first skips white space and comments. */
export class Scanner {
  readonly #text: string;
  #position = 0;
  #line = 1;
  #lineStart = 0;
  #depth = 0;

  constructor(text: string) {
    this.#text = text.replace(/^\ufeff/, '');
  }

  /** The line of the next token. */
  get line(): number {
    this.peek();
    return this.#line;
  }

  /** The next character, or the empty string at the end of the file. */
  peek(): string {
    for (;;) {
      const character = this.#text.charAt(this.#position);
      if (character === ' ' || character === '\t' || character === '\r' || character === '\n')
        this.#advance();
      else if (character !== '/' || !this.#skipComment()) return character;
    }
  }

  /** The next word, or the empty string if none is next. A word is a name, which may have dots, or a number. */
  peekWord(): string {
    this.peek();
    return this.#match(WORD);
  }

  /** Reads the character if it is next. */
  take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.#position++;
    return true;
  }

  takeWord(word: string): boolean {
    if (this.peekWord() !== word) return false;
    this.#position += word.length;
    return true;
  }

  expect(character: string, where: string): void {
    if (!this.take(character)) throw this.expected(`"${character}" ${where}`);
  }

  /** `what` says what the word stands for, for the error. */
  word(what: string): string {
    const word = this.peekWord();
    if (word === '') throw this.expected(what);
    this.#position += word.length;
    return word;
  }

  /** Reads a 32-bit integer, in decimal or hexadecimal digits. Unlike protoc, Confluent reads `010` as ten. */
  integer(what: string): number {
    const word = this.peekWord();
    if (!/^(-?\d+|0x[\da-f]+)$/i.test(word)) throw this.expected(what);
    const value = Number(word) | 0;
    if (value !== Number(word)) throw this.error(`the number ${quote(word)} does not fit in 32 bits`);
    this.#position += word.length;
    return value;
  }

  isAtString(): boolean {
    return this.peek() === '"' || this.peek() === "'";
  }

  /** Strings that follow each other are one string. */
  string(what: string): string {
    if (!this.isAtString()) throw this.expected(`${what} in quotes`);
    let text = '';
    while (this.isAtString()) {
      const start = this.#place();
      const delimiter = this.#advance();
      for (let character = this.#advance(); character !== delimiter; character = this.#advance()) {
        if (character === '') throw new SchemaError(`${start}: this string has no closing quote`);
        text += character === '\\' ? this.#escape() : character;
      }
    }
    return text;
  }

  /** Confluent takes a block comment after a field's semicolon as that field's, and wants the line to end there. */
  endOfField(where: string): void {
    this.expect(';', where);
    if (!this.#match(TRAILING_COMMENT)) return;
    this.#position = this.#text.indexOf('/', this.#position);
    this.#skipComment();
    if (this.#match(REST_OF_LINE))
      throw this.error('a /* */ comment after a field or a value must end its line');
  }

  /** Reads something that can hold more of its kind, within the limit of nesting. */
  nested<T>(read: () => T): T {
    if (++this.#depth > SCHEMA_LIMITS.depth) throw this.tooDeep();
    const result = read();
    this.#depth--;
    return result;
  }

  /** An error at the next token. */
  error(cause: string): SchemaError {
    this.peek();
    return new SchemaError(`${this.#place()}: ${cause}`);
  }

  tooDeep(): SchemaError {
    return this.error(`the schema is nested more than ${SCHEMA_LIMITS.depth} levels deep`);
  }

  expected(what: string): SchemaError {
    if (this.peek() === '') return this.error(`expected ${what}, but the file ends`);
    const found = this.peekWord() || String.fromCodePoint(this.#text.codePointAt(this.#position)!);
    return this.error(`expected ${what}, but found ${quote(found)}`);
  }

  #place(): string {
    return `line ${this.#line}, column ${this.#position - this.#lineStart + 1}`;
  }

  #match(pattern: RegExp): string {
    pattern.lastIndex = this.#position;
    return pattern.exec(this.#text)?.[0] ?? '';
  }

  #advance(): string {
    const character = this.#text.charAt(this.#position++);
    if (character === '\n') {
      this.#line++;
      this.#lineStart = this.#position;
    }
    return character;
  }

  #skipComment(): boolean {
    const kind = this.#text.charAt(this.#position + 1);
    if (kind !== '/' && kind !== '*') return false;
    const terminator = kind === '/' ? '\n' : '*/';
    const found = this.#text.indexOf(terminator, this.#position + 2);
    if (found < 0 && kind === '*')
      throw new SchemaError(`${this.#place()}: this comment has no closing "*/"`);
    const end = found < 0 ? this.#text.length : found + terminator.length;
    while (this.#position < end) this.#advance();
    return true;
  }

  /** Reads what follows a backslash. */
  #escape(): string {
    const isHex = this.#text.charAt(this.#position).toLowerCase() === 'x';
    if (isHex) this.#position++;
    const digits = this.#match(isHex ? HEX_ESCAPE : OCTAL_ESCAPE);
    this.#position += digits.length;
    if (digits !== '') return String.fromCharCode(parseInt(digits, isHex ? 16 : 8));
    if (isHex) throw new SchemaError(`${this.#place()}: expected a hexadecimal digit after "\\x"`);
    const character = this.#advance();
    return ESCAPES.get(character) ?? character;
  }
}
