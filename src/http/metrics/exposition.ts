/** Writes metrics in Prometheus' text exposition format, version 0.0.4. */
import { escapeControls } from '../../host/wording.ts';

export const CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

export interface Sample {
  /** A histogram's samples add this suffix to the metric's name. */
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
 * The format has escapes only for the backslash, the double quote and the line feed. Clients choose the names
 * of groups, so any other control character is written into the value as text, such as `\u001b`. A backslash
 * that would look like the start of such text is written as `\u005c`. Otherwise two groups could get the same
 * label, and a scraper would drop samples.
 */
function escapeLabelValue(value: string | number): string {
  return String(value)
    .replace(/\\(?=u[\da-f]{4})/g, '\\u005c')
    .split('\n')
    .map((line) => escapeControls(line).replace(/[\\"]/g, '\\$&'))
    .join('\\n');
}

function sampleLine(name: string, { suffix, labels, value }: Sample): string {
  const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escapeLabelValue(text)}"`);
  return `${name}${suffix ?? ''}{${pairs.join(',')}} ${value}\n`;
}

export function formatMetrics(families: readonly MetricFamily[]): string {
  const texts = families.map(({ name, type, help, samples }) => {
    const lines = samples.map((sample) => sampleLine(name, sample));
    return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join('')}`;
  });
  return texts.join('');
}
