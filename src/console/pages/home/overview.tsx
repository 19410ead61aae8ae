/** The console's first page: the findings, the totals and the live map. An empty broker shows how to connect. */
import { CircleCheck, Plug, SearchX, WandSparkles } from 'lucide-preact';
import type { JSX } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { currentData, useBrokerQuery } from '../../api/queries.ts';
import type { Finding, Flow } from '../../api/types.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { FilterInput, matchesFilter } from '../../ui/form.tsx';
import { formatCount, plural } from '../../ui/format.ts';
import { Card, Page, Stats } from '../../ui/page.tsx';
import { Badge, Empty, Loaded } from '../../ui/states.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { Connect } from './connect.tsx';
import { Findings, useFindings } from './findings.tsx';
import { rateOf, showRate, sum, useFlow } from './flow.ts';
import { buildGraph, type Graph, groupId, type MapNode, topicId } from './graph.ts';
import { columnOf, layOut, type Rows } from './layout.ts';
import { FlowMap } from './map.tsx';

const NOUNS = ['producer', 'topic', 'consumer'];

const nodesIn = ({ nodes }: Graph, column: number): MapNode[] =>
  [...nodes.values()].filter((node) => columnOf(node) === column);

function Totals({ flow, graph }: { flow: Flow; graph: Graph }): JSX.Element {
  const rateIn = (column: number): string =>
    showRate(rateOf(flow, sum(nodesIn(graph, column).map(({ records }) => records))));
  const lags = flow.groups.map(({ lag }) => lag);
  return (
    <Stats
      items={[
        ['Records written', rateIn(1)],
        ['Records read', rateIn(2)],
        ['Total lag', formatCount(lags.every((lag) => lag !== null) ? sum(lags) : null)],
        ['Topics', formatCount(flow.topics.length)],
        ['Groups', formatCount(flow.groups.length)],
      ]}
    />
  );
}

function MapCard({ flow, graph, findings }: { flow: Flow; graph: Graph; findings: Finding[] }): JSX.Element {
  const [filter, setFilter] = useUrlState('filter');
  const [tidyCount, setTidyCount] = useState(0);
  // The map is laid out afresh only when the user asks for that, or changes the filter.
  const layoutKey = `${tidyCount} ${filter}`;
  const last = useRef<{ layoutKey: string; rows: Rows }>();
  const rows = layOut(
    graph,
    last.current?.layoutKey === layoutKey ? last.current.rows : new Map(),
    filter.trim() === '' ? undefined : ({ name }) => matchesFilter(filter, name),
  );
  last.current = { layoutKey, rows };
  const flagged = new Set(
    findings.flatMap(({ topics, group }) => (group === null ? topics.map(topicId) : groupId(group))),
  );
  const leftOut = NOUNS.flatMap((noun, column) => {
    const count = nodesIn(graph, column).filter(({ id }) => !rows.has(id)).length;
    return count > 0 ? plural(count, noun) : [];
  });
  return (
    <Card
      title="Live map"
      summary="Records a second, over the last 10 s."
      actions={
        <>
          <IconButton icon={WandSparkles} label="Tidy the map" onClick={() => setTidyCount(tidyCount + 1)} />
          <FilterInput label="Find a topic, group or client" value={filter} onChange={setFilter} />
        </>
      }
    >
      {rows.size === 0 && filter !== '' ? (
        <Empty icon={SearchX} title="Nothing on the map matches the filter" />
      ) : (
        rows.size > 0 && <FlowMap flow={flow} graph={graph} rows={rows} flagged={flagged} />
      )}
      {leftOut.length > 0 && (
        <p class="map-foot muted small">
          Not shown: {leftOut.join(', ')}. {filter === '' && 'The map keeps to the most active. '}
          <Link href="/topics">See all topics</Link>
        </p>
      )}
    </Card>
  );
}

export function Overview(): JSX.Element {
  const [connect, setConnect] = useUrlState('connect');
  const query = useFlow();
  const findings = useFindings(query.isFetched);
  const { data: broker } = useBrokerQuery();
  const flow = currentData(query);
  const graph = useMemo(() => flow && buildGraph(flow), [flow]);
  const hasClients =
    graph && [...graph.nodes.values()].some(({ kind }) => kind !== 'topic' && kind !== 'kit');
  return (
    <Page
      title="Overview"
      status={
        findings?.length ? (
          <Badge tone="warn">{plural(findings.length, 'finding')}</Badge>
        ) : (
          findings &&
          hasClients && (
            <Badge tone="ok">
              <CircleCheck />
              No findings
            </Badge>
          )
        )
      }
      actions={
        hasClients && (
          <Button
            icon={Plug}
            aria-pressed={connect !== ''}
            onClick={() => setConnect(connect === '' ? 'true' : '')}
          >
            Connect a client
          </Button>
        )
      }
    >
      <Findings findings={findings} />
      {!graph && (
        <Card>
          <Loaded query={query}>{() => null}</Loaded>
        </Card>
      )}
      {graph && broker && (!hasClients || connect !== '') && <Connect broker={broker} />}
      {hasClients && <Totals flow={flow!} graph={graph} />}
      {graph && graph.nodes.size > 0 && <MapCard flow={flow!} graph={graph} findings={findings ?? []} />}
    </Page>
  );
}
