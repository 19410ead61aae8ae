/**
 * Parses the regular expressions of `pattern` and `patternProperties`. What is valid follows `java.util.regex`, with
 * which Confluent's registry checks them. What they mean follows ECMA-262, as JSON Schema says.
 */
import { SCHEMA_LIMITS } from '../../limits.ts';

export type Term =
  /** Matches one character. `source` is in RE2 syntax. */
  | { readonly kind: 'set'; readonly source: string }
  | { readonly kind: 'anchor'; readonly source: string }
  | { readonly kind: 'group'; readonly look?: Look; readonly branches: readonly (readonly Term[])[] }
  | { readonly kind: 'repeat'; readonly term: Term; readonly min: number; readonly max: number };

export type Look = '=' | '!' | '<=' | '<!';

export interface PatternSyntax {
  readonly root: Term;
  /** Names a construct that is valid, but that cannot be matched without backtracking. */
  readonly unsupported?: string;
}

/** A pattern is invalid, or cannot be matched. The message is a clause whose subject is "it". */
export class PatternError extends Error {}

const SPACE = String.raw`\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`;
const NOT_SPACE =
  String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
  String.raw`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`;
const CLASS_ESCAPES = new Map(
  Object.entries({ d: '\\d', D: '\\D', w: '\\w', W: '\\W', s: SPACE, S: NOT_SPACE, h: '\\t\\p{Zs}' }),
);
const CONTROL_ESCAPES = new Map(Object.entries({ a: 7, t: 9, n: 10, v: 11, f: 12, r: 13, e: 27 }));
const ANCHOR_ESCAPES = new Map(
  Object.entries({ b: '\\b', B: '\\B', A: '\\A', G: '\\A', z: '\\z', Z: '\\z' }),
);
const POSIX_CLASS = /^(?:Lower|Upper|ASCII|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space)$/;
const EMPTY: Term = { kind: 'group', branches: [[]] };

const literal = (codePoint: number): string => `\\x{${codePoint.toString(16)}}`;

/** Replaces each `\Q...\E` by escapes of the characters that it quotes. */
function withoutQuotes(text: string): string {
  return text.replace(/\\Q(.*?)(?:\\E|$)|\\./gs, (escape, quoted: string | undefined) =>
    quoted === undefined ? escape : Array.from(quoted, (each) => literal(each.codePointAt(0)!)).join(''),
  );
}

class Parser {
  readonly #text: string;
  readonly #groupNames = new Set<string>();
  #position = 0;
  /** Those of the flags i, m and s that are in force. */
  #flags = '';
  #unsupported: string | undefined;

  constructor(text: string) {
    this.#text = withoutQuotes(text);
  }

