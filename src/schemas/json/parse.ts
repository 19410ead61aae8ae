/**
 * A JSON parser that keeps what `JSON.parse` loses: the digits of a number, and the order of names that look like
 * numbers. Its errors name the line and the cause.
 */
import { SCHEMA_LIMITS, SURCHARGES } from '../limits.ts';
import { JsonNumber } from '../value.ts';
import type { Walk } from '../walk.ts';
import { isShortNumber } from './decimal.ts';

/** A name that occurs twice in an object keeps its first position and its last value, as in Jackson. */
export type Json = null | boolean | string | JsonNumber | Json[] | JsonObject;
export type JsonObject = Map<string, Json>;

export interface JsonOptions {
  /** Whether line comments and block comments may stand before and within the value. None may follow it. */
  readonly allowsComments?: boolean;
  /** Whether whatever follows the first value is ignored, as Jackson does by default. */
  readonly ignoresTrailingText?: boolean;
  /** Whether the bare words NaN, Infinity and -Infinity are read, as strings. */
  readonly allowsNonFiniteNumbers?: boolean;
  /** Counts the values of a record, and throws ValueError past their limit. */
  readonly walk?: Walk;
  /** Receives the line on which each object and array begins. */
  readonly lines?: WeakMap<object, number>;
}

/** The message reads `line 2, column 7: <cause>`. Lines and columns count from 1. */
export class JsonSyntaxError extends Error {
  readonly line: number;
  readonly column: number;
  override readonly cause: string;

