/** Compares what a broker answered in one scenario with Kafka's recorded answers. No difference is excused. */
import { AssertionError } from 'node:assert';
import { isContainer, leaves } from '../harness/compare.ts';
import type { Outcome } from '../harness/scenario.ts';
import { advertises, NotAdvertisedError, rangeOf, type Target } from '../harness/target.ts';
import { type Entry, UNANSWERED } from '../harness/transcript.ts';
import { TimeoutError } from '../harness/wait.ts';
import { unsharedFields } from './alike-versions.ts';
import { type Answer, asJson } from './recording.ts';

export type Mark = 'same' | 'differs' | 'not advertised' | 'could not run';

export interface FieldDifference {
  readonly api: string;
  /** The version is null for bytes that belong to no API, and for a value that a scenario derived. */
  readonly version: number | null;
  /** The response's id in the scenario: the version of the loop, the connection, and the position on it. */
  readonly response: string;
  readonly field: string;
  /** A value is undefined if that response has no such item. */
  readonly expected: unknown;
  readonly got: unknown;
}

export interface Result {
  readonly name: string;
  readonly status: Mark | 'skipped';
  /** Why the scenario was skipped, or ended early. */
  readonly reason?: string | undefined;
  /** The APIs and versions that the scenario uses and the broker lacks. */
  readonly notAdvertised: readonly string[];
  /** The differences, in the order in which their requests were sent. */
  readonly differences: readonly FieldDifference[];
  /** A mark for each of Kafka's recorded responses. */
  readonly responses: readonly { readonly api: string; readonly mark: Mark }[];
  readonly entries: readonly Entry[];
}

/** The names under which the entries that belong to no API are scored. */
const ROWS: Readonly<Record<string, string>> = { bytes: '(raw bytes)', note: '(other checks)' };

/**
 * The list of APIs is scored as "not advertised" where a scenario meets it. Whether `kraft.version` is on depends on how
 * a cluster's controllers were formatted.
 */
