/** Measures the web console in Chromium, on a broker with many topics and one long topic. */
import assert from 'node:assert/strict';
import type { Browser, Page } from '@playwright/test';
import type { BrokerProcess } from '../../compat/harness/broker-process.ts';
import { freePorts, LOOPBACK } from '../../compat/harness/broker.ts';
import { chromiumOptions } from '../../compat/harness/chromium.ts';
import { within } from '../../compat/harness/wait.ts';
import { ottlaFromDist } from '../../compat/ottla/launch.ts';
import { start } from '../brokers.ts';
import type { Row, Series, Target } from '../figures.ts';
import type { Run, Section } from '../section.ts';
import { PARTITIONS } from '../topics.ts';
import { cpuSeconds } from '../usage.ts';
import { BIG_TOPIC, fillBroker, produceSteadily, SEARCHES, whileProducing } from './console-data.ts';

const TOPICS = 1000;
const RECORDS = 5_000_000;
const BYTES_PER_RECORD = 130;
const TAIL_PER_SECOND = 10_000;
const TAIL_SECONDS = 12;
/** The heap is first read after this share of a tail, when the page is full and its code is compiled. */
const TAIL_WARM_SHARE = 1 / 3;
const PATIENCE_MS = 120_000;
/** A tab is left alone for this long before a navigation, so that its own start or its last page's requests have ended. */
const SETTLE_MS = 500;

/** An address, and an element with a text that shows that its data has arrived. */
type View = readonly [address: string, selector: string, text: string];

interface Bench {
  readonly run: Run;
  readonly broker: BrokerProcess;
  readonly browser: Browser;
  readonly url: string;
  readonly endOffset: number;
}

const atMost = (bound: number): Target => ({ of: 'subject', is: 'at most', bound });

const seriesOf = <T>(name: string, results: readonly T[], pick: (result: T) => number): Series => ({
  name,
  samples: results.map(pick),
});

/** Runs `work` in a tab with an empty cache. */
async function inNewTab<T>(
  { browser }: Bench,
  [, selector, text]: View,
  work: (page: Page) => Promise<T>,
): Promise<T> {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  const page = await context.newPage();
  // A timer that is set in an animation frame runs after that frame has been painted.
  await page.addInitScript(`globalThis.shown = new Promise((resolve) => {
    new MutationObserver((_, observer) => {
      const found = [...document.querySelectorAll(${JSON.stringify(selector)})];
      if (!found.some(({ textContent }) => textContent.includes(${JSON.stringify(text)}))) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    }).observe(document, { subtree: true, childList: true, characterData: true });
  })`);
  await page.waitForTimeout(SETTLE_MS);
  const result = await work(page);
  await context.close();
  return result;
}

/** Returns the milliseconds from the start of the navigation to the first frame with the view's data. */
async function show({ url }: Bench, page: Page, [address]: View): Promise<number> {
  await page.goto(url + address, { waitUntil: 'commit' });
  return within(PATIENCE_MS, `The page ${address}`, page.evaluate<number>('shown'));
}

async function inRounds<T>({ run }: Bench, name: string, measure: () => Promise<T>): Promise<T[]> {
  const results = [];
  for (let round = 1; round <= run.rounds; round++) {
    run.progress(`${name}, round ${round}`);
    results.push(await measure());
  }
  return results;
}

async function pages(bench: Bench): Promise<Row[]> {
  const { broker, endOffset } = bench;
  const middle = Math.floor(endOffset / 2);
  const views: Record<string, View> = {
    overview: ['/', 'main a', 'group-'],
    'topic list': ['/topics', 'tbody a', BIG_TOPIC],
    'newest records': [`/topics/${BIG_TOPIC}`, '.records-key', `order-${endOffset - 1}`],
    'records in the middle': [
      `/topics/${BIG_TOPIC}?from=offset&at=${middle}`,
      '.records-key',
      `order-${middle}`,
    ],
    groups: ['/groups', 'tbody a', 'group-'],
  };
  const rows: Row[] = [];
  for (const [name, view] of Object.entries(views)) {
    const results = await inRounds(bench, name, async () => {
      await broker.stop();
      await broker.start();
      return inNewTab(bench, view, async (page) => {
        const first = await show(bench, page, view);
        await page.waitForTimeout(SETTLE_MS);
        return { first, later: await show(bench, page, view) };
      });
    });
    for (const when of ['first', 'later'] as const) {
      const subject = seriesOf(`${when} page`, results, (each) => each[when]);
      rows.push({ label: `console: ${name}`, unit: 'ms', subject, target: atMost(300) });
    }
  }
  return rows;
}

