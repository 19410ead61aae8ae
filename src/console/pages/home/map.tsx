/** The live map: producers, topics and consumers in three columns, joined by the paths that records take. */
import './map.css';
import { Layers, type LucideIcon, Send, SquareTerminal, TriangleAlert, User, Users } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { useBrokerQuery } from '../../api/queries.ts';
import type { Flow } from '../../api/types.ts';
import { formatCount, visible } from '../../ui/format.ts';
import { isRebalancing } from '../groups/state.tsx';
import { rateOf, showRate } from './flow.ts';
import { type Graph, type MapEdge, type MapNode, pathsThrough } from './graph.ts';
import { columnOf, type Rows } from './layout.ts';

const ROW_PX = 68;
const NODE_PX = 54;
const COLUMNS = [
  { heading: 'Producers', empty: 'Nobody has written yet' },
  { heading: 'Topics', empty: 'No topics yet' },
  { heading: 'Consumers', empty: 'Nobody reads yet' },
];
const ICONS: Record<MapNode['kind'], LucideIcon> = {
  producer: Send,
  kit: SquareTerminal,
  topic: Layers,
  group: Users,
  reader: User,
};

const centreOf = (row: number): number => row * ROW_PX + NODE_PX / 2;

function NodeBody({
  node,
  rate,
  isFlagged,
}: {
  node: MapNode;
  rate: number | null;
  isFlagged: boolean;
}): JSX.Element {
  const { kind, name, detail, isGone, lag, state } = node;
  const Icon = ICONS[kind];
  return (
    <>
      <span class="map-icon">
        <Icon />
      </span>
      <span class="map-line">
        <bdi class="map-name ellipsis">{name === '' ? '""' : visible(name)}</bdi>
        {isFlagged && <TriangleAlert class="warn toned" role="img" aria-label="has a finding" />}
        <span class="map-rate">{showRate(rate)}</span>
      </span>
      <span class="map-line muted small">
        {isRebalancing(state) || state === 'NotReady' ? (
          <span class="ellipsis warn toned">{state === 'NotReady' ? 'not ready' : 'rebalancing'}</span>
        ) : (
          <span class="ellipsis">{isGone && kind !== 'group' ? 'disconnected' : detail}</span>
        )}
        {lag !== undefined && (
          // A lag of less than a second's records is only what is in flight.
          <span class={`map-lag ${(lag ?? 0) > (rate ?? 0) ? 'warn toned' : ''}`}>
            lag {formatCount(lag)}
          </span>
        )}
      </span>
    </>
  );
}

interface EdgesProps {
  flow: Flow;
  edges: MapEdge[];
  rows: Rows;
  height: number;
  focus: string | undefined;
  paths: Set<MapEdge> | undefined;
}

/** The drawing is 100 units wide and is stretched to its column, so nothing has to be measured. */
function Edges({ flow, edges, rows, height, focus, paths }: EdgesProps): JSX.Element {
  const drawn = edges.map((edge) => {
    const ends = [centreOf(rows.get(edge.client)!), centreOf(rows.get(edge.topic)!)];
    const [from, to] = (edge.isWrite ? ends : ends.toReversed()) as [number, number];
    return { edge, from, to, key: `${edge.topic} ${edge.client}`, rate: rateOf(flow, edge.records) };
  });
  return (
    <div class="map-edges" aria-hidden="true">
      <svg viewBox={`0 0 100 ${height}`} preserveAspectRatio="none" height={height}>
        {drawn.map(({ edge, from, to, key, rate }) => {
          const d = `M0 ${from}C55 ${from} 45 ${to} 100 ${to}`;
          return (
            <g key={key} data-active={Boolean(rate)} data-gone={edge.isGone} data-lit={paths?.has(edge)}>
              <path d={d} stroke-width={rate ? Math.min(14, 5 + 2.5 * Math.log10(1 + rate)) : 1.5} />
              {Boolean(rate) && <path d={d} class="map-records" />}
            </g>
          );
        })}
      </svg>
      {drawn
        .filter(({ edge }) => edge.topic === focus || edge.client === focus)
        .map(({ edge, from, to, key, rate }) => (
          <span key={key} class="map-label" style={{ top: `${(from + to) / 2}px` }}>
            {showRate(rate)}
            {Boolean(edge.lag) && <span class="wide-only"> · lag {formatCount(edge.lag)}</span>}
          </span>
        ))}
    </div>
  );
}

interface Props {
  flow: Flow;
  graph: Graph;
  rows: Rows;
  /** The ids of the nodes that a finding is about. */
  flagged: ReadonlySet<string>;
}

export function FlowMap({ flow, graph, rows, flagged }: Props): JSX.Element {
  const isStale = useBrokerQuery().isError;
  const [hovered, setHovered] = useState<string>();
  const [focused, setFocused] = useState<string>();
  const focus = [hovered, focused].find((id) => id !== undefined && rows.has(id));
  const edges = graph.edges.filter(({ topic, client }) => rows.has(topic) && rows.has(client));
  const paths = focus === undefined ? undefined : pathsThrough(focus, edges);
  const lit = paths && new Set([focus, ...[...paths].flatMap(({ topic, client }) => [topic, client])]);
  const height = Math.max(0, ...rows.values()) * ROW_PX + NODE_PX;
  const shown = [...rows].sort((a, b) => a[1] - b[1]).map(([id]) => graph.nodes.get(id)!);

  function column(index: number): JSX.Element {
    const { heading, empty } = COLUMNS[index]!;
    const nodes = shown.filter((node) => columnOf(node) === index);
    return (
      <div class="map-column" role="group" aria-label={heading}>
        <h3>{heading}</h3>
        <div style={{ height: `${height}px` }}>
          {nodes.length === 0 && <p class="map-vacancy">{empty}</p>}
          {nodes.map((node) => (
            <Link
              key={node.id}
              href={node.href}
              class="map-node"
              title={visible(node.name)}
              style={{ top: `${rows.get(node.id)! * ROW_PX}px`, height: `${NODE_PX}px` }}
              data-active={node.records > 0}
              data-gone={node.isGone}
              data-lit={lit?.has(node.id)}
              onPointerEnter={() => setHovered(node.id)}
              onPointerLeave={() => setHovered(undefined)}
              onFocus={() => (setFocused(node.id), setHovered(undefined))}
              onBlur={() => setFocused(undefined)}
            >
              <NodeBody node={node} rate={rateOf(flow, node.records)} isFlagged={flagged.has(node.id)} />
            </Link>
          ))}
        </div>
      </div>
    );
  }

  const shared = { flow, rows, height, focus, paths };
  return (
    <div class="map" data-live={!isStale}>
      {column(0)}
      <Edges edges={edges.filter(({ isWrite }) => isWrite)} {...shared} />
      {column(1)}
      <Edges edges={edges.filter(({ isWrite }) => !isWrite)} {...shared} />
      {column(2)}
    </div>
  );
}
