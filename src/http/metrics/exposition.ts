/** Prometheus' text format, version 0.0.4. */
import { escapeControls } from '../../host/wording.ts';

export const CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

export interface Sample {
  /** For the parts of a histogram. */
  readonly suffix?: '_bucket' | '_sum' | '_count';
  readonly labels: Readonly<Record<string, string | number>>;
  readonly value: number;
}

export interface MetricFamily {
  readonly name: string;
  readonly type: 'counter' | 'gauge' | 'histogram';
  readonly help: string;
  readonly samples: readonly Sample[];
}

/**
 * The format has escapes only for the backslash, the quote and the line feed. Clients choose a group's name, so any other
 * control character is spelled out within the value, as `\u001b`. A backslash that would read as such a spelling is
 * spelled out too, since two groups with one label would make a scraper drop samples.
 */
function escaped(value: string | number): string {
  return String(value)
    .replace(/\\(?=u[\da-f]{4})/g, '\\u005c')
    .split('\n')
    .map((line) => escapeControls(line).replace(/[\\"]/g, '\\$&'))
    .join('\\n');
}

function sampleLine(name: string, { suffix, labels, value }: Sample): string {
  const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`);
  return `${name}${suffix ?? ''}{${pairs.join(',')}} ${value}\n`;
}

export function formatMetrics(families: readonly MetricFamily[]): string {
  const texts = families.map(({ name, type, help, samples }) => {
    const lines = samples.map((sample) => sampleLine(name, sample));
    return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join('')}`;
  });
  return texts.join('');
}
