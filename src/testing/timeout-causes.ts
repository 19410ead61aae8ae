/** What the activity and the findings add to the message of a wait that has timed out. */
import type { Activity } from '../activity/activity.ts';
import { misspellingsAmong } from '../admin/misspelling.ts';
import { quoteIfNeeded } from '../admin/names.ts';
import type { View } from '../cluster/view.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';
import type { OffsetBaseline } from './offset-baseline.ts';
import { mismatchWords } from './topic-mismatch.ts';
import type { Finding } from './types.ts';
import { firstFew } from './waits.ts';

export interface CauseSources {
  readonly activity: Activity;
  readonly baseline: OffsetBaseline;
  readonly findings: () => Promise<Finding[]>;
}

/** What a wait is for. */
export type Awaited = { readonly topic: string } | { readonly group: string };

/** The findings that can stop any app, so that they may explain a wait for any topic or group. */
const STOPS_A_CLIENT: ReadonlySet<string> = new Set([
  'login-refused',
  'unreachable-address',
  'not-authorized',
  'write-refused',
]);

/** The findings that can keep an app from its input, so that it writes no output. */
const STOPS_INPUT: ReadonlySet<string> = new Set([
  'near-named-topic',
  'open-transaction',
  'member-refused',
  'streams-not-ready',
  'different-subscriptions',
  'slow-consumer',
  'rebalance-loop',
  'undecodable-record',
]);

const withoutFullStop = (sentence: string): string => sentence.replace(/\.$/, '');

/** Returns the findings that may explain the timeout: first those about what is awaited, and the newest first. */
function relevantFindings(awaited: Awaited, findings: Finding[], said: string): Finding[] {
  const isAbout = ({ topics, group }: Finding): boolean =>
    'topic' in awaited ? topics.includes(awaited.topic) : group === awaited.group;
  const isRelevant = (finding: Finding): boolean => {
    const { code, topics } = finding;
    const isInLoop = ({ code: other, group }: Finding): boolean =>
      other === 'rebalance-loop' && group === finding.group;
    // The finding about the loop has the same evidence and the same fix.
    if (code === 'slow-consumer' && findings.some(isInLoop)) return false;
    // The wait's own clauses tell of a late start and of a group that is not ready, and may have told of a misspelt topic.
    if (
      code === 'group-started-late' ||
      (code === 'streams-not-ready' && !('topic' in awaited)) ||
      (code === 'near-named-topic' && said.includes(mismatchWords(topics[0]!, topics[1]!)))
    )
      return false;
    return STOPS_A_CLIENT.has(code) || ('topic' in awaited ? STOPS_INPUT.has(code) : isAbout(finding));
  };
  const relevant = findings.filter(isRelevant).reverse();
  return [...relevant.filter(isAbout), ...relevant.filter((each) => !isAbout(each))];
}

/** Yields the topics with nearly the awaited name that have been written to. Only the wait knows which name is right. */
function* misdirectedWrites(
  name: string,
  view: View,
  { activity, baseline }: CauseSources,
): Generator<string> {
  for (const near of misspellingsAmong([...view.image.topics()].map((topic) => topic.name))(name)) {
    const topic = view.image.topic(near)!;
    const written = view
      .leaderReplicas(topic)
      .find((each) => each.log.endOffset > baseline.startOffset(topic, each));
    if (!written) continue;
    const { clientId } = activity.writerOf(near, written.index, written.log.endOffset - 1, view) ?? {};
    const action = clientId ? `client ${quoteIfNeeded(clientId)} wrote` : 'records were written';
    yield `${action} to ${near}, whose name is nearly the same as ${name}`;
  }
}

/** Yields the errors that are no findings, because healthy apps get them too: a missing topic, or a fenced producer. */
function* suspectErrors(awaited: Awaited, view: View, { activity }: CauseSources): Generator<string> {
  for (const entry of activity.entries({ errorsOnly: true }).reverse()) {
    const { api, error, topics, isInjected, message } = entry;
    const isMissing = (name: string): boolean => !isInternalTopic(name) && !view.image.topic(name);
    const lacksTopic =
      api === 'Metadata' && topics.some(isMissing) && !error!.endsWith('AUTHORIZATION_FAILED');
    const isFenced = 'topic' in awaited && /^(PRODUCER_FENCED|INVALID_PRODUCER_EPOCH)$/.test(error!);
    if (!isInjected && (lacksTopic || isFenced))
      yield withoutFullStop(message).replace(/^./, (letter) => letter.toLowerCase());
  }
}

/** Yields the clients that may be lost. They are no findings, because a tool that watches a topic asks in the same way. */
function* repeatedQuestions({ activity }: CauseSources): Generator<string> {
  for (const { client, topic, count, address, mayBeAdmin } of activity.clues.referrals.lostClients())
    if (mayBeAdmin)
      yield `client ${quoteIfNeeded(client.clientId ?? '')} asked ${count} times for the leader of ${topic}, and never came to ${address}; check that it can reach that advertised address`;
}

/** Returns `said`, which has the wait's own clauses, followed by the causes that the broker has seen. */
export async function withCauses(
  said: string,
  awaited: Awaited,
  currentView: () => View | undefined,
  sources: CauseSources,
): Promise<string> {
  const findings = relevantFindings(awaited, await sources.findings(), said);
  const view = currentView();
  if (!view) return said;
  const { activity } = sources;
  const isTopicExplained =
    !('topic' in awaited) ||
    findings.some(({ code, topics }) => code === 'near-named-topic' && topics.includes(awaited.topic));
  const causes = firstFew([
    ...(isTopicExplained ? [] : misdirectedWrites(awaited.topic, view, sources)),
    ...findings.map(({ code, message }) => `finding ${code}: ${withoutFullStop(message)}`),
    ...repeatedQuestions(sources),
    ...firstFew(suspectErrors(awaited, view, sources)),
  ]);
  // The kit's share consumer has no connection, but a group that it has joined is not waiting for a client.
  const hasMembers =
    'group' in awaited &&
    (view.stateMachineFor(awaited.group)?.get(awaited.group)?.state ?? 'Empty') !== 'Empty';
  if (activity.connections().length === 0 && !hasMembers) causes.push('no client has connected');
  return [said, ...causes].join('; ');
}
