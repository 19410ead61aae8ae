/**
 * A subject outside the default context is written `:.context:name`. Each context counts its own ids. `:.context:` alone
 * stands for the context in `/config` and `/mode`, and the empty string for the default context.
 */
import { quote } from '../host/wording.ts';
import { RegistryError } from './errors.ts';

export const DEFAULT_CONTEXT = '.';
/** The config and the mode of this pseudo-context apply to every context that has none of its own. */
export const ALL_CONTEXTS_SCOPE = ':.__GLOBAL:';
/** A subject prefix that begins with this matches in every context. */
export const ANY_CONTEXT_PREFIX = ':*:';

const RESERVED_NAMES = ['__GLOBAL', '__EMPTY'];

/** Splits a subject into its context, such as `.staging`, and its name there. */
export function splitSubject(subject: string): { context: string; name: string } {
  if (!subject.startsWith(':.')) return { context: DEFAULT_CONTEXT, name: subject };
  const end = subject.indexOf(':', 2);
  return end < 0
    ? { context: subject.slice(1), name: '' }
    : { context: subject.slice(1, end), name: subject.slice(end + 1) };
}

export const contextOf = (subject: string): string => splitSubject(subject).context;

export const qualify = (context: string, name: string): string =>
  context === DEFAULT_CONTEXT ? name : `:${context}:${name}`;

/** Returns the subject as it is stored. A subject that names no context, or the default one, is put into `context`. */
export function canonicalSubject(subject: string, context = DEFAULT_CONTEXT): string {
  const { context: own, name } = splitSubject(subject);
  return qualify(own === DEFAULT_CONTEXT ? context : own, name);
}

/** Throws unless a config or a mode may be stored under this subject or context. */
export function checkScope(subject: string): void {
  const { context, name } = splitSubject(subject);
  const problem = /\p{Cc}/u.test(subject)
    ? 'has a control character; remove it'
    : !subject.isWellFormed()
      ? 'has half of a surrogate pair; send valid Unicode'
      : subject.startsWith(ANY_CONTEXT_PREFIX)
        ? `begins with ${ANY_CONTEXT_PREFIX}, which is only for searches; name one context`
        : RESERVED_NAMES.includes(name) || (name !== '' && qualify(context, '') === ALL_CONTEXTS_SCOPE)
          ? 'has a reserved name; choose another'
          : undefined;
  if (problem) throw new RegistryError('INVALID_SUBJECT', `The subject ${quote(subject)} ${problem}.`);
}

/** Throws unless a schema may be stored under this subject. */
export function checkSubject(subject: string): void {
  checkScope(subject);
  if (subject === '' || subject === ALL_CONTEXTS_SCOPE)
    throw new RegistryError('INVALID_SUBJECT', 'The subject has no name; give it one, such as orders-value.');
}

/** Reads the name of a context, which may be written as `staging`, `.staging` or `:.staging:`. */
export function contextNamed(text: string): string {
  const context = `.${text.replace(/^:?\.?|:$/g, '')}`;
  if (!context.includes(':')) return context;
  throw new RegistryError(
    'INVALID_SUBJECT',
    `The context ${quote(text)} has a colon in its name; remove it.`,
  );
}
