/** Chooses the faults to try, from the fault points that a run has passed. */
import { type Fault, formatReplay, isInSeries, type Series } from './fault.ts';
import { type FaultKind, isTriedAgain, KINDS_BY_API } from './kinds.ts';
import { NamePatterns } from './names.ts';
import type { Point } from './points.ts';

/** A run under one fault that the test has passed. */
export interface PassedRun {
  readonly fault: Fault;
  readonly points: readonly Point[];
  /** The index in `points` at which the fault struck. */
  readonly struckAt: number;
}

export interface Pair {
  readonly faults: readonly [Fault, Fault];
  /** Pairs with a lower rank are tried first. */
  readonly rank: number;
}

const seriesKey = ({ api, subject, clientId }: Series): string => JSON.stringify([api, subject, clientId]);

const delaysOnly = (kind: FaultKind): boolean => kind === 'slow' || kind === 'late-join';

export class Plan {
  readonly #baseline: readonly Point[];
  readonly #patterns: Record<'subject' | 'clientId', NamePatterns>;

  /** `baseline` holds the points of the run without faults. */
  constructor(baseline: readonly Point[]) {
    this.#baseline = baseline;
    this.#patterns = {
      subject: new NamePatterns(baseline.map(({ subject }) => subject)),
      clientId: new NamePatterns(baseline.map(({ clientId }) => clientId)),
    };
  }

  /**
   * Returns the single faults. A series of alike requests is folded into its first, its second and its last. Each series
   * gets its best fault before any gets its next, so that a low `maxRuns` still covers the whole test.
   */
  singles(): Fault[] {
    const ranked = this.#series(this.#baseline).flatMap(({ series, members }) =>
      KINDS_BY_API[series.api].flatMap((kind, kindRank) => {
        const possible = members.flatMap(({ point }, index) => (point.kinds.includes(kind) ? index + 1 : []));
        const chosen = isTriedAgain(kind, series.api)
          ? [possible[0], possible.at(-1), possible[1]]
          : [possible[0]];
        return [...new Set(chosen)].flatMap((occurrence, turn) =>
          occurrence ? { fault: { ...series, kind, occurrence }, rank: kindRank + turn * 10 } : [],
        );
      }),
    );
    return ranked.sort((a, b) => a.rank - b.rank).map(({ fault }) => fault);
  }

  /** Returns how many requests of each series get no fault of their own, if there are any. */
  folded(): { series: Series; size: number }[] {
    const singles = this.singles();
    return this.#series(this.#baseline).flatMap(({ series, members }) => {
      const tried = singles.filter((fault) => seriesKey(fault) === seriesKey(series));
      const size = members.length - new Set(tried.map(({ occurrence }) => occurrence)).size;
      return size > 0 ? { series, size } : [];
    });
  }

  /**
   * Returns the pairs that begin with the fault of a run. The second fault strikes the next request of some series, so it
   * can hit a retry that the run without faults never sent. A recovery that fails in the same way again ranks first.
   */
  pairsAfter({ fault: first, points, struckAt }: PassedRun): Pair[] {
    return this.#series(points).flatMap(({ series, members }) => {
      const next = members.findIndex(({ index }) => index > struckAt);
      return (members[next]?.point.kinds ?? []).map((kind, kindRank): Pair => {
        const isSameSeries = seriesKey(series) === seriesKey(first);
        let rank = isSameSeries && kind === first.kind ? 0 : 1 + kindRank;
        if (delaysOnly(first.kind) || delaysOnly(kind) || series.api === 'Fetch') rank += 10;
        if (first.occurrence > 1) rank += 2;
        return { faults: [first, { ...series, kind, occurrence: next + 1 }], rank };
      });
    });
  }

  /** Learns which names vary, from a run in which no fault struck. Returns whether the single faults have changed. */
  learnNames(points: readonly Point[]): boolean {
    const before = formatReplay(this.singles());
    for (const api of new Set(points.map((each) => each.api))) {
      for (const role of ['subject', 'clientId'] as const) {
        const namesIn = (run: readonly Point[]): Set<string> =>
          new Set(run.filter((each) => each.api === api).map((each) => each[role]));
        this.#patterns[role].learn(namesIn(this.#baseline), namesIn(points));
      }
    }
    return formatReplay(this.singles()) !== before;
  }

  /** Patterns may overlap, so each series counts its members by the same test that a run will use. */
  #series(points: readonly Point[]): { series: Series; members: { point: Point; index: number }[] }[] {
    const { subject, clientId } = this.#patterns;
    const all = new Map<string, Series>();
    for (const point of new Map(points.map((each) => [seriesKey(each), each])).values()) {
      const series = {
        api: point.api,
        subject: subject.of(point.subject),
        clientId: clientId.of(point.clientId),
      };
      all.set(seriesKey(series), series);
    }
    const indexed = points.map((point, index) => ({ point, index }));
    return Array.from(all.values(), (series) => ({
      series,
      members: indexed.filter(({ point }) => isInSeries(point, series)),
    }));
  }
}
