/**
 * Compares Ottla with Kafka under one load. Kafka first runs against a second Kafka, to learn how many rounds the noise
 * requires.
 */
import { type Running, startKafka, startOttla } from './brokers.ts';
import { isMet, type Row, type Target } from './figures.ts';
import { interleave, type Results } from './rounds.ts';
import type { Run } from './section.ts';
import { peakMiB } from './usage.ts';

export const MAX_ROUNDS = 11;
const STEADY: Target = { of: 'ratio', is: 'within', bound: 0.15 };

/** A number that is taken from the result of each round. */
export interface Figure<T> extends Pick<Row, 'label' | 'unit' | 'target' | 'isMoreBetter'> {
  readonly of: (result: T) => number;
  /** The figure is rounded in steps that are wider than the control's tolerance, so the control cannot judge it. */
  readonly isCoarse?: boolean;
}

export class Match {
  readonly #run: Run;
  readonly #ottla: Running;
  readonly #kafka: Running;
  readonly #twin: Running | undefined;

  private constructor(run: Run, ottla: Running, kafka: Running, twin: Running | undefined) {
    this.#run = run;
    this.#ottla = ottla;
    this.#kafka = kafka;
    this.#twin = twin;
  }

  static async start(run: Run, brokers = 1): Promise<Match> {
    const { scope } = run;
    const twin = run.hasControl ? await startKafka(scope, brokers, 'second Kafka') : undefined;
    return new Match(run, await startOttla(scope, brokers), await startKafka(scope, brokers), twin);
  }

  get brokers(): Running[] {
    return [this.#ottla, this.#kafka, ...(this.#twin ? [this.#twin] : [])];
  }

  async play<T>(figures: readonly Figure<T>[], measure: (side: Running) => Promise<T>): Promise<Row[]> {
    const progress = (text: string): void => this.#run.progress(`${figures[0]?.label}, ${text}`);
    const controlRows = (results: Results<T>): Row[] =>
      figures
        .filter(({ target, isCoarse }) => target && !isCoarse)
        .map(({ label, unit, of }) => ({ label: `control: ${label}`, unit, ...results(of), target: STEADY }));
    let { rounds } = this.#run;
    let control: Row[] = [];
    if (this.#twin) {
      const wantsMore = (results: Results<T>, done: number): boolean =>
        done < MAX_ROUNDS && !controlRows(results).every(isMet);
      control = controlRows(
        await interleave([this.#twin, this.#kafka], { rounds, progress }, measure, wantsMore),
      );
      rounds = control[0]?.subject.samples.length ?? rounds;
    }
    const results = await interleave([this.#ottla, this.#kafka], { rounds, progress }, measure);
    return [...control, ...figures.map((figure) => ({ ...figure, ...results(figure.of) }))];
  }

  /** Returns each broker's peak memory over all rounds so far. */
  peakMemory(load: string): Row {
    const seriesOf = ({ name, broker, peers = [] }: Running): Row['subject'] => ({
      name,
      samples: [[broker, ...peers].reduce((sum, each) => sum + peakMiB(each), 0)],
    });
    return {
      label: `peak memory, ${load}`,
      unit: 'MiB',
      subject: seriesOf(this.#ottla),
      baseline: seriesOf(this.#kafka),
      target: { of: 'ratio', is: 'at most', bound: 0.15 },
    };
  }
}
