/**
 * Validates values with ajv.
 *
 * Ajv compiles one level of the schema at a time, when a value first reaches it, and every subschema is a call back into
 * this file. So a `$ref` means what it meant at registration, a large schema costs only what a value uses of it, and each
 * step is counted. The outcome for the target of a `$ref` is remembered, because unions that refer to each other would
 * otherwise check one part of the value an exponential number of times.
 */
import { Ajv2020, type ValidateFunction } from 'ajv/dist/2020.js';
import { callRef } from 'ajv/dist/vocabularies/core/ref.js';
import { ValueError } from '../../format.ts';
import type { Json, JsonObject } from '../../json/parse.ts';
import { Budget } from '../budget.ts';
import type { SchemaDocument, Subschema } from '../document.ts';
import { excerpt, unescapePointer } from '../wording.ts';
import { Pattern } from '../patterns/matcher.ts';
import { PatternError } from '../patterns/syntax.ts';
import { CHARACTERS_PER_STEP, type Check, exactChecks } from './exact-checks.ts';
import { type Data, Instance } from './instance.ts';
import { type AjvSchema, ajvKeywords } from './keywords.ts';
import { explain, type Failure, printPath, type Problem, unionProblem } from './problems.ts';

/** A validation may take this many steps, and STEPS_PER_BYTE more for each byte of the value. */
const BASE_STEPS = 1_000_000;
const STEPS_PER_BYTE = 4;
/** The most items of a tuple, patterns or dependencies in one place. Ajv takes quadratic time to compile them. */
const MAX_WIDTH = 500;

/** Which properties and items a subschema has looked at, for `unevaluatedProperties` and `unevaluatedItems`. */
interface Evaluated {
  readonly props?: true | object;
  readonly items?: true | number;
}

interface Outcome extends Evaluated {
  readonly problem?: Problem;
}

/** What ajv expects of the function that a `$ref` calls. */
interface Callee {
  (data: Data, context: { instancePath: string; parentData: Data }): boolean;
  errors?: Failure[];
  evaluated?: Evaluated;
}

interface Level {
  readonly validate: ValidateFunction;
  readonly checks: readonly Check[];
  /** The steps that the level's own keywords take. */
  readonly steps: number;
}

/** The state of one validation. */
interface Run {
  readonly instance: Instance;
  readonly budget: Budget;
  readonly outcomes: Map<JsonObject, Map<Data, Outcome>>;
  /** The path to the part of the value that is being checked. */
  readonly path: (string | number)[];
}

function sizeInSteps(data: Data): number {
  if (typeof data === 'string') return data.length / CHARACTERS_PER_STEP;
  if (typeof data !== 'object' || data === null) return 0;
  return (Array.isArray(data) ? data : Object.keys(data)).length / 4;
}

export function valueError({ path, message }: Omit<Problem, 'keyword'>): ValueError {
  return new ValueError(`${path.length === 0 ? 'The value' : `The field ${printPath(path)}`} ${message}.`);
}

export class Validator {
  readonly #document: SchemaDocument;
  readonly #levels = new Map<JsonObject, Level>();
  readonly #leaves = new Map<string, ValidateFunction>();
  readonly #ajv: Ajv2020;
  #run!: Run;

