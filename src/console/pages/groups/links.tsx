import './groups.css';
import type { JSX } from 'preact';
import { formatCount, UNKNOWN } from '../../ui/format.ts';

/** Shows the first few of a table cell's links, and counts the others. */
export function FewLinks({ links, max = 3 }: { links: JSX.Element[]; max?: number }): JSX.Element {
  if (links.length === 0) return <span class="muted">{UNKNOWN}</span>;
  return (
    <div class="few-links">
      {links.slice(0, max)}
      {links.length > max && <span class="muted nowrap">and {formatCount(links.length - max)} more</span>}
    </div>
  );
}
