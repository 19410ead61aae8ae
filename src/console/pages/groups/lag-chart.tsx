/** A group's lag over time. The broker keeps the samples, so they outlive a reload. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useApi } from '../../api/queries.ts';
import type { LagSample } from '../../api/types.ts';
import { formatCount, formatTime } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';

const POLL_MS = 2000;
/** The time axis has the first of these spans that holds all samples. Each is given with the step of its ticks. */
const SPANS = [
  [60_000, 15_000],
  [180_000, 60_000],
  [360_000, 120_000],
  [900_000, 300_000],
] as const;
const MAX_LAG_STEPS = 5;
const KEY_STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

const compact = new Intl.NumberFormat('en', { notation: 'compact' });
const clockTime = (ms: number): string => formatTime(ms).slice('YYYY-MM-DD '.length, -'.000'.length);

/** Returns the lowest of 1, 2, 5, 10, 20 and so on that is at least `least`. */
function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least)!;
}

/** Splits the samples where the lag could not be read, so that the line has a gap there. */
function stretchesOf(samples: LagSample[]): LagSample[][] {
  const stretches: LagSample[][] = [[]];
  for (const sample of samples)
    if (sample.lag === null) stretches.push([]);
    else stretches.at(-1)!.push(sample);
  return stretches.filter((stretch) => stretch.length > 0);
}

/** The drawing is 100 units wide and high, and is stretched to its box. Text is HTML, so that it keeps its shape. */
function LagChart({ samples }: { samples: LagSample[] }): JSX.Element {
  const [chosenTime, setChosenTime] = useState<number>();
  const last = samples.at(-1)!;
  const [spanMs, tickMs] = SPANS.find(([span]) => last.time - samples[0]!.time <= span) ?? SPANS.at(-1)!;
  const maxLag = Math.max(MAX_LAG_STEPS, ...samples.map(({ lag }) => lag ?? 0));
  const step = roundStep(maxLag / MAX_LAG_STEPS);
  const stepCount = Math.ceil(maxLag / step);
  const x = (time: number): number => 100 - (100 * (last.time - time)) / spanMs;
  const y = (lag: number): number => 100 - (100 * lag) / (step * stepCount);
  const distance = ({ time }: LagSample): number => Math.abs(time - (chosenTime ?? last.time));
  const chosen = samples.reduce((best, sample) => (distance(sample) < distance(best) ? sample : best));
  const readout = `${formatCount(chosen.lag)} at ${clockTime(chosen.time)}`;

  function onPointerMove({ clientX, currentTarget }: PointerEvent): void {
    const { right, width } = (currentTarget as Element).getBoundingClientRect();
    setChosenTime(last.time - (spanMs * (right - clientX)) / width);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const move = KEY_STEPS[event.key];
    if (move === undefined) return;
    event.preventDefault();
    setChosenTime(samples[Math.max(0, Math.min(samples.length - 1, samples.indexOf(chosen) + move))]!.time);
  }

  return (
    <div
      class="lag-chart"
      role="slider"
      tabIndex={0}
      aria-label="Lag over time"
      aria-valuemax={samples.length - 1}
      aria-valuenow={samples.indexOf(chosen)}
      aria-valuetext={readout}
      onPointerMove={onPointerMove}
      onPointerLeave={() => setChosenTime(undefined)}
      onBlur={() => setChosenTime(undefined)}
      onKeyDown={onKeyDown}
    >
      {Array.from({ length: stepCount + 1 }, (_, index) => (
        <div key={index} class="lag-level" style={{ top: `${y(index * step)}%` }}>
          <span>{compact.format(index * step)}</span>
        </div>
      ))}
      {Array.from({ length: spanMs / tickMs + 1 }, (_, index) => (
        <span key={index} class="lag-time" style={{ left: `${x(last.time - index * tickMs)}%` }}>
          {index === 0
            ? 'now'
            : tickMs < 60_000
              ? `−${(index * tickMs) / 1000} s`
              : `−${(index * tickMs) / 60_000} min`}
        </span>
      ))}
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">
        {stretchesOf(samples).map((stretch, index) => {
          const line = `M${stretch.map(({ time, lag }) => `${x(time).toFixed(2)} ${y(lag!).toFixed(2)}`).join('L')}`;
          return (
            <g key={index}>
              <path class="lag-area" d={`${line}V100H${x(stretch[0]!.time)}Z`} />
              <path class="lag-line" d={line} />
            </g>
          );
        })}
      </svg>
      {chosenTime !== undefined && (
        <div
          class="lag-cursor"
          data-side={x(chosen.time) > 50 ? 'left' : 'right'}
          style={{ left: `${x(chosen.time)}%` }}
        >
          <span>{readout}</span>
        </div>
      )}
      {chosen.lag !== null && (
        <span class="dot accent" style={{ left: `${x(chosen.time)}%`, top: `${y(chosen.lag)}%` }} />
      )}
    </div>
  );
}

export function LagCard({ group }: { group: string }): JSX.Element {
  const query = useApi('GET /api/lag-history', { group }, { everyMs: POLL_MS });
  return (
    <Card title="Lag over time">
      <Loaded query={query}>
        {({ samples }) =>
          samples.length > 0 ? (
            <LagChart samples={samples} />
          ) : (
            <p class="lag-chart lag-waiting muted">The first sample comes in a moment.</p>
          )
        }
      </Loaded>
    </Card>
  );
}