const NOT_COMPARED = /^ApiVersions (apiKeys\[|finalizedFeatures\[kraft\.version\])/;

/** The APIs that change no topic, group or transaction. */
const READS = /^(ApiVersions|Metadata|Fetch|Offset(Fetch|ForLeaderEpoch)|FindCoordinator|List)|Describe/;

const ASSERTION: Answer = { id: 'an assertion', api: 'note', version: -1, reply: null };

function rowOf({ api }: Answer): string {
  return ROWS[api] ?? api;
}

function errorCodesIn(value: unknown): unknown[] {
  if (!isContainer(value))
    return typeof value === 'string' && /^(closed|unanswered|malformed)/.test(value) ? [value] : [];
  return Object.entries(value).flatMap(([key, inner]) =>
    key === 'errorCode' ? [inner] : errorCodesIn(inner),
  );
}

function differencesIn(answer: Answer, expected: unknown, got: unknown, root = ''): FieldDifference[] {
  const version = answer.version < 0 ? null : answer.version;
  return [...leaves(expected, got, root)]
    .filter(({ path }) => !NOT_COMPARED.test(`${answer.api} ${path}`))
    .map(({ path, kafka, other }) => ({
      api: rowOf(answer),
      version,
      response: answer.id,
      field: path || '(the response)',
      expected: kafka,
      got: other,
    }));
}

function missingFor({ api, apiKey: key, version }: Answer, { apis }: Target): string | undefined {
  if (key === undefined || advertises(apis, { key }, version)) return undefined;
  return rangeOf(apis, { key }) ? `${api} v${version}` : api;
}

/** Returns the result of a scenario that has the marks in `marks`, by response id, and none for the other responses. */
export function resultOf(
  name: string,
  answers: readonly Answer[],
  target: Target,
  fields: Pick<Result, 'status' | 'reason'> & Partial<Result>,
  marks: ReadonlyMap<string, Mark> = new Map(),
): Result {
  const unreached = fields.status === 'not advertised' ? 'not advertised' : 'could not run';
  const responses = (fields.status === 'skipped' ? [] : answers).map((answer) => ({
    api: rowOf(answer),
    mark:
      marks.get(answer.id) ??
      (missingFor(answer, target) || fields.status === 'same' ? 'not advertised' : unreached),
  }));
  const missing = [
    ...answers.flatMap((answer) => missingFor(answer, target) ?? []),
    ...(fields.notAdvertised ?? []),
  ];
  return { name, differences: [], entries: [], responses, ...fields, notAdvertised: [...new Set(missing)] };
}

function isInScope({ scope }: Entry, outer: string): boolean {
  return outer === '' || `${scope} `.startsWith(`${outer} `);
}

/**
 * Returns whether a scenario may go on after a failed assertion. It may if the broker's state should still be the
 * recorded one: the latest difference is in a read or in a refusal, and every request that changes something was
 * accepted or refused as on Kafka. Otherwise the later responses would be blamed for this one.
 */
export function mayGoOn(answers: readonly Answer[], entries: readonly Entry[]): boolean {
  const last = entries.at(-1);
  let isHarmless = false;
  for (const entry of entries.filter(({ scope, reply }) => reply !== UNANSWERED && isInScope(last!, scope))) {
    const answer = answers.find(({ id }) => id === entry.id);
    if (answer?.api !== entry.api) return false;
    const got = asJson(entry.reply);
    if (differencesIn(entry, answer.reply, got).length === 0) continue;
    const [expected, refusals] = [answer.reply, got].map((reply) => errorCodesIn(reply).map(Boolean));
    const isRead = READS.test(entry.api);
    if (!isRead && String(expected) !== String(refusals)) return false;
    isHarmless = isRead || refusals!.includes(true);
  }
  return isHarmless;
}

/**
 * `standIns` lists the versions for which the router sent another. When a scenario runs out of time, a request that had
 * waited for `patienceMs` differs. A later one does not, because the broker may only be slow.
 */
export function judge(
  name: string,
  answers: readonly Answer[],
  target: Target,
  { entries, failure }: Outcome,
  standIns: readonly string[],
  patienceMs: number,
): Result {
  const recorded = new Map(answers.map((answer) => [answer.id, answer]));
  const marks = new Map<string, Mark>();
  const differences: FieldDifference[] = [];
  /** In these scopes the broker's state may no longer be the recorded one, so later responses prove nothing. */
  const astray: string[] = [];
  let hasStandIn = standIns.length > 0;

  for (const entry of entries) {
    if (astray.some((scope) => isInScope(entry, scope))) continue;
    const answer = recorded.get(entry.id);
    const got = asJson(entry.reply);
    // The router cannot see which API a frame belongs to that a scenario has built by hand.
    const isUnadvertised = missingFor(entry, target) !== undefined;
    hasStandIn ||= isUnadvertised;
    if (answer?.api !== entry.api || isUnadvertised) {
      astray.push(entry.scope);
      continue;
    }
    hasStandIn ||= answer.version !== entry.version;
    const unshared = unsharedFields(answer, { ...entry, reply: got });
    const isOverdue = failure instanceof TimeoutError && failure.atMs - entry.sentAtMs >= patienceMs;
    if (!unshared) {
      if (String(errorCodesIn(answer.reply)) !== String(errorCodesIn(got))) astray.push(entry.scope);
    } else if (got !== UNANSWERED || answer.reply === UNANSWERED || isOverdue) {
      const found = differencesIn(entry, answer.reply, got).filter(
        ({ field }) => !field.split(/[.[]/).some((step) => unshared.includes(step)),
      );
      // A note may be derived from the response of a stand-in.
      if (found.length > 0 && hasStandIn && entry.api === 'note') continue;
      marks.set(entry.id, found.length > 0 ? 'differs' : 'same');
      for (const difference of found) differences.push(difference);
    }
  }

  // An assertion also checks what no single response shows, such as that a request was still waiting. One that fails
  // before any response was compared belongs to the set-up.
  const isAssertion =
    differences.length === 0 && failure instanceof AssertionError && !hasStandIn && marks.size > 0;
  if (isAssertion) {
    const [found] = differencesIn(ASSERTION, asJson(failure.expected), asJson(failure.actual), 'assertion');
    differences.push(found ?? differencesIn(ASSERTION, 'holds', 'fails', 'assertion')[0]!);
    marks.set(ASSERTION.id, 'differs');
  }

  const isCutShort = failure !== undefined || astray.length > 0;
  let status: Mark = marks.size > 0 ? 'same' : 'not advertised';
  if (isCutShort)
    status = failure instanceof NotAdvertisedError || hasStandIn ? 'not advertised' : 'could not run';
  if (differences.length > 0) status = 'differs';
  const notAdvertised = [...standIns, ...(failure instanceof NotAdvertisedError ? [failure.missing] : [])];
  const problem =
    failure?.message ?? (isCutShort ? 'The scenario made other requests than it did on Kafka' : undefined);
  const advice = failure instanceof TimeoutError ? '; if the broker is only slow, raise --timeout' : '';
  const reason = status === 'not advertised' || !problem ? undefined : problem + advice;
  return resultOf(
    name,
    isAssertion ? [...answers, ASSERTION] : answers,
    target,
    { status, reason, notAdvertised, differences, entries },
    marks,
  );
}
