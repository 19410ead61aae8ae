/** Turns ajv's errors into the one problem that a user most likely has to mend. */
import type { ErrorObject } from 'ajv';
import { excerpt } from '../wording.ts';

export type Path = readonly (string | number)[];

export interface Problem {
  readonly keyword: string;
  /** Leads from the value that was checked to the part of it that is wrong. */
  readonly path: Path;
  /** A predicate whose subject is that part, such as `must be a string`. */
  readonly message: string;
}

/** Ajv collects the failures of subschemas among its own errors. */
export type Failure = ErrorObject | { readonly problem: Problem };

const MAX_REASONS = 3;
const MAX_REASON_LENGTH = 200;

/** Writes a path as JavaScript would, such as `items[0].sku`. */
export function printPath(path: Path): string {
  const steps = path.map((step, index) => {
    if (typeof step === 'number') return `[${step}]`;
    return /^[\w$-]{1,200}$/.test(step) ? `${index === 0 ? '' : '.'}${step}` : `[${excerpt(step)}]`;
  });
  return steps.join('');
}

function withArticle(type: string): string {
  return type === 'null' ? type : `${/^[aio]/.test(type) ? 'an' : 'a'} ${type}`;
}

/** Returns whether a branch of a union was plainly not the one that was meant: its type or its tag is another. */
function isOtherBranch({ keyword, path }: Problem): boolean {
  return (keyword === 'type' && path.length === 0) || (keyword === 'enum' && path.length <= 1);
}

export function unionProblem(keyword: string, branches: readonly Problem[]): Problem {
  const likely = branches.filter((problem) => !isOtherBranch(problem));
  if (likely.length === 1) return likely[0]!;
  const shown = (likely.length > 0 ? likely : branches).slice(0, MAX_REASONS + 1);
  const reasons = shown.map(({ path, message }, index) =>
    index === MAX_REASONS ? 'and so on' : `${printPath(path) || 'it'} ${message}`.slice(0, MAX_REASON_LENGTH),
  );
  return { keyword, path: [], message: `fits no branch of its ${keyword} (${reasons.join('; ')})` };
}

/** `failures` are those of one subschema. The last is of the keyword that failed, and the others are its causes. */
export function explain(failures: readonly Failure[]): Problem {
  const last = failures.at(-1)!;
  if ('problem' in last) return last.problem;
  const causes = failures.flatMap((failure) => ('problem' in failure ? failure.problem : []));
  const { keyword } = last;
  const params = last.params as Record<string, string | undefined>;
  const problem = (message: string, ...path: Path): Problem => ({ keyword, path, message });
  switch (keyword) {
    case 'type':
      return problem(`must be ${String(params.type).split(',').map(withArticle).join(' or ')}`);
    case 'required':
      return problem('is required, but missing', params.missingProperty!);
    case 'dependentRequired':
      return problem(
        `is required where ${excerpt(params.property!)} is present, but missing`,
        params.missingProperty!,
      );
    case 'additionalProperties':
    case 'unevaluatedProperties':
      return problem(
        'is not a property that the schema allows',
        params.additionalProperty ?? params.unevaluatedProperty!,
      );
    case 'propertyNames':
      return problem(`has a name that ${causes[0]?.message ?? 'is not allowed'}`, params.propertyName!);
    case 'pattern':
      return problem(`must match the pattern ${excerpt(params.pattern!)}`);
    case 'not':
      return problem('must not fit the schema under its "not"');
    case 'false schema':
      return problem('is not allowed');
    case 'if':
      return causes[0] ?? problem('is not allowed');
    case 'anyOf':
      return unionProblem(keyword, causes);
    default:
      return problem(last.message!.replace('NOT', 'not'));
  }
}
