/**
 * Parses `ssl.principal.mapping.rules` (KIP-371), as Kafka's `SslPrincipalMapper` does. The value is a list of
 * `DEFAULT` and `RULE:pattern/replacement/[L|U]` rules, and the first rule that matches is used.
 */
import type * as Re2 from 're2js';
import { requireAddon } from '../../host/addon.ts';
import { messageOf } from '../../host/errors.ts';
import { badSetting } from '../errors.ts';
import { escapeControls, quote } from '../../host/wording.ts';

/** Returns the user name for a certificate's subject, or undefined if the rule does not match. */
export type PrincipalRule = (subject: string) => string | undefined;

const RULE = /^\s*(?:(DEFAULT)|RULE:((?:\\.|[^\\/])*)\/((?:\\.|[^\\/])*)\/([LU]?))?\s*(?:,|$)/;
/** Matches one piece of a replacement: an escaped character, a group reference by name or number, or plain text. */
const PIECE = /\\(.)|\$\{(\w+)\}|\$(\d*)|[^\\$]+/gs;

type Piece = (match: Re2.Matcher) => string;

function compile(label: string, text: string): Re2.RE2JS {
  const refuse = (problem: string): never => {
    throw badSetting(
      `${label} holds the pattern ${quote(text)} (${escapeControls(problem)}); write it in the syntax that Java shares with RE2, without lookarounds or back references.`,
    );
  };
  // RE2 would read Java's nested and intersected character classes as plain characters.
  if (/\[[^\]]*(&&|\[)/.test(text.replace(/\\./g, ''))) refuse('a nested character class');
  try {
    return (requireAddon('re2js') as typeof Re2).RE2JS.compile(text);
  } catch (error) {
    return refuse(messageOf(error));
  }
}

function parseReplacement(label: string, replacement: string, pattern: Re2.RE2JS): Piece[] {
  const groupCount = pattern.groupCount();
  return [...replacement.matchAll(PIECE)].map(([text, escaped, name, digits]): Piece => {
    if (!text.startsWith('$')) return () => escaped ?? text;
    if (name !== undefined && Object.hasOwn(pattern.namedGroups(), name))
      return (match) => match.group(name) ?? '';
    if (!digits)
      throw badSetting(
        `${label} holds the replacement ${quote(replacement)}; follow $ with a group's number, or write \\$.`,
      );
    // Use the longest run of digits that names a group. Kafka leaves a reference to a missing group as plain text.
    let length = digits.length;
    while (length > 0 && Number(digits.slice(0, length)) > groupCount) length--;
    if (length === 0) return () => text;
    return (match) => (match.group(Number(digits.slice(0, length))) ?? '') + digits.slice(length);
  });
}

function buildRule(
  label: string,
  patternText: string,
  replacement: string,
  letterCase: string,
): PrincipalRule {
  const pattern = compile(label, patternText);
  const pieces = parseReplacement(label, replacement, pattern);
  return (subject) => {
    if (!pattern.matcher(subject).matches()) return undefined;
    // Kafka first checks that the pattern matches the whole subject, and then calls `replaceAll`. The matches that
    // `replaceAll` finds can be shorter than the whole subject.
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
    else if (pattern !== undefined) rules.push(buildRule(label, pattern, replacement, letterCase));
    rest = rest.slice(whole.length);
  }
  return (subject) => rules.reduce<string | undefined>((name, rule) => name ?? rule(subject), undefined);
}
