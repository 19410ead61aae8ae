/**
 * Configs and modes. Each is set for a scope: a subject, a context, or all contexts. The nearest scope that has one
 * applies, and it applies alone: a subject's config takes no member from its context's.
 */
import { quote } from '../host/wording.ts';
import { COMPATIBILITY_LEVELS } from '../schemas/levels.ts';
import { RegistryError } from './errors.ts';
import type { Fields } from './fields.ts';
import { type Config, type Mode, MODES, readConfig } from './records.ts';
import type { RegistryState } from './state.ts';
import type { Decision } from './store.ts';
import { ALL_CONTEXTS_SCOPE, checkScope, contextOf, qualify, splitSubject } from './subject-names.ts';

const DEFAULT_MODE = 'READWRITE';
const POLICIES = ['STRICT', 'LENIENT'];

export type EffectiveConfig = Config & {
  readonly compatibilityLevel: NonNullable<Config['compatibilityLevel']>;
};

function nearest<T>(settings: ReadonlyMap<string, T>, scope: string): T | undefined {
  return (
    settings.get(scope) ?? settings.get(qualify(contextOf(scope), '')) ?? settings.get(ALL_CONTEXTS_SCOPE)
  );
}

const withLevel = (state: RegistryState, config: Config = {}): EffectiveConfig => ({
  ...config,
  compatibilityLevel: config.compatibilityLevel ?? state.defaultLevel,
});

export const effectiveConfig = (state: RegistryState, scope: string): EffectiveConfig =>
  withLevel(state, nearest(state.configs, scope));

export const effectiveMode = (state: RegistryState, scope: string): Mode =>
  nearest(state.modes, scope) ?? DEFAULT_MODE;

/** These scopes always have a config and a mode of their own. */
const isTopScope = (scope: string): boolean => scope === '' || scope === ALL_CONTEXTS_SCOPE;

export function ownConfig(state: RegistryState, scope: string): EffectiveConfig | undefined {
  return isTopScope(scope) || state.configs.has(scope)
    ? withLevel(state, state.configs.get(scope))
    : undefined;
}

export function ownMode(state: RegistryState, scope: string): Mode | undefined {
  return state.modes.get(scope) ?? (isTopScope(scope) ? DEFAULT_MODE : undefined);
}

export function describeScope(scope: string): string {
  if (scope === '') return 'The default context';
  return `The ${splitSubject(scope).name === '' ? 'context' : 'subject'} ${quote(scope)}`;
}

export function checkWritable(state: RegistryState, scope: string): void {
  const mode = effectiveMode(state, scope);
  if (mode.startsWith('READONLY'))
    throw new RegistryError(
      'OPERATION_NOT_PERMITTED',
      `${describeScope(scope)} is in the mode ${mode}; set its mode to READWRITE first.`,
    );
}

/** Letter case does not matter in the names of levels and modes. */
function readName<T extends string>(
  names: readonly T[],
  given: string,
  what: string,
  code: 'INVALID_COMPATIBILITY_LEVEL' | 'INVALID_MODE',
): T {
  const name = names.find((each) => each === given.toUpperCase());
  if (name) return name;
  throw new RegistryError(code, `There is no ${what} ${quote(given)}; use one of ${names.join(', ')}.`);
}

export const readLevel = (given: string): EffectiveConfig['compatibilityLevel'] =>
  readName(COMPATIBILITY_LEVELS, given, 'compatibility level', 'INVALID_COMPATIBILITY_LEVEL');

export const readMode = (given: string): Mode => readName(MODES, given, 'mode', 'INVALID_MODE');

/** Merges `changes`, which has the members of a Config, into the scope's own. A null removes its member. Throws FieldError. */
export function decideConfig(state: RegistryState, scope: string, changes: Fields): Decision<Config> {
  checkScope(scope);
  const merged = readConfig({ ...state.configs.get(scope), ...changes });
  checkWritable(state, scope);
  const policy = merged.compatibilityPolicy?.toUpperCase();
  const compatibilityPolicy = POLICIES.find((each) => each === policy);
  const value = { ...merged, alias: merged.alias || undefined, compatibilityPolicy };
  return { records: [{ kind: 'CONFIG', subject: scope, value }], reply: { ...merged, compatibilityPolicy } };
}

function nothingToDelete(scope: string, what: string): RegistryError {
  return new RegistryError(
    'SUBJECT_NOT_FOUND',
    `${describeScope(scope)} has no ${what} of its own to delete.`,
  );
}

export function decideConfigDeletion(state: RegistryState, scope: string): Decision<Config> {
  const reply = ownConfig(state, scope);
  if (!reply) throw nothingToDelete(scope, 'config');
  checkWritable(state, scope);
  return { records: [{ kind: 'CONFIG', subject: scope, value: null }], reply };
}

/** With `isRecursive`, the modes of a context's subjects are deleted too. */
export function decideModeDeletion(
  state: RegistryState,
  scope: string,
  isRecursive: boolean,
): Decision<Mode> {
  const reply = ownMode(state, scope);
  if (!reply) throw nothingToDelete(scope, 'mode');
  const isInside = (each: string): boolean => each !== scope && qualify(contextOf(each), '') === scope;
  const scopes = [scope, ...(isRecursive ? [...state.modes.keys()].filter(isInside).sort() : [])];
  return { records: scopes.map((subject) => ({ kind: 'MODE', subject, value: null })), reply };
}
