/**
 * Matches a schema's patterns with RE2, which never backtracks.
 *
 * RE2JS has lookbehind but no lookahead, which schemas often use, as in `^(?=.*\d).{8,}$`. A pattern matches somewhere in
 * a string exactly if its mirror image matches somewhere in the reversed string, and the mirror image of a lookahead is
 * a lookbehind. So a pattern with lookahead is matched backwards.
 */
import type * as Re2 from 're2js';
import { once, requireAddon } from '../../../host/addon.ts';
import type { Budget } from '../budget.ts';
import { type Look, parsePattern, PatternError, type Term } from './syntax.ts';

/** The most characters that a pattern may have once its counted repeats are written out. */
const MAX_SIZE = 70_000;
/** RE2 refuses a count above this, and counts within each other whose product is above it. */
const MAX_RE2_COUNT = 1000;
/** Compiling a Unicode class, or a wide range whose case is ignored, builds a table of thousands of characters. */
const STEPS_PER_TABLE = 5000;
/** This many steps of RE2 take about as long as one step of a Budget. */
const RE2_STEPS_PER_STEP = 50;

const MIRRORED_LOOK: Record<Look, Look> = { '=': '<=', '!': '<!', '<=': '=', '<!': '!' };
const MIRRORED_ANCHOR: Record<string, string> = { '^': '$', $: '^', A: 'z', z: 'A' };

const library = once(() => requireAddon('re2js') as typeof Re2);

interface Translation {
  readonly source: string;
  readonly size: number;
  /** The largest product of counts that lie within each other. */
  readonly count: number;
}

function hasLookahead(term: Term): boolean {
  if (term.kind === 'repeat') return hasLookahead(term.term);
  if (term.kind !== 'group') return false;
  return term.look === '=' || term.look === '!' || term.branches.some((terms) => terms.some(hasLookahead));
}

function mirror(term: Term): Term {
  if (term.kind === 'set') return term;
  if (term.kind === 'repeat') return { ...term, term: mirror(term.term) };
  if (term.kind === 'anchor') {
    return { ...term, source: term.source.replace(/[$^Az]/, (anchor) => MIRRORED_ANCHOR[anchor]!) };
  }
  const branches = term.branches.map((terms) => terms.map(mirror).reverse());
  return { kind: 'group', look: term.look && MIRRORED_LOOK[term.look], branches };
}

function checkSize(size: number): number {
  if (size > MAX_SIZE)
    throw new PatternError(`it has over ${MAX_SIZE} characters once its counts are written out`);
  return size;
}

/** Writes `source{min,max}` with counts of at most `limit`. */
function repeat(source: string, min: number, max: number, limit: number): string {
  const full = `${source}{${limit}}`;
  if (min > limit) {
    const times = Math.floor(min / limit);
    return full.repeat(times) + repeat(source, min - times * limit, max - times * limit, limit);
  }
  if (max === Infinity) return `${source}{${min},}`;
  const times = Math.floor((max - min) / limit);
  if (max <= limit) return `${source}{${min},${max}}`;
  const [opening, closing] = [`(?:${full}`, `|${source}{0,${limit}})`];
  return `${source}{${min}}${opening.repeat(times)}${source}{0,${(max - min) % limit}}${closing.repeat(times)}`;
}

function translate(term: Term): Translation {
  if (term.kind === 'set' || term.kind === 'anchor') {
    return { source: term.source, size: Math.ceil(term.source.length / 100), count: 1 };
  }
  if (term.kind === 'repeat') {
    const inner = translate(term.term);
    const times = Math.max(1, term.max === Infinity ? term.min : term.max);
    const limit = Math.floor(MAX_RE2_COUNT / inner.count);
    const size = checkSize(inner.size * times * (times > limit ? 2 : 1));
    const source = repeat(`(?:${inner.source})`, term.min, term.max, limit);
    return { source, size, count: inner.count * Math.min(times, limit) };
  }
  let [size, count] = [0, 1];
  const branches = term.branches.map((terms) => {
    const parts = terms.map((each) => {
      const part = translate(each);
      size = checkSize(size + part.size);
      count = Math.max(count, part.count);
      return part.source;
    });
    return parts.join('');
  });
  return { source: `(?${term.look ?? ':'}${branches.join('|')})`, size: Math.max(1, size), count };
}

interface Compiled {
  readonly program: Re2.RE2JS;
  readonly size: number;
  readonly isMirrored: boolean;
}

function compile(text: string, budget: Budget): Compiled {
  const { root, unsupported } = parsePattern(text);
  if (unsupported !== undefined) throw new PatternError(`it has ${unsupported}`);
  const isMirrored = hasLookahead(root);
  const term = isMirrored ? mirror(root) : root;
  if (hasLookahead(term)) throw new PatternError('it has both a lookahead and a lookbehind');
  const { source, size } = translate(term);
  const tables = source.match(source.includes('(?i') ? /\\[pP]|-\\x\{\w{4}/g : /\\[pP]/g) ?? [];
  budget.spend(5 * size + source.length + STEPS_PER_TABLE * tables.length);
  const { RE2JS, RE2JSException, RE2JSSyntaxException } = library();
  try {
    return { program: RE2JS.compile(source, RE2JS.LOOKBEHINDS), size, isMirrored };
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    const reason = error instanceof RE2JSSyntaxException ? error.getDescription() : error.message;
    throw new PatternError(`RE2 refuses it (${reason})`);
  }
}

/** A pattern is compiled at its first use, so that one which cannot be matched affects only the strings that meet it. */
export class Pattern {
  readonly text: string;
  #compiled: Compiled | undefined;

  constructor(text: string) {
    this.text = text;
  }

  /** Returns whether the pattern matches anywhere in the string. Throws PatternError, or the budget's refusal. */
  test(string: string, budget: Budget): boolean {
    const { program, size, isMirrored } = (this.#compiled ??= compile(this.text, budget));
    budget.spend(1 + (size * string.length) / RE2_STEPS_PER_STEP);
    return program.test(isMirrored ? Array.from(string).reverse().join('') : string);
  }
}