async function searches(bench: Bench): Promise<Row[]> {
  const { broker, endOffset } = bench;
  const millions = (endOffset * PARTITIONS) / 1e6;
  const rows: Row[] = [];
  for (const [name, query] of Object.entries(SEARCHES)) {
    const view: View = [`/topics/${BIG_TOPIC}?${query}`, '.records-status', 'Searched all'];
    const results = await inRounds(bench, `search by ${name}`, () =>
      inNewTab(bench, view, async (page) => {
        const cpuBefore = cpuSeconds(broker);
        const [elapsedMs, waitMs] = await whileProducing(broker.address, () => show(bench, page, view));
        const cpu = cpuSeconds(broker) - cpuBefore;
        assert.deepEqual(
          await page.locator('.records-key').allTextContents(),
          Array(PARTITIONS).fill('order-0'),
        );
        return { rate: millions / (elapsedMs / 1000), waitMs, cpu: cpu / millions };
      }),
    );
    const row = (what: string, unit: string, figure: keyof (typeof results)[number]): Row => ({
      label: `console: search by ${name}${what}`,
      unit,
      subject: seriesOf('Ottla', results, (each) => each[figure]),
    });
    rows.push(
      {
        ...row('', 'M records/s', 'rate'),
        target: { of: 'subject', is: 'at least', bound: 1 },
        isMoreBetter: true,
      },
      { ...row(": a client's longest wait", 'ms', 'waitMs'), target: atMost(50) },
      row(': broker CPU', 's/M records', 'cpu'),
    );
  }
  return rows;
}

/** Starts a 10 ms timer in the tab. `stopWatching()` returns its longest delay, which an input would have had too. */
const WATCH_STALLS = `{
  let [last, longest] = [performance.now(), 0];
  const timer = setInterval(() => {
    longest = Math.max(longest, performance.now() - last - 10);
    last = performance.now();
  }, 10);
  globalThis.stopWatching = () => (clearInterval(timer), longest);
}`;

async function tails(bench: Bench): Promise<Row[]> {
  const { run, broker } = bench;
  const rows: Row[] = [];
  let nextId = bench.endOffset;
  for (const [name, query] of Object.entries({ tail: '', 'filtered tail': '?text=prague' })) {
    run.progress(name);
    const view: View = [`/topics/${BIG_TOPIC}${query}`, '.records-key', 'order-'];
    const [early, late] = await inNewTab(bench, view, async (page) => {
      await show(bench, page, view);
      const session = await page.context().newCDPSession(page);
      async function follow(share: number): Promise<{ stallMs: number; heapMiB: number }> {
        await page.evaluate(WATCH_STALLS);
        nextId = await produceSteadily(
          broker.address,
          nextId,
          TAIL_PER_SECOND,
          share * TAIL_SECONDS * run.scale,
        );
        const stallMs = await page.evaluate<number>('stopWatching()');
        // A page that had stopped following, or had fallen far behind, would be responsive too.
        await page.getByText(`order-${nextId - 1}`, { exact: true }).waitFor({ timeout: 5000 });
        await session.send('HeapProfiler.collectGarbage');
        return { stallMs, heapMiB: (await session.send('Runtime.getHeapUsage')).usedSize / 2 ** 20 };
      }
      return [await follow(TAIL_WARM_SHARE), await follow(1 - TAIL_WARM_SHARE)] as const;
    });
    rows.push(
      {
        label: `console: ${name}: the tab's longest stall`,
        unit: 'ms',
        subject: { name: '10,000 records/s', samples: [Math.max(early.stallMs, late.stallMs)] },
        // People take an answer within 100 ms as immediate.
        target: atMost(100),
      },
      {
        label: `console: ${name}: the tab's heap`,
        unit: 'MiB',
        subject: { name: 'at the end', samples: [late.heapMiB] },
        baseline: { name: 'after a third', samples: [early.heapMiB] },
        target: { of: 'ratio', is: 'at most', bound: 1.25 },
      },
    );
  }
  return rows;
}

export const webConsole: Section = {
  name: 'console',
  defaultRounds: 3,
  needsKafka: false,
  diskBytes: ({ scale }) => RECORDS * BYTES_PER_RECORD * scale,

  async measure(run) {
    const { browser } = await run.scope.own(async () => {
      const { chromium } = await import('@playwright/test');
      // The benchmark ends its own processes after a signal.
      const launched = await chromium.launch({
        ...chromiumOptions(),
        handleSIGINT: false,
        handleSIGTERM: false,
      });
      return { browser: launched, dispose: () => launched.close() };
    });
    run.progress('preparing');
    const [port] = await freePorts(1);
    const prepare = (): Promise<BrokerProcess> => ottlaFromDist({ flags: ['--http-port', `${port}`] });
    const { broker } = await start(run.scope, { name: 'Ottla', prepare });
    const endOffset = await fillBroker(broker.address, Math.ceil(TOPICS * run.scale), RECORDS * run.scale);
    const bench = { run, broker, browser, endOffset, url: `http://${LOOPBACK}:${port}` };
    return [...(await pages(bench)), ...(await searches(bench)), ...(await tails(bench))];
  },
};
