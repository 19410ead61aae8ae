/** The keyboard in the list of records: the arrow keys open the next or the previous record, and Escape closes it. */
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ShownRecord } from '../../api/types.ts';
import { type Feed, idOf } from './feed.ts';
import { type RecordQuery, setParameters } from './query.ts';

export type Step = 1 | -1;

const STEPS: Record<string, Step> = { ArrowDown: 1, ArrowUp: -1 };

/** Returns the parameters of the page below or above the one on screen, if there is one. */
export function neighbourOf(
  { state }: Feed,
  { from }: RecordQuery,
  step: Step,
): Record<string, string> | undefined {
  const isOlder = (from === 'newest') === (step === 1);
  const cursor = isOlder ? state.older : state.newer;
  return cursor ? { before: isOlder ? cursor : '', after: isOlder ? '' : cursor } : undefined;
}

/** Returns the function that opens the record below or above the open one, also across the end of a page. */
export function useRecordKeys(
  feed: Feed,
  query: RecordQuery,
  openId: string,
  list: RefObject<HTMLElement>,
): (step: Step) => void {
  const { records, search } = feed.state;
  const turned = useRef<Step>();

  function open(record: ShownRecord): void {
    setParameters({ record: idOf(record) });
    const link = list.current!.querySelector<HTMLElement>(`[data-record="${idOf(record)}"] a`);
    if (!document.activeElement?.closest('aside')) link?.focus({ preventScroll: true });
    link?.scrollIntoView({ block: 'nearest' });
  }

  function move(step: Step, fromId = openId): void {
    if (!records) return;
    const index = records.findIndex((each) => idOf(each) === fromId);
    const next = records[index < 0 ? 0 : index + step];
    if (next) return open(next);
    const neighbour = neighbourOf(feed, query, step);
    if (!neighbour) return;
    turned.current = step;
    setParameters(neighbour, false);
  }

  const isComplete = records !== undefined && search?.state !== 'progress';
  useLayoutEffect(() => {
    if (!isComplete) return;
    const first = turned.current && records.at(turned.current === 1 ? 0 : -1);
    turned.current = undefined;
    if (first) open(first);
  }, [feed, isComplete]);

  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      const target = event.target as Element;
      // These elements need the keys for themselves.
      if (target.closest('dialog, select, input:not([type=checkbox])')) return;
      if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
      if (event.key === 'Escape' && openId) {
        list.current!.querySelector<HTMLElement>('[aria-current] a')?.focus({ preventScroll: true });
        return setParameters({ record: '' });
      }
      const step = STEPS[event.key];
      if (!step || target.closest('pre') || !(openId || list.current!.contains(target))) return;
      event.preventDefault();
      move(step, openId || target.closest<HTMLElement>('[data-record]')?.dataset.record);
    }
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  });
  return move;
}
