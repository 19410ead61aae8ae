/** One group: why it is where it is, and what can be done about it. */
import './groups.css';
import { ScrollText } from 'lucide-preact';
import type { JSX } from 'preact';
import { Link } from 'wouter-preact';
import { currentData, useApi } from '../../api/queries.ts';
import type { AwaitedMember, FetchPosition, GroupDetails } from '../../api/types.ts';
import { requestsUrl } from '../../links.ts';
import { formatCount, plural, visible } from '../../ui/format.ts';
import { Card, Page, Stats } from '../../ui/page.tsx';
import { Loaded, Notice } from '../../ui/states.tsx';
import { ClientLink } from '../../ui/text.tsx';
import { Findings, useFindings } from '../home/findings.tsx';
import { rateOf, showRate, sum, useFlow } from '../home/flow.ts';
import { GroupActions } from './actions.tsx';
import { LagCard } from './lag-chart.tsx';
import { ShareCards } from './share.tsx';
import { GroupState } from './state.tsx';
import { TopologyCard } from './streams.tsx';
import { keyOf, MembersCard, PartitionsCard } from './tables.tsx';
import { RebalancesCard } from './timeline.tsx';

/** A fetch position has no change event. */
const POSITIONS_MS = 1000;
const MAX_AWAITED = 5;

const STEPS: Record<AwaitedMember['step'], string> = {
  join: 'to join again',
  sync: 'to send the assignment, as the leader',
  revoke: 'to give up partitions',
  heartbeat: 'to take its assignment with a heartbeat',
};

function Awaited({ members }: { members: AwaitedMember[] }): JSX.Element {
  // The members without a connection come first, because they hold a rebalance up for longest.
  const sorted = members.toSorted((a, b) => Number(a.isConnected) - Number(b.isConnected));
  return (
    <Notice tone="warn">
      {sorted.slice(0, MAX_AWAITED).map(({ memberId, clientId, step, isConnected }) => (
        <p key={memberId}>
          The rebalance waits for <ClientLink clientId={clientId} /> {STEPS[step]}.
          {!isConnected && ' That member has lost its connection. If its process has ended, evict it.'}
        </p>
      ))}
      {members.length > MAX_AWAITED && <p>It waits for {formatCount(members.length)} members in all.</p>}
    </Notice>
  );
}

/** Explains why a group gets nothing from a topic that has records. It ends when the group commits its first record. */
function SkippedStart({
  details,
  positions,
}: {
  details: GroupDetails;
  positions: FetchPosition[];
}): JSX.Element | null {
  const firstOffsets = new Map(positions.map((each) => [keyOf(each), each.firstFetchOffset]));
  const [first, ...others] = details.partitions.filter((each) => {
    const offset = firstOffsets.get(keyOf(each)) ?? 0;
    return offset > (each.start ?? Infinity) && (each.committed ?? offset) === offset;
  });
  if (!first) return null;
  return (
    <Notice tone="info">
      The group had no committed offset in {first.topic}-{first.partition}, and began to read at offset{' '}
      {formatCount(firstOffsets.get(keyOf(first)))}. It does not get the earlier records
      {first.committed === null && ', although the lag counts them'}.
      {others.length > 0 && ` It also began after the start of ${plural(others.length, 'other partition')}.`}{' '}
      To read them, stop its consumers and reset its offsets. A new group reads them with{' '}
      <code>auto.offset.reset=earliest</code>, or <code>fromBeginning</code> in kafkajs.
    </Notice>
  );
}

function GroupView({ details }: { details: GroupDetails }): JSX.Element {
  const { group, type, lag, members, coordinator, problem, share, streams } = details;
  const activity = useApi(
    'GET /api/group-activity',
    { group },
    { refreshOn: ['groups'], everyMs: POSITIONS_MS },
  );
  const findings = useFindings()?.filter((finding) => finding.group === group);
  const positions = currentData(activity)?.positions ?? [];
  const { data: flow } = useFlow();
  const reads = flow?.groups.find((each) => each.group === group)?.topics;
  return (
    <>
      {problem !== null && <Notice tone="warn">{problem}</Notice>}
      {streams?.notReady && findings?.every(({ code }) => code !== 'streams-not-ready') && (
        <Notice tone="warn">{visible(streams.notReady)}</Notice>
      )}
      {!!activity.data?.awaited.length && <Awaited members={activity.data.awaited} />}
      <Findings findings={findings} />
      {findings?.every(({ code }) => code !== 'group-started-late') && (
        <SkippedStart details={details} positions={positions} />
      )}
      <Stats
        items={[
          ['Lag', formatCount(lag)],
          ['Records read', showRate(reads ? rateOf(flow, sum(reads.map(({ records }) => records))) : null)],
          ['Members', formatCount(members.length)],
          ['Protocol', type],
          ['Coordinator', `node ${coordinator}`],
        ]}
      />
      <div class="columns group-history">
        <LagCard group={group} />
        <RebalancesCard query={activity} />
      </div>
      <MembersCard details={details} awaited={activity.data?.awaited ?? []} />
      {streams && <TopologyCard topology={streams.topology} />}
      {share ? (
        <ShareCards details={details} settings={share} />
      ) : (
        <PartitionsCard details={details} positions={positions} />
      )}
    </>
  );
}

export function GroupPage({ group }: { group: string }): JSX.Element {
  const query = useApi('GET /api/groups/describe', { group }, { refreshOn: ['groups', 'topics', 'nodes'] });
  const details = currentData(query);
  return (
    <Page
      title={group}
      parent={{ label: 'Groups', href: '/groups' }}
      status={details && <GroupState state={details.state} />}
      actions={
        details && (
          <>
            <Link href={requestsUrl({ group })} class="button" data-variant="quiet">
              <ScrollText />
              Requests
            </Link>
            <GroupActions details={details} />
          </>
        )
      }
    >
      {details ? (
        <GroupView details={details} />
      ) : (
        <Card>
          <Loaded query={query}>{() => null}</Loaded>
        </Card>
      )}
    </Page>
  );
}
