/** `ssl.principal.mapping.rules`: a list of `DEFAULT` and `RULE:pattern/replacement/[L|U]`, of which the first that fits counts. */
import type * as Re2 from 're2js';
import { requireAddon } from '../../host/addon.ts';
import { messageOf } from '../../host/errors.ts';
import { badSetting } from '../errors.ts';
import { escapeControls, quote } from '../../host/wording.ts';

/** Gives the user's name for a certificate's subject, or undefined if it does not fit. */
export type PrincipalRule = (subject: string) => string | undefined;

const RULE = /^\s*(?:(DEFAULT)|RULE:((?:\\.|[^\\/])*)\/((?:\\.|[^\\/])*)\/([LU]?))?\s*(?:,|$)/;
/** An escaped character, a group by name or by number, or plain text. */
const PIECE = /\\(.)|\$\{(\w+)\}|\$(\d*)|[^\\$]+/gs;

type Piece = (match: Re2.Matcher) => string;

function compile(label: string, text: string): Re2.RE2JS {
  const refuse = (problem: string): never => {
    throw badSetting(
      `${label} holds the pattern ${quote(text)} (${escapeControls(problem)}); write it in the syntax that Java shares with RE2, without lookarounds or back references.`,
    );
  };
  // RE2 would read these as plain characters.
  if (/\[[^\]]*(&&|\[)/.test(text.replace(/\\./g, ''))) refuse('a class within a class');
  try {
    return (requireAddon('re2js') as typeof Re2).RE2JS.compile(text);
  } catch (error) {
    return refuse(messageOf(error));
  }
}

function piecesOf(label: string, replacement: string, pattern: Re2.RE2JS): Piece[] {
  const groupCount = pattern.groupCount();
  return [...replacement.matchAll(PIECE)].map(([text, escaped, name, digits]): Piece => {
    if (!text.startsWith('$')) return () => escaped ?? text;
    if (name !== undefined && Object.hasOwn(pattern.namedGroups(), name))
      return (match) => match.group(name) ?? '';
    if (!digits)
      throw badSetting(
        `${label} holds the replacement ${quote(replacement)}; follow $ with a group's number, or write \\$.`,
      );
    // As many digits as still name a group. Kafka leaves a reference to no group as it is.
    let length = digits.length;
    while (length > 0 && Number(digits.slice(0, length)) > groupCount) length--;
    if (length === 0) return () => text;
    return (match) => (match.group(Number(digits.slice(0, length))) ?? '') + digits.slice(length);
  });
}

function ruleOf(label: string, patternText: string, replacement: string, letterCase: string): PrincipalRule {
  const pattern = compile(label, patternText);
  const pieces = piecesOf(label, replacement, pattern);
  return (subject) => {
    if (!pattern.matcher(subject).matches()) return undefined;
    // Kafka then replaces every match, and those need not be the one that covered the whole subject.
    const match = pattern.matcher(subject);
    let [name, end] = ['', 0];
    while (match.find()) {
      name += subject.slice(end, match.start()) + pieces.map((piece) => piece(match)).join('');
      end = match.end();
    }
    name += subject.slice(end);
    return letterCase === 'L' ? name.toLowerCase() : letterCase === 'U' ? name.toUpperCase() : name;
  };
}

export function parsePrincipalRules(label: string, text: string): PrincipalRule {
  const rules: PrincipalRule[] = [];
  for (let rest = text.trim(); rest !== '';) {
    const [whole, isDefault, pattern, replacement = '', letterCase = ''] = RULE.exec(rest) ?? [];
    if (whole === undefined)
      throw badSetting(
        `${label} holds ${quote(rest)}; write DEFAULT or RULE:pattern/replacement/, with L or U after it to change the case.`,
      );
    if (isDefault) rules.push((subject) => subject);
    else if (pattern !== undefined) rules.push(ruleOf(label, pattern, replacement, letterCase));
    rest = rest.slice(whole.length);
  }
  return (subject) => rules.reduce<string | undefined>((name, rule) => name ?? rule(subject), undefined);
}