  constructor(document: SchemaDocument) {
    this.#document = document;
    const regExp = Object.assign((text: string) => this.#regExp(text), { code: 'pattern' });
    this.#ajv = new Ajv2020({
      strict: false,
      meta: false,
      validateSchema: false,
      logger: false,
      code: { regExp, optimize: false },
    });
    this.#ajv.addKeyword({
      keyword: 'call',
      code: (context) => callRef(context, context.gen.scopeValue('keyword', { ref: context.schema })),
    });
  }

  /** Throws ValueError if the value does not fit the schema, or if that cannot be decided within the limits. */
  validate(json: Json, sizeBytes: number): void {
    const steps = BASE_STEPS + STEPS_PER_BYTE * sizeBytes;
    const budget = new Budget(steps, () => this.#refusal(`that takes more than ${steps} steps`));
    const instance = new Instance(json);
    this.#run = { instance, budget, outcomes: new Map(), path: [] };
    try {
      const { problem } = this.#check({ json: this.#document.root, document: this.#document }, instance.data);
      if (problem) throw valueError(problem);
    } catch (error) {
      // The stack has overflowed.
      if (!(error instanceof RangeError)) throw error;
      throw this.#refusal("the schema's $refs lead in a circle, or nest too deeply");
    }
  }

  #refusal(reason: string): ValueError {
    return valueError({
      path: this.#run.path,
      message: `cannot be checked against the schema, because ${reason}`,
    });
  }

  #check({ json, document }: Subschema, data: Data): Outcome {
    if (json === false) return { problem: { keyword: 'false', path: [], message: 'is not allowed' } };
    if (!(json instanceof Map)) return {};
    const { validate, checks, steps } = this.#levels.get(json) ?? this.#compile(json, document);
    const { instance, budget } = this.#run;
    budget.spend(steps + sizeInSteps(data));
    if (!validate(data)) return { problem: explain(validate.errors!) };
    for (const check of checks) {
      const problem = check(data, instance, budget);
      if (problem) return { problem };
    }
    return { props: validate.evaluated?.props, items: validate.evaluated?.items };
  }

  #checkOnce(target: Subschema, data: Data): Outcome {
    const { outcomes, budget } = this.#run;
    if (!(target.json instanceof Map)) return this.#check(target, data);
    if (!outcomes.has(target.json)) outcomes.set(target.json, new Map());
    const known = outcomes.get(target.json)!;
    const outcome = known.get(data) ?? this.#check(target, data);
    budget.spend(1);
    known.set(data, outcome);
    return outcome;
  }

  #compile(json: JsonObject, document: SchemaDocument): Level {
    const { draft } = document;
    const targets = this.#targets(json, document);
    // Before draft 2019-09, the keywords beside a `$ref` have no meaning.
    const own: JsonObject = targets.length > 0 && draft < 2019 ? new Map() : json;
    let hasCalls = false;
    const schema = ajvKeywords(own, draft, (child) => {
      if (typeof child === 'boolean') return child;
      hasCalls = true;
      return this.#call((data) => this.#check({ json: child, document }, data));
    });
    const calls = targets.map((target) => this.#call((data) => this.#checkOnce(target, data)));
    const branches = own.get('oneOf');
    if (Array.isArray(branches)) calls.push(this.#call((data) => this.#checkOneOf(branches, document, data)));
    // Ajv's code for `patternProperties` adds to the properties that subschemas have evaluated, and fails if none has.
    if (schema.patternProperties) calls.push(this.#call(() => ({ props: {} })));
    if (calls.length > 0) schema.allOf = [...calls, ...((schema.allOf ?? []) as AjvSchema[])];

    let steps = 1;
    for (const [keyword, member] of Object.entries(schema)) {
      const width = typeof member === 'object' ? Object.keys(member!).length : 0;
      if (width > MAX_WIDTH && keyword !== 'properties' && keyword !== 'required') {
        throw this.#refusal(`its ${keyword} has more than ${MAX_WIDTH} entries`);
      }
      steps += width / 20;
    }
    // Most levels have no subschemas, and many of those are alike.
    const key = hasCalls || calls.length > 0 ? undefined : JSON.stringify(schema);
    const validate = (key !== undefined && this.#leaves.get(key)) || this.#ajv.compile(schema);
    if (key !== undefined) this.#leaves.set(key, validate);
    const level = { validate, checks: exactChecks(own, draft), steps };
    this.#levels.set(json, level);
    return level;
  }

  /** Ajv's code for `oneOf` nests one level deeper for each branch, and a list of codes can have thousands. */
  #checkOneOf(branches: Json[], document: SchemaDocument, data: Data): Outcome {
    this.#run.budget.spend(branches.length / 20);
    const outcomes = branches.map((json) => this.#check({ json, document }, data));
    const passed = [...outcomes.keys()].filter((index) => !outcomes[index]!.problem);
    if (passed.length === 1) return outcomes[passed[0]!]!;
    if (passed.length === 0)
      return {
        problem: unionProblem(
          'oneOf',
          outcomes.map(({ problem }) => problem!),
        ),
      };
    const message = `must fit only one branch of its oneOf, but fits ${passed[0]} and ${passed[1]}`;
    return { problem: { keyword: 'oneOf', path: [], message } };
  }

  #targets(json: JsonObject, document: SchemaDocument): Subschema[] {
    const keywords = document.draft >= 2019 ? ['$ref', '$dynamicRef', '$recursiveRef'] : ['$ref'];
    return keywords.flatMap((keyword) => {
      const ref = json.get(keyword);
      if (typeof ref !== 'string') return [];
      const target = document.resolve(json, ref);
      return keyword === '$ref' ? target : (this.#document.overriding(target) ?? target);
    });
  }

  #call(check: (data: Data) => Outcome): AjvSchema {
    // A level is validated as a root, so ajv's path has one step at most.
    const callee: Callee = (data, { instancePath, parentData }) => {
      const { path } = this.#run;
      const name = instancePath === '' ? undefined : unescapePointer(instancePath.slice(1));
      const step = Array.isArray(parentData) && name !== undefined ? Number(name) : name;
      if (step !== undefined) path.push(step);
      const { problem, props, items } = check(data);
      if (step !== undefined) path.pop();
      // Ajv adds to the array and to `props`, so both are new.
      if (problem)
        callee.errors = [
          { problem: step === undefined ? problem : { ...problem, path: [step, ...problem.path] } },
        ];
      else
        callee.evaluated = {
          props: typeof props === 'object' && step === undefined ? { ...props } : props,
          items,
        };
      return problem === undefined;
    };
    return { call: callee };
  }

  #regExp(text: string): { test(string: string): boolean; toString(): string } {
    const pattern = new Pattern(text);
    const test = (string: string): boolean => {
      try {
        return pattern.test(string, this.#run.budget);
      } catch (error) {
        if (!(error instanceof PatternError)) throw error;
        throw this.#refusal(
          `the pattern ${excerpt(text)} cannot be matched in linear time: ${error.message}`,
        );
      }
    };
    // Ajv shares the patterns whose `toString` is the same.
    return { test, toString: () => text };
  }
}