  constructor(line: number, column: number, cause: string) {
    super(`line ${line}, column ${column}: ${cause}`);
    this.line = line;
    this.column = column;
    this.cause = cause;
  }
}

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const ESCAPE = /^(?:["\\/bfnrt]|u[\da-fA-F]{4})/;
const BYTE_ORDER_MARK = '\ufeff';

class Parser {
  readonly #text: string;
  readonly #options: JsonOptions;
  /** Matches a number, a keyword, or whatever was typed in place of one. */
  readonly #word = /[\w.+-]*/y;
  #position: number;
  #line = 1;
  #lineStart: number;

  constructor(text: string, options: JsonOptions) {
    this.#text = text;
    this.#options = options;
    this.#position = this.#lineStart = text.startsWith(BYTE_ORDER_MARK) ? 1 : 0;
  }

  document(): Json {
    const json = this.#value(1);
    if (this.#options.ignoresTrailingText) return json;
    if (this.#peek(false) !== undefined) throw this.#expected('the end of the text');
    return json;
  }

  #value(depth: number): Json {
    const next = this.#peek();
    this.#options.walk?.count(next === '{' || next === '[' ? 1 + SURCHARGES.container : 1);
    if (next === '"') return this.#string();
    if (next !== '{' && next !== '[') return this.#literal();
    if (depth > SCHEMA_LIMITS.depth)
      throw this.#error(`the JSON nests deeper than ${SCHEMA_LIMITS.depth} levels`);
    const line = this.#line;
    this.#position++;
    const container = next === '{' ? this.#object(depth) : this.#array(depth);
    this.#options.lines?.set(container, line);
    return container;
  }

  #object(depth: number): JsonObject {
    const object: JsonObject = new Map();
    if (this.#accept('}')) return object;
    do {
      if (this.#peek() !== '"') throw this.#expected('a name in double quotes');
      const name = this.#string();
      if (!this.#accept(':')) throw this.#expected("':' after the name");
      this.#options.walk?.count(SURCHARGES.entry);
      object.set(name, this.#value(depth + 1));
    } while (this.#accept(','));
    if (!this.#accept('}')) throw this.#expected("',' or '}'");
    return object;
  }

  #array(depth: number): Json[] {
    const array: Json[] = [];
    if (this.#accept(']')) return array;
    do array.push(this.#value(depth + 1));
    while (this.#accept(','));
    if (!this.#accept(']')) throw this.#expected("',' or ']'");
    return array;
  }

  #literal(): Json {
    const word = this.#peekWord();
    if (this.#options.allowsNonFiniteNumbers && /^(?:NaN|-?Infinity)$/.test(word)) {
      this.#position += word.length;
      return word;
    }
    const isNumber = NUMBER.test(word);
    if (!isNumber && word !== 'null' && word !== 'true' && word !== 'false') throw this.#expected('a value');
    this.#position += word.length;
    if (!isNumber) return word === 'null' ? null : word === 'true';
    if (!isShortNumber(word)) this.#options.walk?.countConverted(word);
    return new JsonNumber(word);
  }

  #string(): string {
    const text = this.#text;
    const start = this.#position;
    let hasEscapes = false;
    for (let end = start + 1; end < text.length; end++) {
      const character = text[end]!;
      if (character === '"') {
        this.#position = end + 1;
        return hasEscapes ? (JSON.parse(text.slice(start, end + 1)) as string) : text.slice(start + 1, end);
      }
      if (character === '\\') {
        if (!ESCAPE.test(text.slice(end + 1, end + 6))) {
          throw this.#error('a backslash begins no valid escape; write \\\\ for the backslash itself', end);
        }
        this.#options.walk?.count(1 / 4);
        hasEscapes = true;
        end++;
      } else if (character === '\n' || character === '\r') {
        throw this.#error('a string has no closing quote on its line; write \\n for a line break');
      } else if (character < ' ') {
        throw this.#error(
          `a string holds the control character ${codePoint(character)}, which needs an escape`,
          end,
        );
      }
    }
    throw this.#error('a string has no closing quote');
  }

  #accept(punctuation: string): boolean {
    const isNext = this.#peek() === punctuation;
    if (isNext) this.#position++;
    return isNext;
  }

  /** Skips white space and comments, and returns the character after them. */
  #peek(allowsComments = this.#options.allowsComments): string | undefined {
    for (;;) {
      const character = this.#text[this.#position];
      if (character === ' ' || character === '\n' || character === '\t' || character === '\r')
        this.#advance();
      else if (character !== '/' || !allowsComments || !this.#skipComment()) return character;
    }
  }

  #skipComment(): boolean {
    const text = this.#text;
    if (text.startsWith('//', this.#position)) {
      while (this.#position < text.length && !'\r\n'.includes(text[this.#position]!)) this.#position++;
      return true;
    }
    if (!text.startsWith('/*', this.#position)) return false;
    const end = text.indexOf('*/', this.#position + 2);
    if (end < 0) throw this.#error('a comment has no end');
    while (this.#position < end + 2) this.#advance();
    return true;
  }

  /** Moves past one character, and counts the line if the character ends one. */
  #advance(): void {
    const character = this.#text[this.#position++];
    if (character === '\n' || (character === '\r' && this.#text[this.#position] !== '\n')) {
      this.#line++;
      this.#lineStart = this.#position;
    }
  }

  #peekWord(): string {
    this.#word.lastIndex = this.#position;
    return this.#word.exec(this.#text)![0];
  }

  #expected(what: string): JsonSyntaxError {
    const next = this.#text.codePointAt(this.#position);
    if (next === undefined) return this.#error(`expected ${what}, but the text ends`);
    const token = this.#peekWord().slice(0, 30) || String.fromCodePoint(next);
    return this.#error(
      `expected ${what}, but found ${/^[!-~]/.test(token) ? `'${token}'` : codePoint(token)}`,
    );
  }

  #error(cause: string, position = this.#position): JsonSyntaxError {
    return new JsonSyntaxError(this.#line, position - this.#lineStart + 1, cause);
  }
}

function codePoint(character: string): string {
  return `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** Throws JsonSyntaxError. A byte order mark at the start is skipped. */
export function parseJson(text: string, options: JsonOptions = {}): Json {
  return new Parser(text, options).document();
}