  pattern(): PatternSyntax {
    const root: Term = { kind: 'group', branches: this.#branches(1) };
    if (this.#position < this.#text.length) throw new PatternError("it has a ')' that closes no group");
    return { root, unsupported: this.#unsupported };
  }

  #branches(depth: number): Term[][] {
    if (depth > SCHEMA_LIMITS.depth)
      throw new PatternError(`it nests deeper than ${SCHEMA_LIMITS.depth} levels`);
    const branches: Term[][] = [[]];
    for (let next; (next = this.#text[this.#position]) !== undefined && next !== ')';) {
      if (this.#accept('|')) branches.push([]);
      else branches.at(-1)!.push(this.#repeated(this.#atom(depth)));
    }
    return branches;
  }

  #repeated(term: Term): Term {
    const [quantifier, least, comma, most] = this.#match(/[*+?]|\{(\d+)(,?)(\d*)\}/y) ?? [];
    if (quantifier === undefined) {
      if (this.#accept('{'))
        throw new PatternError("it has a '{' that begins no count; write \\{ for a brace");
      return term;
    }
    const min = Number(least ?? quantifier === '+');
    const max = quantifier === '?' ? 1 : comma === '' ? min : Number(most || Infinity);
    if (max < min || min >= 2 ** 31 || Number(most) >= 2 ** 31) {
      throw new PatternError(`its count ${quantifier.slice(0, 30)} is no valid range`);
    }
    if (this.#accept('+')) this.#unsupported = 'a possessive quantifier';
    else this.#accept('?');
    return { kind: 'repeat', term, min, max };
  }

  #atom(depth: number): Term {
    // Java lets a count repeat nothing.
    if (this.#text[this.#position] === '{') return EMPTY;
    const character = this.#next();
    if ('*+?'.includes(character)) throw new PatternError(`its '${character}' has nothing to repeat`);
    if (character === '(') return this.#group(depth);
    if (character === '[') return this.#term('set', this.#class(depth));
    if (character === '^' || character === '$') return this.#term('anchor', character);
    if (character === '.')
      return this.#term('set', this.#flags.includes('s') ? '.' : '[^\\n\\r\\x{2028}\\x{2029}]');
    if (character !== '\\') return this.#term('set', literal(character.codePointAt(0)!));
    const reference = this.#match(/[1-9]|k<([a-zA-Z\d]+)>/y);
    if (reference?.[1] && !this.#groupNames.has(reference[1]))
      throw new PatternError('its \\k names no group');
    if (reference) return this.#without('a back-reference');
    const javaOnly = this.#match(/[RX]/y);
    if (javaOnly) return this.#without(`\\${javaOnly[0]}`);
    const anchor = ANCHOR_ESCAPES.get(this.#text[this.#position]!);
    if (anchor !== undefined && this.#next()) return this.#term('anchor', anchor);
    const escape = this.#escape();
    return this.#term('set', typeof escape === 'number' ? literal(escape) : `[${escape}]`);
  }

  #group(depth: number): Term {
    const outerFlags = this.#flags;
    const [, look, name, atomic] = this.#match(/\?(?:(<?[=!])|<([a-zA-Z][a-zA-Z\d]*)>|(>))/y) ?? [];
    if (name !== undefined) {
      if (this.#groupNames.has(name)) throw new PatternError(`it has two groups named ${name.slice(0, 30)}`);
      this.#groupNames.add(name);
    } else if (atomic !== undefined) this.#unsupported = 'an atomic group';
    else if (look === undefined && this.#accept('?')) {
      const [, on, off = '', end] = this.#match(/([imsduxcU]*)(?:-([imsduxcU]*))?([:)])/y) ?? [];
      if (on === undefined) throw new PatternError("its '(?' begins no known kind of group");
      if (on.includes('x')) this.#unsupported = 'the flag x';
      this.#flags = ['i', 'm', 's']
        .filter((flag) => (outerFlags + on).includes(flag) && !off.includes(flag))
        .join('');
      if (end === ')') {
        if (this.#match(/[*+?]/y)) throw new PatternError('it repeats its flags');
        return EMPTY;
      }
    }
    const branches = this.#branches(depth + 1);
    if (!this.#accept(')')) throw new PatternError("it has a '(' that is not closed");
    this.#flags = outerFlags;
    return { kind: 'group', look: look as Look | undefined, branches };
  }

  /** Reads a character class from after its `[`. As in Java, a `]` that comes first stands for itself. */
  #class(depth: number): string {
    if (depth > SCHEMA_LIMITS.depth)
      throw new PatternError(`it nests deeper than ${SCHEMA_LIMITS.depth} levels`);
    const negation = this.#accept('^') ? '^' : '';
    let members = '';
    do {
      if (this.#accept('[')) {
        const inner = this.#class(depth + 1);
        if (inner[1] === '^') this.#unsupported = 'a negated class inside a class';
        members += inner.slice(1, -1);
      } else if (this.#accept('&&')) this.#unsupported = 'an intersection of classes';
      else members += this.#range();
    } while (!this.#accept(']'));
    return `[${negation}${members}]`;
  }

  #range(): string {
    const low = this.#classMember();
    if (typeof low === 'string') return low;
    if (!this.#match(/-(?![[\]])/y)) return literal(low);
    const high = this.#classMember();
    if (typeof high === 'string' || high < low)
      throw new PatternError('it has a character range that is not valid');
    return `${literal(low)}-${literal(high)}`;
  }

  #classMember(): number | string {
    if (this.#position >= this.#text.length) throw new PatternError("it has a '[' that is not closed");
    return this.#accept('\\') ? this.#escape() : this.#next().codePointAt(0)!;
  }

  /** Reads what follows a backslash. Returns a code point, or the members of a class in RE2 syntax. */
  #escape(): number | string {
    const pair = this.#match(/u(d[89ab][\da-f]{2})\\u(d[c-f][\da-f]{2})/iy);
    if (pair) return String.fromCharCode(parseInt(pair[1]!, 16), parseInt(pair[2]!, 16)).codePointAt(0)!;
    const hex = this.#match(/x[\da-fA-F]{2}|u[\da-fA-F]{4}|x\{0{0,9}(?:10|[\da-fA-F])?[\da-fA-F]{1,4}\}/y);
    if (hex) return parseInt(hex[0].replace(/^.\{?/, ''), 16);
    const [, octal, control] = this.#match(/0([0-3][0-7]{2}|[0-7]{1,2})|c(.)/sy) ?? [];
    if (octal !== undefined) return parseInt(octal, 8);
    if (control !== undefined) return control.charCodeAt(0) % 32;
    const property = this.#match(/([pP])(?:\{([^}]+)\}|([CLMNPSZ]))/y);
    if (property) {
      const name = (property[2] ?? property[3]!).replace(/^(?:Is|(?:script|sc|general_category|gc)=)/i, '');
      if (!/^[\w =-]+$/.test(name)) throw new PatternError('it has a \\p that names no character property');
      if (POSIX_CLASS.test(name)) return `[:${property[1] === 'P' ? '^' : ''}${name.toLowerCase()}:]`;
      return `\\${property[1]}{${name}}`;
    }
    const javaOnly = this.#match(/[HV]|N\{[^}]+\}/y);
    if (javaOnly) {
      this.#unsupported = `\\${javaOnly[0][0]}`;
      return '';
    }
    if (this.#position >= this.#text.length) throw new PatternError('it ends with a backslash');
    const character = this.#next();
    const known = CLASS_ESCAPES.get(character) ?? CONTROL_ESCAPES.get(character);
    if (known === undefined && /[a-zA-Z\d]/.test(character)) {
      throw new PatternError(`its \\${character} begins no valid escape`);
    }
    return known ?? character.codePointAt(0)!;
  }

  #term(kind: 'set' | 'anchor', source: string): Term {
    return { kind, source: this.#flags === '' ? source : `(?${this.#flags}:${source})` };
  }

  #without(construct: string): Term {
    this.#unsupported = construct;
    return EMPTY;
  }

  #next(): string {
    const character = String.fromCodePoint(this.#text.codePointAt(this.#position)!);
    this.#position += character.length;
    return character;
  }

  #accept(expected: string): boolean {
    const isNext = this.#text.startsWith(expected, this.#position);
    if (isNext) this.#position += expected.length;
    return isNext;
  }

  #match(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.#position;
    const match = sticky.exec(this.#text);
    if (match) this.#position = sticky.lastIndex;
    return match;
  }
}

/** Throws PatternError. */
export function parsePattern(text: string): PatternSyntax {
  return new Parser(text).pattern();
}
