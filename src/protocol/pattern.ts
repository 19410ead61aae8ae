/**
 * Compiles the regular expressions that clients send, such as a KIP-848 subscription pattern. As in Kafka, they have
 * RE2 syntax.
 *
 * RE2 never backtracks, so a match costs at most the compiled size times the name's length. But a short text can
 * compile to a huge program, so the size is estimated from the text before anything is compiled.
 */
import type * as Re2 from 're2js';
import { once, requireAddon } from '../host/addon.ts';
import { KafkaError } from './errors.ts';

export interface Pattern {
  /** Returns whether the whole name matches. */
  (name: string): boolean;
  /** Matching takes at most this many steps for each character of the name. */
  readonly size: number;
}

/**
 * A caller that matches many names should yield to other requests after this many steps. That is about 3,000 names for
 * a typical pattern.
 */
export const STEPS_PER_SLICE = 500_000;

const MAX_LENGTH = 8192;
const MAX_SIZE = 2500;
/**
 * The limit on the steps for matching one name. No topic name is long enough to reach it, and only a long transactional
 * id comes near it.
 */
const MAX_STEPS_PER_NAME = 1_000_000;
/** Unicode classes are limited because compiling each one builds a table of thousands of characters. */
const MAX_UNICODE_CLASSES = 16;

const library = once(() => requireAddon('re2js') as typeof Re2);

/** Matches one token of a pattern: flags, quoted text, an escape, a class, a counted repeat, or a single character. */
const TOKEN =
  /\(\?[imsU-]*\)|\\Q.*?(?:\\E|$)|\\[pPx]\{\w*\}|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]?|\{(\d+)(?:,(\d*))?\}|./gs;
const UNICODE_CLASS = /\\[pP]|-(?:\\x\{|[\u0100-\uffff])/g;

/** Estimates how many characters the pattern would have if its counted repeats were written out. */
function expandedLength(text: string): number {
  const outer: number[] = [];
  let length = 0;
  let last = 0;
  for (const [token, least, most] of text.matchAll(TOKEN)) {
    // Flags and empty quotes are not operands, so a repeat after them applies to the token before them.
    if (/^(?:\(\?|\\Q(?:\\E)?$)/.test(token)) continue;
    if (token === '(') {
      outer.push(length);
      length = last = 0;
    } else if (token === ')') {
      last = length + 1;
      length = (outer.pop() ?? 0) + last;
    } else if (least === undefined) {
      if (!'*+?'.includes(token)) last = 1;
      length += token.startsWith('\\Q') ? token.length : 1;
    } else {
      const times = Math.max(Number(most || least), 1);
      length += last * (times - 1);
      last *= times;
    }
  }
  return outer.reduce((sum, each) => sum + each, length);
}

function tooCostly(what: string): KafkaError {
  return new KafkaError(
    'INVALID_REGULAR_EXPRESSION',
    `The regular expression ${what}. Use a simpler one, or list the names.`,
  );
}

function compile(text: string): Re2.RE2JS {
  const { RE2JS, RE2JSException, RE2JSSyntaxException } = library();
  try {
    return RE2JS.compile(text);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    const reason = error instanceof RE2JSSyntaxException ? error.getDescription() : error.message;
    throw new KafkaError(
      'INVALID_REGULAR_EXPRESSION',
      `The regular expression is not valid: ${reason}. Use RE2 syntax, which has no look-around or back-references.`,
    );
  }
}

/**
 * Throws INVALID_REGULAR_EXPRESSION if the pattern is invalid or too costly. The returned function throws the same
 * error for a name that is too long to match against this pattern.
 */
export function compilePattern(text: string): Pattern {
  if (text.length > MAX_LENGTH) throw tooCostly(`is longer than ${MAX_LENGTH} characters`);
  if ((text.match(UNICODE_CLASS)?.length ?? 0) > MAX_UNICODE_CLASSES)
    throw tooCostly(`has more than ${MAX_UNICODE_CLASSES} Unicode classes and ranges`);
  if (!(expandedLength(text) <= MAX_LENGTH)) throw tooCostly('repeats too much');
  const compiled = compile(text);
  const size = compiled.programSize();
  if (size > MAX_SIZE) throw tooCostly(`compiles to more than ${MAX_SIZE} instructions`);
  const matches = (name: string): boolean => {
    if (size * name.length > MAX_STEPS_PER_NAME)
      throw tooCostly(`is too large for a name of ${name.length} characters`);
    return compiled.testExact(name);
  };
  return Object.assign(matches, { size });
}
