import { expect, test } from 'vitest';
import { buildGraph, pathsThrough } from '../../src/console/pages/home/graph.ts';
import { layOut, MAX_ROWS } from '../../src/console/pages/home/layout.ts';

/** `writes` and `reads` give the topics of each producer and group, and `busy` the topics with traffic. */
function graphOf({ topics, writes = {}, reads = {}, busy = [] }) {
  const records = (topic) => Number(busy.includes(topic));
  return buildGraph({
    topics: topics.map((topic) => ({ topic, partitions: 1, records: records(topic) })),
    writers: Object.entries(writes).flatMap(([clientId, own]) =>
      own.map((topic) => ({ source: 'client', clientId, topic, isConnected: true, records: records(topic) })),
    ),
    groups: Object.entries(reads).map(([group, own]) => ({
      group,
      clientIds: [],
      topics: own.map((topic) => ({ topic, records: 0 })),
    })),
    readers: [],
  });
}

const topicsOf = (rows) => [...rows.keys()].filter((id) => id.startsWith('topic:')).map((id) => id.slice(6));

test("a client's topics stand together, and no node moves when others come and go", () => {
  const shop = {
    topics: ['a', 'b', 'c', 'd'],
    writes: { x: ['a', 'c'], y: ['b', 'd'] },
    reads: { g: ['d'] },
  };
  const first = layOut(graphOf(shop), new Map());
  expect(topicsOf(first)).toEqual(['a', 'c', 'b', 'd']);
  const nested = graphOf({ topics: ['a', 'b', 'c', 'd'], writes: { x: ['a', 'd'], y: ['b', 'c'] } });
  expect(topicsOf(layOut(nested, new Map()))).toEqual(['a', 'd', 'b', 'c']);
  const changed = {
    topics: ['0', '1', 'b', 'c', 'd'],
    writes: { w: ['d'], ...shop.writes },
    reads: { f: ['d'], g: ['0'] },
  };
  const second = layOut(graphOf({ ...changed, busy: ['d'] }), first);
  for (const [id, row] of first) expect(second.get(id)).toBe(id === 'topic:a' ? undefined : row);
  expect(new Set(topicsOf(second).map((topic) => second.get(`topic:${topic}`))).size).toBe(5);
  expect(second.get('group:f')).not.toBe(second.get('group:g'));
});

test('of many topics the map shows those in use, and a quiet one gives way to a busy one', () => {
  const topics = Array.from({ length: 1000 }, (_, index) => `t${index}`);
  expect(topicsOf(layOut(graphOf({ topics, reads: { g: ['t700'] } }), new Map()))).toEqual(['t700']);
  const quiet = layOut(graphOf({ topics, writes: { x: topics } }), new Map());
  const busy = layOut(graphOf({ topics, writes: { x: topics }, busy: ['t900'] }), quiet);
  expect(topicsOf(busy)).toHaveLength(MAX_ROWS);
  expect(topicsOf(busy).filter((topic) => !quiet.has(`topic:${topic}`))).toEqual(['t900']);
  expect(topicsOf(layOut(graphOf({ topics }), new Map(), ({ name }) => name === 't5'))).toEqual(['t5']);
});

test("a producer's paths lead to the readers of its topics, and not to their other producers", () => {
  const { edges } = graphOf({
    topics: ['a', 'b'],
    writes: { x: ['a'], y: ['a', 'b'] },
    reads: { g: ['a', 'b'] },
  });
  const paths = [...pathsThrough('producer:"x"', edges)].map(({ client, topic }) => `${client} ${topic}`);
  expect(paths).toEqual(['producer:"x" topic:a', 'group:g topic:a']);
});
